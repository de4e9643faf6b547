"""A grid of other exits, in words that are the same on every face."""

from itertools import groupby
from typing import NamedTuple

from cortiq.analysis.exits import Exit, ExitGrid, ExitResult
from cortiq.analysis.inference import LEVEL, best_of
from cortiq.analysis.verdict import chance
from cortiq.wording import counted
from services.facade.analysis import TriedExits

USUAL_GRIDS = {
    "Stop and target": ExitGrid(stop=(0.5, 1, 2), target=(1, 2, 3)),
    "Break-even": ExitGrid(break_even=(0.5, 1, 1.5)),
    "Trail": ExitGrid(trail=(0.5, 1, 2)),
    "Time": ExitGrid(minutes=(15, 60, 240)),
}
NOTE = (
    "Every position keeps its fill and gets this exit in place of the model's management. Another "
    "stop changes the size, so that the same money is at risk. No model is asked, though it might "
    "have entered otherwise. Each exit that you look at counts as a try in the verdict, once."
)
_PARTS = {
    "stop": "stop {:g}×",
    "target": "target {:g} R",
    "break_even": "break-even at {:g} R",
    "trail": "trail {:g} R",
    "minutes": "out after {:,} min",
}


class Grid(NamedTuple):
    """Results in rows, each under its label. The grid's last axis gives the columns."""

    columns: list[str]
    rows: list[tuple[str, list[ExitResult]]]


def describe(exit: Exit) -> str:
    return ", ".join(_PARTS[name].format(value) for name, value in exit if value)


def grid_of(tried: TriedExits) -> Grid:
    *_, (across, values) = tried.grid.axes.items()

    def label(result: ExitResult) -> str:
        return _titled(describe(result.exit.model_copy(update={across: None}))) or "Net profit"

    return Grid(
        [_titled(_PARTS[across].format(value)) for value in values],
        [(name, [*results]) for name, results in groupby(tried.results, label)],
    )


def is_better(result: ExitResult, tried: TriedExits) -> bool:
    """By more than the best of all tries would be by luck."""
    return best_of(result.p_value, tried.tries) <= LEVEL


def sentence(tried: TriedExits) -> str:
    recorded = f"the recorded {tried.net_profit:+z,.2f} {tried.currency}"
    clear = [result for result in tried.results if is_better(result, tried)]
    best = max(clear or tried.results, key=lambda result: result.net_profit)
    if best.gain <= 0:
        return f"None of these exits beats {recorded}."
    makes = f"{_titled(describe(best.exit))} makes {best.net_profit:+z,.2f} against {recorded}"
    among = f"one of {tried.tries:,} tries (p {_p(best_of(best.p_value, tried.tries))})"
    if not clear:
        return f"{makes}, but as {among} that may be luck."
    advice = "Confirm it on another period." if best.net_profit > 0 else "It still makes no profit."
    return f"{makes}. That is more than luck, also as {among}. {advice}"


def left_out(tried: TriedExits) -> str:
    if count := max(result.unchanged for result in tried.results):
        return f"Left as recorded, for want of a stop to measure R from: {counted(count, 'trade')}."
    return ""


def _titled(text: str) -> str:
    return text[:1].upper() + text[1:]


def _p(p_value: float) -> str:
    return shown if (shown := chance(p_value)).startswith("<") else f"= {shown}"
