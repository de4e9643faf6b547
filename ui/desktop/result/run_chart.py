"""A run's chart: its candles and trades, with what the model saw, as the user likes it shown."""

from functools import partial

from PySide6.QtGui import QResizeEvent

from cortiq.market.timeframes import SECONDS
from cortiq.prompt.view import ShownLevel
from services.facade.results import ShownMarket
from ui.desktop.app_context import AppContext
from ui.desktop.charts.candle_chart import CandleChart
from ui.desktop.kit import MenuButton, Select
from ui.presenters.chart_indicators import level_tags
from ui.presenters.story import Story

_SETTING = "chart shows"
_CHOICES = {"indicators": "Indicators", "levels": "Levels", "broker time": "The broker’s time"}
_AT_FIRST = ("indicators", "levels")


class RunChart(CandleChart):
    """It works out indicators and levels in the background, so the candles never wait for them."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx = ctx
        # The run, its symbol and its end, which moves on in a forward test.
        self._subject: tuple[str, str, int] | None = None
        self._shown: ShownMarket | None = None
        self._cycle_time: int | None = None
        menu = MenuButton("Show", {}, kind="ghost", tip="Indicators, levels and the broker’s time")
        self.toolbar.insertWidget(self.toolbar.indexOf(self.zoom_out), menu)
        # It stands in for the row of timeframes where that has no room.
        self.timeframe_list = listed = Select([*SECONDS])
        listed.setAccessibleName("Timeframe")
        listed.activated.connect(lambda: self.set_timeframe(listed.value()))
        self.toolbar.insertWidget(0, listed)
        listed.hide()
        self.choices = {key: menu.menu().addAction(text) for key, text in _CHOICES.items()}
        chosen = ctx.home.setting(_SETTING, _AT_FIRST)
        for key, action in self.choices.items():
            action.setCheckable(True)
            action.setChecked(key in chosen)
            action.toggled.connect(self._choose)
        self._follow_choices()

    def show_story(self, story: Story) -> None:
        before, self._subject = self._subject, (story.run.id, story.symbol, story.settings.end)
        if not before or before[:2] != self._subject[:2]:
            self._cycle_time = None
            self._take(self._subject, None)
        super().show_story(story)
        if before != self._subject and len(story.bars):
            read = partial(ShownMarket, self._ctx.home, story.settings, story.symbol)
            self._ctx.call(read, partial(self._take, self._subject), owner=self, latest="shown")

    def show_levels_of(self, cycle_time: int | None) -> None:
        self._cycle_time = cycle_time
        shown, market = self._shown, self._market
        if not (shown and market and cycle_time and self.choices["levels"].isChecked()):
            return self.prices.set_levels((), None)

        def show(levels: list[ShownLevel]) -> None:
            if (shown, cycle_time) == (self._shown, self._cycle_time):
                wanted = levels if self.choices["levels"].isChecked() else ()
                self.prices.set_levels(level_tags(wanted, market[0]), cycle_time)

        return self._ctx.call(partial(shown.levels, cycle_time), show, owner=self, latest="levels")

    def resizeEvent(self, event: QResizeEvent) -> None:
        shown = self.timeframe_list if self.timeframes.isHidden() else self.timeframes
        others = self.toolbar.sizeHint().width() - shown.sizeHint().width()
        room = self.contentsRect().marginsRemoved(self._plots.contentsMargins()).width() - others
        narrow = room < self.timeframes.sizeHint().width()
        self.timeframes.setVisible(not narrow)
        self.timeframe_list.setVisible(narrow)
        super().resizeEvent(event)

    def _rebuild(self) -> None:
        self.timeframe_list.set_value(self.timeframe)
        super()._rebuild()

    def _take(self, subject: tuple[str, str, int], shown: ShownMarket | None) -> None:
        if subject == self._subject:
            self._shown = shown
            self._follow_choices()

    def _choose(self) -> None:
        chosen = [key for key, action in self.choices.items() if action.isChecked()]
        self._ctx.call(partial(self._ctx.home.set_setting, _SETTING, chosen))
        self._follow_choices()

    def _follow_choices(self) -> None:
        self.prices.on_broker_time = self.choices["broker time"].isChecked()
        wanted = self.choices["indicators"].isChecked()
        self.set_indicators(self._shown.indicators if self._shown and wanted else ())
        self.show_levels_of(self._cycle_time)
