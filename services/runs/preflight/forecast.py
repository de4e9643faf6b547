"""Low, likely and high figures for a run."""

import math
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from cortiq.engine.days import trading_days
from cortiq.records import Record
from cortiq.session.provider import Provider
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from services.llm import prices
from services.llm.providers import baseline
from services.llm.providers.answer import Usage
from services.runs.days_ahead import why_not_parallel
from services.runs.preflight.cadence import account_beats, day_numbers, unfiltered_beats
from services.runs.preflight.dry_run import DryRun
from services.runs.preflight.needs import VerdictNeeds, verdict_needs
from services.runs.preflight.pace import chances_in, likely_cycles
from services.runs.preflight.pilot import FEWEST_DAYS, pilot_cycles
from services.runs.preflight.usage_stats import UsageStats, usage_stats
from services.runs.settings import RunSettings
from services.store.home import Home

# Low and high as multiples of likely: for input tokens, output tokens and seconds a call.
UNKNOWN_MODEL = ((0.7, 1.35), (0.05, 12), (0.1, 12))
KNOWN_MODEL = ((0.97, 1.05), (0.8, 1.25), (0.8, 1.3))
# The share of its input that an unknown model reads from its cache, at best.
BEST_CACHED_SHARE = 0.7
TOKENS_PER_CLOSED_TRADE = 32
# Cortiq's own work, on an ordinary machine.
SECONDS_PER_CYCLE, SECONDS_PER_CALL = 0.0005, 0.005


class Range(Record):
    """A low, a likely and a high figure, in the unit of the field that holds it."""

    low: int | float
    likely: int | float
    high: int | float

    @classmethod
    def of(cls, values: Iterable[float], digits: int | None = None) -> Self:
        low, likely, high = (round(value, digits) for value in values)
        return cls(low=min(low, likely), likely=likely, high=max(high, likely))

    def __add__(self, other: "Range") -> "Range":
        return Range(**{name: round(value + getattr(other, name), 6) for name, value in self})


class Reuse(Record):
    """Cycles whose reply is stored, and so costs nothing."""

    cycles: int
    share: float


class Parallel(Record):
    """Whether several days can be asked for at once and, if not, why."""

    applies: bool
    days_at_once: int
    reason: str | None


class Pilot(Record):
    """What a pilot of this run would take. `cost` is in USD, and None without a price."""

    cycles: Range
    cost: Range | None


class Forecast(Record):
    """Tokens, cost and seconds count only the replies that have to be bought."""

    cycles: Range | None = None
    input_tokens: Range | None = None
    output_tokens: Range | None = None
    tokens: Range | None = None
    cost: Range | None = None
    seconds: Range | None = None
    prompt_tokens: int | None = None
    reuse: Reuse | None = None
    parallel: Parallel | None = None
    # The earlier runs that the figures rest on.
    based_on: tuple[str, ...] = ()
    # The share of the window that the cycle cap likely allows.
    share_reached: float | None = None
    # Offered before a session's first run, where it is a small part of the period.
    pilot: Pilot | None = None
    verdict_needs: VerdictNeeds | None = None


