"""A symbol's held-out period, or the offer to seal one."""

from functools import partial

from cortiq.errors import CortiqError
from services.facade.holdouts import (
    Holdout,
    find_holdout,
    lift_holdout,
    propose_holdout,
    seal_holdout,
)
from services.facade.times import format_time, local_zone_name
from ui.desktop import kit
from ui.desktop.app_context import AppContext

_ABOUT = (
    "Keep the latest candles unseen while you improve a session. No run, preview or study touches "
    "them until you open them for one final version."
)


class HoldoutCard(kit.Card):
    """Seals a symbol's latest candles, and lifts the seal."""

    def __init__(self, ctx: AppContext) -> None:
        self.state = kit.Label(wrap=True)
        super().__init__("Held-out period", self.state, hint=_ABOUT)
        self._ctx, self._symbol = ctx, ""
        self._seal, self._lift = kit.Button("Seal…", self._propose), kit.Button("Lift…", self._ask)
        kit.add(self.buttons, self._seal, self._lift)
        self._show(None)

    def show_symbol(self, name: str) -> None:
        self._symbol = name
        look = partial(find_holdout, self._ctx.home, name)
        self._ctx.call(look, self._show, owner=self, latest="holdout")

    def _show(self, found: Holdout | None) -> None:
        self.state.setText(f"Held out: {found}" if found else "Nothing is held out.")
        self._seal.setVisible(not found)
        self._lift.setVisible(bool(found))

    def _propose(self) -> None:
        look = partial(propose_holdout, self._ctx.home, self._symbol)
        self._ctx.call(look, self._offer, owner=self, busy=self._seal)

    def _offer(self, proposed: Holdout) -> None:
        home, start = self._ctx.home, kit.TimeInput("From")
        field, outcome = kit.Field(f"From ({local_zone_name()})", start), kit.Label(wrap=True)

        def is_valid() -> bool:
            try:
                outcome.setText(str(propose_holdout(home, proposed.symbol, start.text())))
                field.set_error("")
            except CortiqError as error:
                outcome.setText("")
                field.set_error(str(error).removeprefix("from: "))
            return not field.error

        start.textChanged.connect(is_valid)
        start.setText(format_time(proposed.start)[:10])
        dialog = kit.Dialog(self, f"Hold out the latest of {proposed.symbol}", field, outcome)
        dialog.add_cancel()
        dialog.add_checked("Seal", is_valid)
        if dialog.ask():
            seal = partial(seal_holdout, home, proposed.symbol, start.text())
            self._ctx.call(seal, self._changed)

    def _ask(self) -> None:
        text = "Any run can then see them, and counts as an opening if you seal them again."
        if kit.confirm(self, "Stop holding these candles out?", text, "Lift the seal"):
            self._ctx.call(partial(lift_holdout, self._ctx.home, self._symbol), self._changed)

    def _changed(self, _: object) -> None:
        self.show_symbol(self._symbol)
        self._ctx.changed.emit("market")
