"""The buttons that mend a refusal, or lead to its cause."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from cortiq.errors import Notice
from cortiq.session.session import Session
from services.facade.backtests import usual_window
from services.facade.library import Version, add_what_is_named, adopt_candles_clock, unchecked_copy
from services.facade.models import remember_endpoint, set_key
from services.facade.storage import Home
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.navigation import (
    DownloadCandles,
    OpenChecks,
    OpenPrices,
    OpenSession,
    OpenSymbol,
    Page,
)
from ui.desktop.new_backtest.form import RunForm

Actions = dict[str, Callable[[], object]]
_ABOUT_CANDLES = ("period_not_covered", "unknown_symbol", "data_gap", "short_history")


@dataclass(frozen=True)
class Remedies:
    """What can be done about the notices of one estimate, by the caption of each button."""

    ctx: AppContext
    form: RunForm
    coverage: QWidget
    session: Session
    suggest_period: Callable[[], object]
    # What a terminal might have of the candles that are lacking.
    download: DownloadCandles | None = None
    # False where a run is repeated, whose version of the session is not the stored one.
    is_latest: bool = True

    def for_refusal(self, notice: Notice) -> Actions:
        """Never none."""
        field = notice.message.partition(": ")[0]
        if actions := self.for_warning(notice):
            return actions
        if box := self.form.input_for(notice):
            return {"Go to the field": partial(kit.reveal, box)}
        if field.partition(".")[0] in Session.model_fields:
            return {"Go to the field": self._edit(field)}
        return {"Edit the session": self._edit("")}

    def for_warning(self, notice: Notice) -> Actions:
        ctx, form, code, name = self.ctx, self.form, notice.code, self.session.name
        actions: Actions = {}
        if self.download and code in _ABOUT_CANDLES:
            actions["Download them"] = partial(ctx.go, self.download)
        match code:
            case "period_not_covered" | "unknown_symbol":
                actions["Import candles"] = partial(ctx.go, Page.MARKET_DATA)
                if notice.message.startswith("hours: "):
                    actions = {"Change the hours": self._edit("hours")}
                if code == "unknown_symbol":
                    actions["Change the symbol"] = self._edit("symbol")
                elif usual_window(ctx.home, self.session):
                    actions["Use the latest weeks"] = self.suggest_period
            case "unresolved_split":
                symbol = _named_in(notice, self.session)
                actions["Resolve the split"] = partial(ctx.go, OpenSymbol(symbol))
            case "missing_key" | "invalid_key":
                actions["Add the key"] = partial(self._add_key, notice)
                actions["Change the model"] = self._edit("provider")
            case "unpriced_cap" | "unpriced_model":
                # A study may lack the price of another model than its session's.
                own = self.session.provider.model
                prices = OpenPrices(own if own in notice.message else "")
                actions["Give its price"] = partial(ctx.go, prices)
                if code == "unpriced_cap":
                    actions["Clear the cap"] = form.numbers["max_cost"].clear
            case "cap_below_estimate" | "cycle_cap_below_estimate":
                actions["Change the cap"] = partial(kit.reveal, form.cap_input(code))
            case "broker_clock_differs" if self.is_latest:
                actions["Use it, and save a new version"] = partial(self._save, adopt_candles_clock)
            case "no_economy":
                actions["Pay the full price"] = partial(form.economy.setChecked, False)
            case "not_in_data_package" if self.is_latest:
                actions["Add it, and save a new version"] = partial(self._save, add_what_is_named)
            case "slot_taken" if active := ctx.active_run:
                actions["Open it"] = partial(ctx.open_run, active.id)
            case "missing_context" if not self.coverage.isHidden():
                actions["Show the missing days"] = partial(kit.reveal, self.coverage)
            case _ if code.startswith("held_"):
                actions["End before the held-out period"] = self.suggest_period
            case _ if code.startswith("checks_"):
                actions["Open the checks"] = partial(ctx.go, OpenChecks(name))
                if code != "checks_not_run" and self.is_latest:
                    actions["Use an unchecked copy"] = self._copy_unchecked
        return actions

    def _edit(self, field: str) -> Callable[[], object]:
        return partial(self.ctx.go, OpenSession(self.session.name, field))

    def _add_key(self, notice: Notice) -> None:
        """A study may lack the key of another provider than its session's."""
        endpoint = re.findall(r"key for (\S+?)\.?(?: |$)", notice.message)[0]
        key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        field = kit.Field("API key", key, "It is kept in the system's keyring.")
        dialog = kit.Dialog(self.form, f"The key for {endpoint}", field)
        dialog.add_cancel()
        dialog.add_choice("Save key", "primary")
        if not dialog.ask():
            return
        typed, ctx = key.text(), self.ctx

        def save() -> None:
            set_key(endpoint, typed)
            remember_endpoint(ctx.home, endpoint)

        ctx.call(save, lambda _: ctx.changed.emit("settings"))

    def _save(self, mended: Callable[[Home, str], Version[Session]]) -> None:
        def told(saved: Version[Session]) -> None:
            self.ctx.notify(f"“{saved.name}” is saved as version {saved.number}.")
            self.ctx.changed.emit("sessions")

        self.ctx.call(partial(mended, self.ctx.home, self.session.name), told)

    def _copy_unchecked(self) -> None:
        name = unchecked_copy(self.ctx.home, self.session.name).name
        self.ctx.changed.emit("sessions")
        self.form.session.set_value(name)
        self.form.changed.emit()
        self.ctx.notify(f"“{name}” is a copy without checks. Its verdict will say so.")


def _named_in(notice: Notice, session: Session) -> str:
    said = f" {notice.message.upper()}"
    named = (name for name in session.all_symbols if f" {name.upper()} " in said)
    return next(named, session.all_symbols[0])
