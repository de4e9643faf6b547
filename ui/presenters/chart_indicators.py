"""What the model was shown, as a chart draws it: indicators by candle, and a cycle's levels."""

from collections.abc import Iterable, Sequence
from itertools import cycle, groupby
from typing import NamedTuple

import numpy as np

from cortiq.engine.viewer import IndicatorHistory
from cortiq.market.candles import Floats, Ints
from cortiq.market.history import Line
from cortiq.market.symbol import SymbolSpec
from cortiq.market.timeframes import SECONDS, Timeframe
from cortiq.prompt.view import ShownLevel

# None is that of a candle, an entry, an SL or a TP.
_COLORS = ("warning", "violet", "cyan", "pink", "neutral")


class ChartedIndicator(NamedTuple):
    """One indicator on a chart of some timeframe, which is its own or a shorter one."""

    # Such as `H1 MACD(12,26,9)`.
    title: str
    lines: Sequence[Line]
    # One for each line, by the theme's names.
    colors: Sequence[str]
    # For each value, the opening time of the first of the chart's candles that shows it.
    times: Ints
    # Of a longer timeframe: a value then stands until the next.
    stepped: bool
    spec: SymbolSpec

    @property
    def is_overlay(self) -> bool:
        return self.lines[0].unit == "price"

    @property
    def decimals(self) -> int:
        return 2 if self.lines[0].unit == "percent" else self.spec.digits

    def at(self, times: Ints) -> Floats:
        """A row for each line, for the candles that open at these times. NaN is no value."""
        if not len(self.times):
            return np.full((len(self.lines), len(times)), np.nan)
        index = self.times.searchsorted(times, "right") - 1
        known = index >= 0 if self.stepped else self.times[index] == times
        values = np.where(known, [line.values[index] for line in self.lines], np.nan)
        return values if self.lines[0].unit == "percent" else values / self.spec.scale


def charted_indicators(
    histories: Iterable[IndicatorHistory], timeframe: Timeframe, spec: SymbolSpec, horizon: int
) -> list[ChartedIndicator]:
    """The timeframe's own come first. None has a value that was not known at the horizon."""
    charted, overlay_colors = [], cycle(_COLORS)
    for history in sorted(histories, key=lambda each: SECONDS[each.timeframe]):
        stepped = history.timeframe != timeframe
        known = history.known_from.searchsorted(horizon, "right")
        for name, family in groupby(history.lines, lambda line: line.label.split()[0]):
            lines = list(family)
            # An overlay has its colour whichever timeframe is charted.
            colors = [next(overlay_colors)] * len(lines) if lines[0].unit == "price" else _COLORS
            if SECONDS[history.timeframe] >= SECONDS[timeframe]:
                charted.append(
                    ChartedIndicator(
                        title=f"{history.timeframe} {name}",
                        lines=lines,
                        colors=colors[: len(lines)],
                        times=(history.known_from if stepped else history.opens)[:known],
                        stepped=stepped,
                        spec=spec,
                    )
                )
    return charted


class LevelTag(NamedTuple):
    """A real price, and the names of all the levels that stood at it."""

    price: float
    text: str


def level_tags(levels: Iterable[ShownLevel], spec: SymbolSpec) -> list[LevelTag]:
    names: dict[int, dict[str, None]] = {}
    for level, prices in levels:
        for points in prices:
            names.setdefault(points, {})[str(level)] = None
    return [
        LevelTag(points / spec.scale, f"{', '.join(shared)}  {spec.text(points)}")
        for points, shared in names.items()
    ]
