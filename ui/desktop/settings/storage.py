"""The data folder in Settings: its size, and freeing it."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from services.facade.storage import (
    Home,
    SpareReplies,
    clear_replies,
    folder_size,
    free_space,
    spare_replies,
)
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.kit import STRETCH, Button, Card, Label, column, row
from ui.presenters.storage import describe_size, describe_spare, megabytes


class StorageCard(QWidget):
    """Where the data folder is, what takes its space, and the two ways to get some back."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self.usage = ctx, Label("", "muted", wrap=True)
        tip = "Removes the candle files and database pages that nothing uses."
        buttons = row(
            Button("Free unused space", lambda: self._free(free_space), tip=tip),
            Button("Clear stored replies…", self._look_at_replies),
            STRETCH,
        )
        folder = Label(str(ctx.home.folder), wrap=True, selectable=True)
        column(Card("Data folder", folder, self.usage, buttons), on=self)

    def reload(self) -> None:
        ctx = self._ctx
        ctx.call(lambda: describe_size(folder_size(ctx.home)), self.usage.setText, owner=self)

    def _look_at_replies(self) -> None:
        ctx = self._ctx
        ctx.call(lambda: spare_replies(ctx.home), self._ask_to_clear, owner=self, busy=self)

    def _ask_to_clear(self, spare: SpareReplies) -> None:
        text = describe_spare(spare)
        if not spare.replies:
            self._ctx.notify(text)
        elif kit.confirm(self, "Clear stored replies?", text, "Clear them", danger=True):
            self._free(clear_replies)

    def _free(self, work: Callable[[Home], int]) -> None:
        def done(size: int) -> None:
            self._ctx.notify(f"Freed {megabytes(size)}.")
            self.reload()

        self._ctx.call(lambda: work(self._ctx.home), done, owner=self, busy=self)
