"""What a verdict rests on: the tests of a finished replay, and what is known of other tries."""

import math
from collections import Counter

from pydantic import Field

from cortiq.analysis.bets import bets_of
from cortiq.analysis.comovement import comovement
from cortiq.analysis.curve import equity_curve
from cortiq.analysis.inference import (
    DeflatedSharpe,
    Interval,
    Returns,
    deflate,
    detectable_win_rate,
    expectancy_interval,
    returns_of,
)
from cortiq.analysis.luck import Luck, luck_test
from cortiq.analysis.recall import Probe
from cortiq.analysis.rows import Time
from cortiq.analysis.what_if import BreakEven, WhatIf, WhatIfResult, as_played
from cortiq.engine.replay import Replay
from cortiq.market.calendar import events_as_of
from cortiq.market.clock import HOUR
from cortiq.market.gaps import find_gaps
from cortiq.records import Record

CALENDAR = "the calendar"
# So many cycles, evenly spaced, are looked at for what their prompts lacked.
_CYCLES_SAMPLED = 200


class Measured(Record):
    """The evidence that the replay alone gives. A field is None with too few trades or days."""

    # Partial closes are one position, and positions that moved together count for less.
    positions: int = 0
    independent_trades: int = 0
    luck: Luck | None = None
    expectancy: Interval | None = None
    returns: Returns | None = None
    # In points. The first what-if adds this much. Several symbols each have their own instead.
    usual_spread: int = 0
    usual_spreads: dict[str, int] = Field(default_factory=dict)
    what_if: tuple[WhatIfResult, ...] = ()
    break_even: BreakEven | None = None
    missing_minutes: int | None = None
    missing_pct: float | None = None
    # The percentage of prompts that lacked an indicator, such as "H1 EMA(200)", or the calendar.
    unavailable: dict[str, float] = Field(default_factory=dict)


class Tries(Record):
    """How often a symbol has been tried on overlapping periods, this run included."""

    # Sessions and parameter values that differ.
    versions: int = 1
    # With fresh replies and other periods counted too, as each is another throw of the dice.
    total: int = 1


class Whole(Record):
    """A longer period, overlapping a run's own, that the same session has played."""

    start: Time
    end: Time
    # In the account's currency.
    net_profit: float
    # The larger of its two. None where it cannot be tested, as when its run was deleted.
    p_value: float | None = None


class HeldOut(Record):
    """The held-out period that was opened for a run."""

    start: Time
    # By any run, earlier or later, this one included.
    openings: int
    # False where the run began before it, or also traded a symbol that has none.
    wholly: bool


class Evidence(Measured):
    """What was measured, with what follows from other runs. It changes as more are tried."""

    tries: Tries = Tries()
    whole: Whole | None = None
    held_out: HeldOut | None = None
    probe: Probe | None = None
    sharpe: DeflatedSharpe | None = None
    # In percent, at even stakes: the least that this many trades would find four times in five.
    detectable_win_rate: float | None = None
    # Why nothing was measured, if so.
    lacking: str | None = None


def measure(replay: Replay) -> Measured:
    """For a finished replay."""
    bets, missing, played = bets_of(replay), 0, 0
    for symbol in replay.symbols:
        scenario = as_played(replay, symbol)
        bars, start, end = scenario.bars, scenario.start, scenario.end
        missing += sum(gap.minutes for gap in find_gaps(bars.time, start, end))
        played += bars.index(end) - bars.index(start)
    data = Measured(
        missing_minutes=missing,
        missing_pct=round(100 * missing / max(missing + played, 1), 2),
        unavailable=_unavailable(replay),
    )
    if not bets:
        return data
    what_if, luck = WhatIf(replay), luck_test(replay, bets)
    shared, spreads = comovement(replay, bets), what_if.usual_spreads
    return data.model_copy(
        update={
            "positions": len(bets),
            "independent_trades": max(round(len(bets) / shared), 1),
            "luck": luck,
            "expectancy": expectancy_interval(bets, luck.margin, shared),
            "returns": returns_of(equity_curve(replay), replay.scenario.capital),
            "usual_spread": sum(spreads.values()) if len(spreads) == 1 else 0,
            "usual_spreads": spreads if len(spreads) > 1 else {},
            "what_if": tuple(map(what_if.result, what_if.usual_changes())),
            "break_even": what_if.break_even(),
        }
    )


def evidence_of(
    measured: Measured, tries: Tries | None = None, whole: Whole | None = None
) -> Evidence:
    """Without `tries`, the run is taken to be the only one."""
    tries = tries or Tries()
    return Evidence(
        **dict(measured),
        tries=tries,
        whole=whole,
        sharpe=deflate(measured.returns, tries.total) if measured.returns else None,
        detectable_win_rate=detectable_win_rate(measured.independent_trades, tries.total),
    )


def _unavailable(replay: Replay) -> dict[str, float]:
    package = replay.scenario.session.package
    sampled = replay.cycles[:: len(replay.cycles) // _CYCLES_SAMPLED + 1]
    lacking: Counter[str] = Counter()
    if any(shown.indicators for shown in package.timeframes):
        lacking.update(
            f"{frame.timeframe} {line.label}"
            for cycle in sampled
            for frame in replay.symbols[cycle.symbol].frames_at(cycle.time)
            for line in frame.lines
            if not len(line.values) or math.isnan(line.values[-1])
        )
    if calendar := package.calendar:
        span = calendar.hours_back * HOUR, calendar.hours_ahead * HOUR
        shown_events = (
            events_as_of(replay.symbols[cycle.symbol].scenario.calendar, cycle.time, *span)
            for cycle in sampled
        )
        lacking.update(CALENDAR for events in shown_events if events and events[0].is_gap)
    return {name: round(100 * count / len(sampled), 1) for name, count in lacking.items()}
