"""What could happen after a run."""

from operator import itemgetter

from PySide6.QtWidgets import QWidget

from cortiq.analysis.outlook import USUAL_HORIZON
from cortiq.errors import CortiqError
from cortiq.session.challenge import Challenge
from services.facade.analysis import Prospects, prospects
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.charts.fan_plot import FanPlot
from ui.desktop.forms.from_models import form_of, validated
from ui.desktop.forms.parts import Line
from ui.desktop.kit import STRETCH, Button, Card, Column, Label, column, row
from ui.presenters import outlook
from ui.presenters.story import Story

HORIZONS = {20: "A month", USUAL_HORIZON: "Three months", 250: "A year"}


class OutlookView(QWidget):
    """The range of a finished run's futures, and its odds in a challenge that can be edited."""

    def __init__(self, ctx: AppContext, story: Story) -> None:
        super().__init__()
        self._ctx, self._run_id = ctx, story.run.id
        self._rules = story.settings.session.challenge or Challenge()
        self.horizon = kit.Segmented(HORIZONS, USUAL_HORIZON)
        self.headline = Label("Drawing the futures…", "heading", wrap=True)
        self._ranges, self._odds = column(), column()
        self.form = form_of(
            Challenge,
            4,
            profit_target_pct=Line("Profit target, %"),
            max_daily_loss_pct=Line("Max daily loss, %"),
            max_total_loss_pct=Line("Max total loss, %"),
            min_trading_days=Line("Min trading days"),
            trailing="Count the total loss from the highest equity",
        )
        self.form.load(self._rules.model_dump(exclude_defaults=True))
        self._work_out = Button("Work out the chance", self._take_rules)
        self._challenge = Card(
            "A prop firm's challenge", self.form, row(self._work_out, STRETCH), self._odds
        )
        ranges = Card("", row((self.headline, 1), self.horizon, spacing=24), self._ranges)
        column(
            kit.scrolled(column(ranges, self._challenge, STRETCH, margins=(0, 0, 8, 0))), on=self
        )
        self.horizon.changed.connect(self._ask)
        self._ask()

    def _take_rules(self) -> None:
        if rules := validated(Challenge, self.form):
            self._rules = rules
            self._ask()

    def _ask(self) -> None:
        asked = self._ctx.home, self._run_id, self.horizon.value(), self._rules
        self._ctx.call(
            lambda: prospects(*asked), self._show, self._refused, owner=self, latest="outlook"
        )

    def _show(self, found: Prospects) -> None:
        self.headline.setText(outlook.sentence(found))
        fan = FanPlot(found.outlook.return_pct)
        fan.setFixedHeight(180)
        kit.clear(self._ranges)
        kit.add(
            self._ranges,
            fan,
            _table(outlook.range_table(found)),
            Label(outlook.note(found), "muted", wrap=True),
        )
        kit.clear(self._odds)
        if found.challenge:
            said = Label(outlook.challenge_sentence(found), "heading", wrap=True)
            kit.add(self._odds, said, _table(outlook.challenge_table(found)))
        else:
            self._odds.addWidget(Label("Enter its target and its limits.", "muted"))

    def _refused(self, error: CortiqError) -> None:
        self.headline.set(str(error), "muted")
        self.horizon.hide()
        self._challenge.hide()


def _table(lines: list[tuple[str, ...]]) -> kit.Table[tuple[str, ...]]:
    """The first line is the headings."""
    table: kit.Table[tuple[str, ...]] = kit.Table(
        [Column(title, itemgetter(place), right=place > 0) for place, title in enumerate(lines[0])],
        sortable=False,
    )
    table.set_rows(lines[1:])
    table.fit_rows()
    return table
