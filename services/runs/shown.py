"""The indicators and levels of a stored run, worked out again by the code that made its prompts."""

from cortiq.engine.viewer import IndicatorHistory, MarketHistory, level_values, shown_levels
from cortiq.prompt.view import ShownLevel
from services.runs.settings import RunSettings, load_scenario
from services.store.home import Home


class ShownMarket:
    """What a run's model was shown of one symbol. Prices are real ones, in points."""

    def __init__(self, home: Home, settings: RunSettings, symbol: str) -> None:
        self._scenario = load_scenario(home, settings, symbol)
        self._levels = shown_levels(self._scenario.session.package)
        self._readings = self._scenario.readings()
        self.indicators: list[IndicatorHistory] = MarketHistory(self._scenario).indicators()

    def levels(self, time: int) -> list[ShownLevel]:
        """Those of the cycle at a time in UTC seconds."""
        bar = self._scenario.bars.index(time)
        return [(level, level_values(level, self._readings, bar)) for level in self._levels]
