"""One symbol: its spec, and a calendar of its candles and gaps."""

from datetime import UTC, datetime
from functools import partial

from PySide6.QtWidgets import QWidget

from cortiq.market.clock import DAY, iso, naive
from cortiq.market.gaps import DayCoverage, Gap
from cortiq.market.timeframes import Timeframe
from cortiq.wording import counted
from services.facade.data import (
    ORIGINS,
    SPEC_LABELS,
    StoredSymbol,
    days_in,
    describe_longer,
    export_candles,
    gaps_in,
    minute_text,
    remove_candles,
    save_spec,
    stored_period,
)
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.forms.parts import spelled
from ui.desktop.kit import STRETCH, Button, Column, column, row
from ui.desktop.kit.day_grid import DayGrid
from ui.desktop.market_data.account_card import AccountCard
from ui.desktop.market_data.holdout_card import HoldoutCard
from ui.desktop.market_data.split_banner import SplitBanner
from ui.desktop.questions import edit_spec

_LEGEND = "Days in UTC. ✓ complete, ! with a gap, ✕ missing, grey closed."

_SWAP_UNITS = {
    "off": "not charged",
    "points": "points",
    "base_currency": "base currency",
    "profit_currency": "profit currency",
    "account_currency": "account currency",
    "percent_of_price": "% of price a year",
    "percent_of_open": "% of entry a year",
}


class SymbolView(QWidget):
    """The right half of the Market data page."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx = ctx
        self._symbol: StoredSymbol | None = None
        self.name, self.summary = kit.ElidedLabel("", "heading"), kit.ElidedLabel("", "muted")
        self.year, self.calendar = kit.Select(), DayGrid("Candles by day")
        self.gaps: kit.Table[Gap] = kit.Table(
            [
                Column("Gap from (UTC)", lambda gap: minute_text(gap.start)),
                Column("To", lambda gap: minute_text(gap.end)),
                Column(
                    "Minutes", lambda gap: f"{gap.minutes:,}", lambda gap: gap.minutes, 110, True
                ),
            ]
        )
        self._spec, self.origin = kit.Facts(3), kit.Chip()
        self.longer = kit.Label("", "muted", wrap=True)
        self.splits, self.account = SplitBanner(ctx), AccountCard(ctx)
        self.holdout = HoldoutCard(ctx)
        days = kit.Card("Coverage", self.calendar, self.gaps, self.longer, hint=_LEGEND)
        days.buttons.addWidget(self.year)
        spec = kit.Card("Spec", self._spec)
        kit.add(spec.buttons, self.origin, 6, Button("Edit", self._edit, icon="pencil-simple"))
        self._more = kit.MoreButton({})
        top = row(self.name, self.summary, STRETCH, self._more, spacing=12)
        column(
            top,
            self.splits,
            days,
            self.holdout,
            spec,
            self.account,
            STRETCH,
            margins=(0, 0, 8, 0),
            on=self,
        )
        self.year.activated.connect(self._read_year)

    def show_symbol(self, symbol: StoredSymbol) -> None:
        self._symbol, span = symbol, stored_period(symbol)
        count = counted(sum(month.bars for month in symbol.months), "candle")
        self.name.setText(symbol.name)
        self.summary.setText(
            f"{count}, {iso(span[0])[:10]} to {iso(span[1] - 1)[:10]}" if span else count
        )
        self.longer.setText(
            f"Longer history, for indicators and context: {describe_longer(symbol)}."
        )
        self.longer.setVisible(bool(symbol.longer))
        self.splits.show_symbol(symbol)
        self.holdout.show_symbol(symbol.name)
        self.account.show_symbol(symbol.name)
        removals = {f"Remove its {n} candles…": partial(self._remove, n) for n in symbol.longer}
        self._more.set_actions(
            {"Export as CSV…": self._export, **removals, "Remove…": self._remove}
        )
        self.origin.set(
            ORIGINS[symbol.origin].capitalize(),
            "warning" if symbol.origin == "preset" else "neutral",
        )
        fields = symbol.spec.model_dump()
        fields["swap_mode"] = _SWAP_UNITS[symbol.spec.swap_mode]
        fields["swap_every_night"] = "yes" if symbol.spec.swap_every_night else "no"
        self._spec.set({label: spelled(fields[name]) or "–" for name, label in SPEC_LABELS.items()})
        years = range(naive(span[1] - 1).year, naive(span[0]).year - 1, -1) if span else ()
        self.year.set_options({year: str(year) for year in years})
        self._read_year()

    def _read_year(self) -> None:
        home, symbol = self._ctx.home, self._symbol
        if not (symbol and (span := stored_period(symbol))):
            return self._show_year([], [])
        first, stop = (
            int(datetime(self.year.value() + n, 1, 1, tzinfo=UTC).timestamp()) for n in (0, 1)
        )
        period = symbol.name, max(first, span[0]), min(stop, span[1])
        return self._ctx.call(
            lambda: (days_in(home, *period), gaps_in(home, *period)),
            lambda found: self._show_year(*found),
            owner=self,
            latest="year",
        )

    def _show_year(self, days: list[DayCoverage], gaps: list[Gap]) -> None:
        self.calendar.set_days({iso(day.start // DAY * DAY)[:10]: _look(day) for day in days})
        self.gaps.set_rows(gaps)
        self.gaps.fit_rows(5)
        self.gaps.setVisible(bool(gaps))

    def _edit(self) -> None:
        note = "Later runs use it. Earlier ones keep the spec that they had."
        if (symbol := self._symbol) and (spec := edit_spec(self, symbol.name, symbol.spec, note)):
            self._ctx.call(lambda: save_spec(self._ctx.home, symbol.name, spec), self._changed)

    def _export(self) -> None:
        if (symbol := self._symbol) and (
            path := kit.pick_save_path(self, "Export", f"{symbol.name}.csv")
        ):
            self._ctx.call(
                lambda: export_candles(self._ctx.home, symbol.name, path),
                lambda count: self._ctx.notify(f"Wrote {count:,} candles to {path}"),
            )

    def _remove(self, timeframe: Timeframe | None = None) -> None:
        if not (symbol := self._symbol):
            return
        what = f"the {timeframe} candles of {symbol.name}" if timeframe else symbol.name
        text = "The rest stays." if timeframe else "Its candles and its spec go."
        if kit.confirm(
            self, f"Remove {what}?", f"{text} Earlier runs keep theirs.", "Remove", danger=True
        ):
            self._ctx.call(
                lambda: remove_candles(self._ctx.home, symbol.name, timeframe=timeframe),
                self._changed,
            )

    def _changed(self, _: object) -> None:
        self._ctx.changed.emit("market")


def _look(day: DayCoverage) -> tuple[str, str, str]:
    tip = counted(day.bars, "candle")
    if day.missing_minutes:
        tip += f", {counted(day.missing_minutes, 'minute')} missing"
        return ("warning", "warning-bold", tip) if day.bars else ("danger", "x-bold", tip)
    return ("success", "check-bold", tip) if day.bars else ("neutral", "", "closed")
