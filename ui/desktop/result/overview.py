"""The verdict, the figures and the equity."""

from collections.abc import Callable
from functools import partial
from itertools import permutations

from PySide6.QtWidgets import QWidget

from cortiq.analysis.verdict import Verdict
from cortiq.charting import would_flatten
from ui.desktop import kit
from ui.desktop.charts.curve_plot import Curve, CurvePlot
from ui.desktop.kit import STRETCH, Card, Label, column, row
from ui.desktop.result.bill import BillCard
from ui.desktop.result.tracking import TrackingCard
from ui.presenters.amounts import money_tone
from ui.presenters.figures import figures, headline
from ui.presenters.setting_names import overrides_in_words
from ui.presenters.standings import STANDINGS
from ui.presenters.story import Story


class Overview(QWidget):
    """The result's first tab."""

    def __init__(self, show_evidence: Callable[[str], object]) -> None:
        super().__init__()
        self._show_evidence = show_evidence
        self._shown: Story | None = None
        self.headline, self._findings = Label("", "heading", wrap=True), column(spacing=0)
        self.tiles: dict[str, kit.Stat] = {}
        self._tiles, self._groups = row(spacing=12), row(spacing=32)
        self.groups: dict[str, kit.Facts] = {}
        self.bill, self.tracking = BillCard(), TrackingCard()
        self.equity, self.drawdown = CurvePlot("Equity"), CurvePlot("Drawdown")
        self.held = CurvePlot("Buy and hold")
        self.equity.hide_times()
        self.held.hide_times()
        self.held.setFixedHeight(90)
        self.equity.setMinimumHeight(170)
        self.drawdown.setFixedHeight(124)
        self.drawdown.value_axis.highest = 0
        for curve, other in permutations((self.equity, self.held, self.drawdown), 2):
            curve.hovered.connect(other.point_at)
        self.overrides = kit.Banner()
        content = column(
            self.overrides,
            Card("", column(self.headline, self._findings, spacing=6)),
            Card("", self._tiles),
            self.tracking,
            (Card("", column((self.equity, 1), self.held, self.drawdown, spacing=0)), 1),
            Card("", self._groups),
            self.bill,
            margins=(0, 0, 8, 0),
        )
        self.scroll_area = kit.scrolled(content)
        column(self.scroll_area, on=self)

    def show_verdict(self, verdict: Verdict | None) -> None:
        kit.clear(self._findings)
        if verdict is None:
            # Another run is being opened.
            self.scroll_area.verticalScrollBar().setValue(0)
            return self.headline.set("Weighing the evidence…", "muted")
        for finding in verdict.findings:
            link = kit.Button("Evidence", partial(self._show_evidence, finding.topic), kind="link")
            words = Label(finding.text, wrap=True)
            self._findings.addLayout(
                row(kit.Icon(*STANDINGS[finding.standing], 16), (words, 1), link)
            )
        return self.headline.set(verdict.headline, STANDINGS[verdict.standing][1])

    def show_story(self, story: Story) -> None:
        if story is self._shown:
            return
        self._shown, report = story, story.report
        changed = "; ".join(map(": ".join, overrides_in_words(report.overrides).items()))
        self.overrides.set(changed and f"Changed for this run alone. {changed}", "neutral")
        for tile in headline(report):
            if tile.label not in self.tiles:
                self.tiles[tile.label] = kit.Stat(tile.label)
                self._tiles.addWidget(self.tiles[tile.label], 1)
            self.tiles[tile.label].set(tile.value, tile.detail, money_tone(tile.sign))
        for name, values in figures(report).items():
            if name not in self.groups:
                self.groups[name] = kit.Facts()
                self._groups.addLayout(
                    column(Label(name, "heading"), self.groups[name], STRETCH), 1
                )
            self.groups[name].set(values)
        self.bill.show_bill(report.bill)
        self.tracking.show_tracking(report.tracking)
        money = story.equity
        equity = Curve("Equity", "accent", money.equity, report.capital)
        held = Curve("Buy and hold", "faint", money.buy_and_hold)
        apart = would_flatten(equity.values, held.values)
        self.equity.show_whole(money.time, [equity] if apart else [equity, held])
        self.held.setVisible(apart)
        if apart:
            self.held.show_whole(money.time, [held._replace(name="Buy and hold, on its own scale")])
        self.drawdown.show_whole(money.time, [Curve("Drawdown", "down", -money.drawdown, 0)])
