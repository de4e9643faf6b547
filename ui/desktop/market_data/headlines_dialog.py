"""Choosing which headlines to remove."""

from PySide6.QtWidgets import QWidget

from cortiq.errors import RefusedError
from cortiq.wording import counted
from services.facade.context import count_headlines, read_period
from ui.desktop import kit
from ui.desktop.app_context import AppContext

_EXPLANATION = (
    "Leave a date empty for no limit. Sentiment that was generated from these headlines is set "
    "aside. Earlier runs keep their copies."
)


class RemoveHeadlinesDialog(kit.Dialog):
    """Asks for a period, and shows how many headlines it holds. `period` is in UTC seconds."""

    def __init__(self, ctx: AppContext, parent: QWidget) -> None:
        self._ctx, self.note = ctx, kit.Banner("Counting…", "neutral")
        self.period: tuple[int, int] | None = None
        self.start, self.end = kit.TimeInput("From"), kit.TimeInput("To", end=True)
        times = kit.grid(kit.Field("From", self.start), kit.Field("To", self.end))
        explanation = kit.Label(_EXPLANATION, "muted", wrap=True)
        super().__init__(parent, "Remove headlines", explanation, times, self.note)
        self.add_cancel()
        self.remove = self.add_choice("Remove", "danger")
        for field in (self.start, self.end):
            field.textChanged.connect(self._count)
        self._count()

    def _count(self) -> None:
        self.remove.setEnabled(False)
        try:
            self.period = period = read_period(self.start.text().strip(), self.end.text().strip())
        except RefusedError as error:
            self.period = None
            return self.note.set(str(error), "warning")
        return self._ctx.call(
            lambda: count_headlines(self._ctx.home, *period),
            self._show,
            owner=self,
            latest="headlines",
        )

    def _show(self, count: int) -> None:
        if self.period:
            self.note.set(f"This removes {counted(count, 'headline')}.", "neutral")
            self.remove.setEnabled(count > 0)
