"""What has to hold of a report, whatever its exact values."""

import math
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from pydantic import Field

from cortiq.checks.expect import Bounds
from cortiq.engine.replay import Replay
from cortiq.records import UserConfig
from cortiq.regression.golden import is_number, leaves

_FIGURES = {
    "max_drawdown": "max_drawdown",
    "max_drawdown_pct": "max_drawdown_pct",
    "min_trades": "trades",
    "min_sharpe": "sharpe",
    "min_net_profit": "net_profit",
    "max_dropped_trades": "dropped_trades",
    "max_errors": "error_cycles",
}


class Properties(UserConfig):
    """What must hold of a test's result. Money is in the account's currency."""

    no_nan: bool = Field(False, description="Every number is finite.")
    max_drawdown: float | None = None
    max_drawdown_pct: float | None = None
    min_trades: int | None = None
    min_sharpe: float | None = None
    min_net_profit: float | None = None
    max_dropped_trades: int | None = None
    max_errors: int | None = None
    equity_never_falls: bool = Field(False, description="From each bar's close to the next.")
    ranges: dict[str, Bounds] = Field(
        default_factory=dict, description="By path, such as metrics.win_rate or trades.*.lots."
    )

    def broken(self, report: dict[str, Any], replay: Replay) -> Iterator[tuple[str, str]]:
        """The path and the fault, for each that does not hold."""
        for name, figure in _FIGURES.items():
            if (limit := getattr(self, name)) is not None:
                bounds = Bounds(min=limit) if name.startswith("min") else Bounds(max=limit)
                yield from _outside(f"metrics.{figure}", report["metrics"][figure], bounds)
        fields = dict(leaves(report)) if self.ranges or self.no_nan else {}
        for pattern, bounds in self.ranges.items():
            if not (paths := [path for path in fields if fnmatchcase(path, pattern)]):
                yield pattern, "is not in the report"
            for path in paths:
                yield from _outside(path, fields[path], bounds)
        if self.no_nan:
            for path, value in fields.items():
                if is_number(value) and not math.isfinite(value):
                    yield path, f"is {value}"
        if self.equity_never_falls and (fall := _deepest_fall(replay)) >= 0.005:
            yield "equity", f"falls by {fall:.2f} in one bar"


def _outside(path: str, value: Any, bounds: Bounds) -> Iterator[tuple[str, str]]:
    if not is_number(value):
        yield path, f"is {'undefined' if value is None else 'not a number'}; expected {bounds}"
    elif not bounds.low <= value <= bounds.high:
        yield path, f"is {value}; expected {bounds}"


def _deepest_fall(replay: Replay) -> float:
    last, deepest = replay.scenario.capital, 0.0
    for batch in replay.simulator.marks():
        deepest = max(deepest, -float(np.diff(batch.close, prepend=last).min()))
        last = batch.close[-1]
    return deepest
