"""A case's candles, with what was held and what the model did."""

from typing import NamedTuple

from cortiq.analysis.results import results
from cortiq.checks.case import Case
from cortiq.checks.stage import Stage, stage
from cortiq.errors import CortiqError
from cortiq.prompt.decision import Decision
from cortiq.prompt.parser import parse_reply
from cortiq.session.session import Session
from services.facade.checks import CaseResult, instrument
from ui.desktop.app_context import AppContext
from ui.desktop.charts.candle_chart import CandleChart
from ui.desktop.kit import Label
from ui.presenters.chart_marks import Marks, marks_of

CANDLES_IN_VIEW = 44


class _Drawn(NamedTuple):
    stage: Stage
    marks: Marks


class CaseChart(CandleChart):
    """The chart of one check's situation."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self.note = ctx, Label("", "caption", wrap=True)
        self.timeframes.hide()
        self.toolbar.insertWidget(0, self.note, 100)

    def show_case(self, session: Session, case: Case, result: CaseResult | None = None) -> None:
        def draw() -> _Drawn:
            staged = stage(case, session, instrument(self._ctx.home, session))
            decision, scenario = Decision(), staged.scenario
            if result and result.reply is not None:
                decision = parse_reply(
                    result.reply, scenario.spec, scenario.mask_offset, result.ending
                )
            booked = results(staged.play(decision))
            return _Drawn(staged, marks_of((), booked.events, booked.trades))

        self._ctx.call(draw, self._show, self._fail, owner=self, latest="case")

    def _show(self, drawn: _Drawn) -> None:
        scenario = drawn.stage.scenario
        self.note.set(
            f"Unseen from the marked candle on. One unit is {drawn.stage.unit} points.",
            "",
        )
        self.set_bars(
            drawn.stage.bars, scenario.spec, scenario.session.broker, drawn.stage.timeframe
        )
        self.set_marks(drawn.marks)
        self.show_latest(CANDLES_IN_VIEW)
        orders = drawn.marks.levels["order"]
        self.select(scenario.start, int(orders[-1]) if len(orders) else None)

    def _fail(self, error: CortiqError) -> None:
        self.note.set(str(error), "danger")