def forecast(
    home: Home, settings: RunSettings, scenarios: Sequence[Scenario], written: Session
) -> Forecast:
    session, cap = settings.session, settings.max_cycles
    provider, free = session.provider, session.provider.kind == "baseline"
    known = UsageStats() if free else usage_stats(home, settings, written)
    inputs, outputs, waits = KNOWN_MODEL if known.runs else UNKNOWN_MODEL
    timeframe = session.package.smallest
    due = account_beats(scenarios, timeframe)
    days = [(each.bars.time, day) for each in scenarios for day in trading_days(each)]
    if not len(due):
        return Forecast()
    chances = chances_in(scenarios, due, timeframe)
    every_beat = [each.bars.time[unfiltered_beats(each, timeframe)] for each in scenarios]
    in_all = likely_cycles(known.pace, chances)
    if free and not baseline.sleeps_with(session.package):
        # It asks at every close, and the filter spares those at which it is flat.
        in_all[1] = math.sqrt(chances.beats * chances.held)
    if not known.runs:
        # The filter and the screen spare no call while a position is held, which may be always.
        in_all[2] = max(in_all[2], sum(map(len, every_beat)))
    rates = [count / len(due) for count in in_all]

    dry_run = DryRun(home, settings, scenarios)
    reached = due.first(math.ceil(cap / rates[1]))
    stored = dry_run.reusable(reached)
    if known.pace and 0 < stored.found < len(due):
        left = chances_in(scenarios, due.after(stored.found), timeframe)
        rates = [count / left.beats for count in likely_cycles(known.pace, left)]
    room = min(cap, sum(day.stop - day.first for _, day in days)) - stored.cycles
    unfound = len(due) - stored.found
    rest = [min(_whole(rate * unfound), room) for rate in rates]
    inferred = min(round(rates[1] * stored.inferred), rest[1])
    unknown = unfound - stored.inferred
    # Only the high figure doubts the replies that were inferred to be there.
    calls = [min(_whole(rate * unknown), rest[1] - inferred) for rate in rates[:2]] + [rest[2]]
    if free:
        calls = [0, 0, 0]
    cycles = [stored.cycles + count for count in rest]

    prompt = dry_run.prompt_tokens(reached, known.rationale)
    prompt += _history_tokens(session.package.trade_history, known.trades_per_cycle * cycles[1])
    read = _around(prompt * known.input_ratio, inputs)
    longest = max(provider.max_output_tokens, known.output_tokens if known.runs else 0)
    written_out = [min(each, longest) for each in _around(known.output_tokens, outputs)]
    cached = [known.cached_share if known.runs else BEST_CACHED_SHARE, *[known.cached_share] * 2]
    each_cost = [_cost(provider, *call) for call in zip(read, written_out, cached, strict=True)]
    priced = prices.price_of(provider) is not None

    trading = len(np.unique(day_numbers(scenarios[0], np.concatenate(every_beat))))
    # Unless a run has shown more or fewer, one trade on each day with a cycle.
    seen = known.pace.cycles if known.pace else 0
    trades = max(known.trades_per_cycle, 1 / seen) * in_all[1] if seen else chances.days
    cost_a_day = in_all[1] / trading * each_cost[1] if priced else None
    pilot = None
    if not (free or known.runs or settings.fresh or stored.cycles):
        with_cycles = len(np.unique(day_numbers(scenarios[0], due.time)))
        pilot = _pilot(in_all, with_cycles, each_cost if priced else None)

    days_played = len({day.opens for times, day in days if times[day.first] <= reached.time[-1]})
    parallel = _parallel(session, settings.concurrency, days_played)
    # Days go in waves, and the last wave may not be full.
    in_turn = math.ceil(days_played / parallel.days_at_once) / days_played
    # Symbols share a minute less often as their triggers drift apart, so half is assumed.
    together = min(max(len(reached) / len(np.unique(reached.time)) / 2, 1), settings.concurrency)
    in_turn = max(in_turn / together, 1 / settings.concurrency)
    seconds = [
        count * SECONDS_PER_CYCLE + bought * (wait + SECONDS_PER_CALL) * in_turn
        for count, bought, wait in zip(cycles, calls, _around(known.seconds, waits), strict=True)
    ]
    input_tokens, output_tokens = _totals(calls, read), _totals(calls, written_out)
    reused = stored.cycles + inferred
    return Forecast(
        cycles=Range.of(cycles),
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        tokens=input_tokens + output_tokens,
        cost=_totals(calls, each_cost, 6) if priced else None,
        seconds=Range.of(seconds, 1),
        prompt_tokens=round(read[1]),
        reuse=Reuse(cycles=reused, share=round(reused / max(cycles[1], 1), 3)),
        parallel=parallel,
        based_on=known.runs,
        pilot=pilot,
        verdict_needs=verdict_needs(trades / trading, cost_a_day, measured=bool(known.runs)),
        share_reached=round(len(reached) / len(due), 4),
    )


def _pilot(in_all: list[float], days: int, each_cost: list[float] | None) -> Pilot | None:
    """`in_all` cycles fall on so many `days`."""
    if days < 2 * FEWEST_DAYS:
        return None
    cycles = [round(min(pilot_cycles(count / days), count)) for count in in_all]
    return Pilot(cycles=Range.of(cycles), cost=_totals(cycles, each_cost, 6) if each_cost else None)


def _around(likely: float, factors: tuple[float, float]) -> list[float]:
    return [likely * factors[0], likely, likely * factors[1]]


def _whole(cycles: float) -> int:
    """Any time left to play takes a cycle."""
    return max(round(cycles), cycles > 0)


def _totals(calls: list[int], each: list[float], digits: int | None = None) -> Range:
    return Range.of((count * amount for count, amount in zip(calls, each, strict=True)), digits)


def _cost(provider: Provider, read: float, written: float, cached_share: float) -> float:
    usage = Usage(round(read), round(written), round(read * cached_share))
    return prices.cost(provider, usage) or 0.0


def _history_tokens(shown: int, trades: float) -> float:
    """The list of closed trades grows until it is full; this is its mean size over the run."""
    rows = trades / 2 if trades <= shown else shown - shown**2 / (2 * trades)
    return rows * TOKENS_PER_CLOSED_TRADE


def _parallel(session: Session, concurrency: int, days: int) -> Parallel:
    reason = why_not_parallel(session, concurrency)
    if not reason and days < 2:
        reason = "The run covers only one trading day."
    return Parallel(
        applies=not reason, days_at_once=1 if reason else min(concurrency, days), reason=reason
    )
