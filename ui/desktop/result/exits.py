"""A run's entries, booked again with other exits."""

from collections.abc import Callable
from itertools import starmap

from PySide6.QtWidgets import QWidget

from cortiq.analysis.exits import ExitGrid, ExitResult
from services.facade.analysis import TriedExits, try_exits
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.forms.from_models import form_of, validated
from ui.desktop.kit import STRETCH, Button, Card, Column, Label, column, row
from ui.presenters import exits
from ui.presenters.amounts import money_tone

_Row = tuple[str, list[ExitResult]]
_BETTER = ("check-circle", "success")


class ExitsView(QWidget):
    """Shows no result until it is asked for, as each one counts as a try."""

    def __init__(self, ctx: AppContext, run_id: str, tried: Callable[[], object]) -> None:
        super().__init__()
        self._ctx, self._run_id, self._tried = ctx, run_id, tried
        self.usual = kit.Segmented({name: name for name in exits.USUAL_GRIDS})
        self.form = form_of(
            ExitGrid,
            5,
            stop="Stops",
            target="Targets",
            break_even="Break-even",
            trail="Trails",
            minutes="Minutes",
        )
        self._try, self._results = Button("Try these exits", self._ask, kind="primary"), column()
        asking = (self.usual, self.form, row(self._try, STRETCH))
        card = Card("The same entries, with other exits", *asking, hint=exits.NOTE)
        column(kit.scrolled(column(card, self._results, STRETCH, margins=(0, 0, 8, 0))), on=self)
        self.usual.changed.connect(self._fill_in)
        self._fill_in()

    def _fill_in(self) -> None:
        axes = exits.USUAL_GRIDS[self.usual.value()].axes
        self.form.load({name: [f"{value:g}" for value in axes[name]] for name in axes})
        self.form.show_errors({})

    def _ask(self) -> None:
        if grid := validated(ExitGrid, self.form):
            home, run_id = self._ctx.home, self._run_id
            self._ctx.call(
                lambda: try_exits(home, run_id, grid), self._show, owner=self, busy=self._try
            )

    def _show(self, tried: TriedExits) -> None:
        def result_column(place: int, title: str) -> Column[_Row]:
            def tip(line: _Row) -> str:
                result = line[1][place]
                return f"{result.gain:+z,.2f} on the recorded result; {result.win_rate:.0f}% won"

            return Column(
                title,
                lambda line: f"{line[1][place].net_profit:+z,.2f}",
                right=True,
                tone=lambda line: money_tone(line[1][place].net_profit),
                icon=lambda line: _BETTER if exits.is_better(line[1][place], tried) else None,
                tip=tip,
            )

        titles, rows = exits.grid_of(tried)
        labels: Column[_Row] = Column("", lambda line: line[0])
        table = kit.Table([labels, *starmap(result_column, enumerate(titles))], sortable=False)
        table.set_rows(rows)
        table.fit_rows(len(rows))
        card = Card("", Label(exits.sentence(tried), "heading", wrap=True), table)
        if left_out := exits.left_out(tried):
            card.body.addWidget(Label(left_out, "muted", wrap=True))
        # Earlier grids stay below it, to compare with.
        self._results.insertWidget(0, card)
        self._tried()
