"""Where a run's profit and loss came from."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from cortiq.analysis.breakdown import DIMENSIONS, Breakdown, Group, break_down
from cortiq.analysis.exits import Attribution
from cortiq.errors import CortiqError
from services.facade.analysis import analysed
from services.facade.times import local_zone_name
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.charts.count_plot import CountPlot
from ui.desktop.charts.excursion_plot import ExcursionPlot
from ui.desktop.charts.time_plot import local_clock
from ui.desktop.kit import STRETCH, Card, Column, Label, column, row
from ui.desktop.result.profit_calendar import ProfitCalendar
from ui.presenters import losses
from ui.presenters.amounts import money_tone
from ui.presenters.story import Story

_STANDS_OUT = {"better": "success", "worse": "danger", None: "neutral"}


class WhyView(QWidget):
    """One finished run's result, split and grouped. Every group leads to its trades."""

    # With a caption, and the orders of the positions to list.
    trades_asked = Signal(str, object)

    def __init__(self, ctx: AppContext, story: Story) -> None:
        super().__init__()
        self._report = story.report
        self.breakdown: Breakdown | None = None
        self.split, self._parts = Label("Booking the entries again…", "heading", wrap=True), row()
        self.marked, self._extremes = Label(wrap=True), kit.Facts()
        self.by = kit.Segmented({name: name.capitalize() for name in DIMENSIONS})
        self.groups = kit.Table(self._columns())
        self.groups.verticalHeader().setDefaultSectionSize(30)
        self.calendar, self.excursions = ProfitCalendar(), ExcursionPlot()
        self.r_multiples = CountPlot("Trades by result in R")
        self.r_multiples.setMinimumHeight(200)
        self.excursions.setMinimumHeight(220)
        hint = f"Click a row for its trades. Hours and weekdays are of entry ({local_zone_name()})."
        content = column(
            Card("", self.split, self._parts, Label(losses.ATTRIBUTION_NOTE, "muted", wrap=True)),
            Card(
                "Results by group",
                self.marked,
                self.by,
                self.groups,
                Label(f"{hint} {losses.NOISE_NOTE}", "muted", wrap=True),
            ),
            row(
                (Card("P/L by the broker's day", self.calendar), 1),
                (Card("Results in R", (self.r_multiples, 1)), 1),
                spacing=12,
            ),
            Card("Best against worst", row((self._extremes, 2), (self.excursions, 3), spacing=32)),
            STRETCH,
            margins=(0, 0, 8, 0),
        )
        column(kit.scrolled(content), on=self)
        self.by.changed.connect(self._show_groups)
        self.groups.clicked.connect(lambda index: self._list(self.groups.rows[index.row()]))
        self.groups.opened.connect(self._list)
        self.calendar.picked.connect(partial(self._list_of, "Day"))
        self.r_multiples.picked.connect(partial(self._list_of, "Result"))
        self.excursions.picked.connect(lambda order: self.trades_asked.emit("One trade", [order]))
        trades, session, clock = story.trades, story.settings.session, local_clock()
        home, run_id = ctx.home, story.run.id
        ctx.call(lambda: break_down(trades, session, clock), self._show, owner=self)
        ctx.call(
            lambda: analysed(home, run_id).attribution, self._show_split, self._no_split, owner=self
        )

    def _columns(self) -> list[Column[Group]]:
        def text(place: int) -> Callable[[Group], str]:
            return lambda group: losses.cells(self.by.value(), group)[place]

        trades, net, wins, in_r, standing = losses.HEADINGS
        return [
            Column("Group", text(0)),
            Column(trades, text(1), lambda g: g.trades, 90, right=True),
            Column(
                net, text(2), lambda g: g.net, 120, right=True, tone=lambda g: money_tone(g.net)
            ),
            Column(wins, text(3), lambda g: g.win_rate, 100, right=True),
            Column(in_r, text(4), lambda g: g.average_r, 100, right=True),
            Column(
                standing, text(5), width=150, chip=True, tone=lambda g: _STANDS_OUT[g.stands_out]
            ),
        ]

    def _show(self, found: Breakdown) -> None:
        self.breakdown = found
        self.marked.setText(losses.groups_sentence(found))
        self.by.set_value(losses.most_telling(found))
        self._show_groups()
        self.calendar.set_days(found.calendar)
        self.r_multiples.set_groups(found.r_multiples)
        self.excursions.set_excursions(found.excursions)
        self._extremes.set(losses.excursion_figures(found))

    def _show_groups(self) -> None:
        if self.breakdown:
            self.groups.set_rows(self.breakdown.by[self.by.value()])
            self.groups.fit_rows(24)

    def _show_split(self, split: Attribution) -> None:
        self.split.setText(losses.attribution_sentence(split, self._report))
        for name, value in losses.attribution_figures(split, self._report).items():
            tone = {"+": "success", "-": "danger"}.get(value[0], "") if value != "+0.00" else ""
            self._parts.addWidget(kit.Stat(name, value, tone=tone), 1)

    def _no_split(self, error: CortiqError) -> None:
        self.split.set(f"The result cannot be split. {error}", "muted")

    def _list(self, group: Group) -> None:
        self.trades_asked.emit(losses.selection(self.by.value(), group), group.orders)

    def _list_of(self, kind: str, group: Group) -> None:
        self.trades_asked.emit(f"{kind}: {group.label}", group.orders)
