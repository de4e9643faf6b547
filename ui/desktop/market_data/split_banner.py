"""A jump that looks like a split, with the two ways to resolve it."""

from PySide6.QtWidgets import QLineEdit, QWidget

from cortiq.market.splits import Split
from services.facade.data import (
    StoredSymbol,
    adjust_for_split,
    confirm_jump,
    describe_split,
    ratio_text,
    unresolved_splits,
)
from ui.desktop import kit
from ui.desktop.app_context import AppContext


class SplitBanner(QWidget):
    """Shows a symbol's oldest unresolved jump, and is hidden while it has none."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx = ctx
        self._shown: tuple[StoredSymbol, Split] | None = None
        real = kit.Button("It really moved", self._confirm)
        adjust = kit.Button("Adjust…", self._adjust, kind="primary")
        self.banner = kit.Banner("", "warning", real, adjust)
        kit.column(self.banner, on=self)
        self.hide()

    def show_symbol(self, symbol: StoredSymbol) -> None:
        def show(found: list[Split]) -> None:
            self._shown = (symbol, found[0]) if found else None
            self.setVisible(bool(found))
            if found:
                more = f" Later jumps: {len(found) - 1}." if found[1:] else ""
                text = describe_split(symbol, found[0])
                self.banner.set(f"{text} A run across it is refused.{more}")

        show([])
        self._ctx.call(
            lambda: unresolved_splits(self._ctx.home, symbol.name),
            show,
            owner=self,
            latest="splits",
        )

    def _adjust(self) -> None:
        if not self._shown:
            return
        (symbol, split), home = self._shown, self._ctx.home
        ratio = QLineEdit(ratio_text(split))
        text = f"Prices and volumes before {split.date} are rescaled. Earlier runs keep theirs."
        dialog = kit.Dialog(
            self,
            f"Adjust {symbol.name} for a split",
            kit.Label(text, "muted", wrap=True),
            kit.Field("New shares to old", ratio),
        )
        dialog.add_cancel()
        dialog.add_choice("Adjust", "primary")
        if dialog.ask():
            typed = ratio.text()
            self._ctx.call(
                lambda: adjust_for_split(home, symbol.name, split, typed),
                self._changed,
                busy=self,
            )

    def _confirm(self) -> None:
        if not self._shown:
            return
        (symbol, split), home = self._shown, self._ctx.home
        text = "Runs will book the jump as a profit or a loss."
        if kit.confirm(self, f"Was there no split on {split.date}?", text, "There was none"):
            self._ctx.call(lambda: confirm_jump(home, symbol.name, split), self._changed)

    def _changed(self, _: object) -> None:
        self._ctx.changed.emit("market")
