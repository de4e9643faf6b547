"""The terms of the terminal's account, offered to the symbol's sessions."""

from services.facade.library import SESSIONS
from services.facade.terminal import BrokerAccount, adopt_account, find_account
from ui.desktop import kit
from ui.desktop.app_context import AppContext

_WHAT_CHANGES = "A new version of it gets the currency, leverage, stop-out and commission."


class AccountCard(kit.Card):
    """Hidden for a symbol whose account has not been read from the terminal."""

    def __init__(self, ctx: AppContext) -> None:
        self.terms = kit.Label("", wrap=True)
        super().__init__("Your account", self.terms)
        self._ctx, self._symbol, self._sessions = ctx, "", list[str]()
        self._use = kit.Button("Use in a session…", self._adopt)
        self.buttons.addWidget(self._use)
        self.hide()

    def show_symbol(self, name: str) -> None:
        home = self._ctx.home

        def read() -> tuple[BrokerAccount | None, list[str]]:
            own = [s.name for s in SESSIONS.all(home) if s.content.symbol.lower() == name.lower()]
            return find_account(home, name), own

        def show(found: tuple[BrokerAccount | None, list[str]]) -> None:
            account, self._sessions = found
            self._symbol = name
            self.terms.setText(str(account or ""))
            self._use.setEnabled(bool(self._sessions))
            self.setVisible(account is not None)

        self._ctx.call(read, show, owner=self, latest="account")

    def _adopt(self) -> None:
        ctx, symbol, choice = self._ctx, self._symbol, kit.Select(self._sessions)
        note = kit.Label(_WHAT_CHANGES, "muted", wrap=True)
        dialog = kit.Dialog(self, "Use the account's terms", kit.Field("Session", choice), note)
        dialog.add_cancel()
        dialog.add_choice("Use them", "primary")
        if dialog.ask():
            name = choice.value()

            def adopted(_: object) -> None:
                ctx.notify(f"{name} has the account's terms now.")
                ctx.changed.emit("sessions")

            ctx.call(lambda: adopt_account(ctx.home, symbol, name), adopted)
