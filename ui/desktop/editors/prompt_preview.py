"""The exact prompt that a session would send at a chosen time."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from cortiq.errors import CortiqError, RefusedError
from cortiq.session.session import Session
from services.facade.library import Previewed, preview_prompt
from services.facade.times import format_time, local_zone_name
from ui.desktop.app_context import AppContext
from ui.desktop.kit import STRETCH, Banner, Label, SymbolSelect, TimeInput, column, row
from ui.desktop.prompt_view import PromptView
from ui.desktop.wording import plain


class PromptPreview(QWidget):
    """The session editor's tab that shows the prompt, without calling a model."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx = ctx
        self._session: Session | None = None
        self.time, self.facts = TimeInput("Time"), Label("", "muted")
        self.problem, self.prompt = Banner("", "warning"), PromptView()
        self.time.setPlaceholderText("The latest candles")
        self.time.setFixedWidth(190)
        self.time.editingFinished.connect(self.refresh)
        self.symbol = SymbolSelect()
        self.symbol.activated.connect(self.refresh)
        top = row(
            self.symbol, Label(f"At ({local_zone_name()})", "label"), self.time, STRETCH, self.facts
        )
        column(top, self.problem, (self.prompt, 1), margins=(0, 14, 0, 0), on=self)

    def set_session(self, session: Session | None) -> None:
        self._session = session
        if session:
            self.symbol.offer(session.all_symbols)
        if self.isVisible():
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not (session := self._session):
            return self._fail(CortiqError("Correct the session's fields to see its prompt."))
        try:
            time = self.time.value() if self.time.text().strip() else None
        except RefusedError as error:
            return self._fail(error)
        symbol = self.symbol.value()
        return self._ctx.call(
            lambda: preview_prompt(self._ctx.home, session, time, symbol),
            self._show,
            self._fail,
            owner=self,
            latest="prompt",
        )

    def _show(self, found: Previewed) -> None:
        self.problem.set("")
        self.facts.setText(f"{format_time(found.time)} · {found.size}")
        self.prompt.show_request(found.request)

    def _fail(self, error: CortiqError) -> None:
        self.problem.set(plain(str(error)))
        self.facts.setText("")
        self.prompt.show_request(None)
