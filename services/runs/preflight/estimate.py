"""The one preflight behind the page, the command line and MCP. It starts and spends nothing."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from cortiq.analysis.contamination import Memory
from cortiq.analysis.curve import broker_days
from cortiq.analysis.rows import Time
from cortiq.errors import Notice
from cortiq.market.symbol import SymbolSpec
from cortiq.records import Record
from cortiq.session.money import Costs
from cortiq.session.parameters import Value
from cortiq.session.scenario import Scenario
from cortiq.wording import exact_dollars
from services.context.coverage import Coverage, Schedule
from services.jobs.recovery import mark_interrupted
from services.llm import prices
from services.llm.budget import cost_cap
from services.runs.preflight import again, confirm
from services.runs.preflight.cost_words import rate_sources, swap_source
from services.runs.preflight.economy_offer import EconomyOffer, economy_offer
from services.runs.preflight.forecast import Forecast, Range, forecast
from services.runs.preflight.plan import Plan, SymbolPlan, plan
from services.runs.preflight.request import RunRequest
from services.store.home import Home
from services.store.jobs import slot_taken

__all__ = ["Estimate", "Range", "estimate", "preflight"]


class GapRow(Record):
    start: Time
    end: Time
    minutes: int


class CandleCoverage(Record):
    first: Time
    last: Time
    # Of the minutes in which the market was open.
    share: float
    gaps: list[GapRow]


class Covered(Record):
    candles: CandleCoverage | None = None
    context: Coverage | None = None


class WarmUp(Record):
    """M1 bars before the window."""

    wanted: int
    available: int


class SymbolCoverage(Covered):
    """What one symbol has for the period. `swap` and `conversion` are as in the estimate."""

    spec: SymbolSpec
    bars: int
    warm_up: WarmUp
    swap: str | None
    conversion: str | None


class AllCovered(Covered):
    """Each symbol's coverage and, beside them, that of the first."""

    symbols: dict[str, SymbolCoverage] = Field(default_factory=dict)


class Cap(Record):
    """One of the two applies: tokens where the model has no price."""

    cost: float | None
    tokens: int | None
    cycles: int


class Estimate(Forecast):
    """A part is null where a refusal left nothing to work it out from. Of several symbols,
    `spec`, `warm_up`, `swap` and `conversion` are the first one's: `coverage.symbols` has all."""

    session: str | None = None
    symbol: str | None = None
    symbols: tuple[str, ...] = ()
    spec: SymbolSpec | None = None
    model: str | None = None
    start: Time | None = None
    end: Time | None = None
    parameters: dict[str, Value] | None = None
    days: int | None = None
    bars: int | None = None
    warm_up: WarmUp | None = None
    coverage: AllCovered = AllCovered()
    cost_profile: Costs | None = None
    # In words: where the swap and, for a cross, the exchange rates come from.
    swap: str | None = None
    conversion: str | None = None
    memory: Memory | None = None
    gate: dict[str, Any] | None = None
    cap: Cap | None = None
    # Where it is chosen, `cost` and `seconds` are those in batches.
    economy: EconomyOffer | None = None
    # Why the run could not start this moment, though nothing is wrong with it.
    slot: Notice | None = None
    warnings: list[Notice]
    refusals: list[Notice]
    confirm: str | None = None


def estimate(home: Home, request: RunRequest, repeats: str | None = None) -> Estimate:
    """Where it `repeats` the run with that id, the first warning says what has changed since."""
    planned, found = preflight(home, request)
    if repeats and planned.settings:
        found.warnings[:0] = again.differences(home, repeats, planned.settings)
    return found


def preflight(home: Home, request: RunRequest) -> tuple[Plan, Estimate]:
    """The estimate, and the plan to start from, which records the estimate's warnings too."""
    planned = plan(home, request)
    found: dict[str, Any] = {"gate": planned.gate}
    if session := planned.session:
        found |= {
            "session": session.name,
            "symbol": session.symbols_label,
            "symbols": session.all_symbols,
            "model": session.provider.label,
            "cost_profile": session.costs,
        }
    if planned.window:
        found |= {"start": planned.window[0], "end": planned.window[1]}
    if session and (settings := planned.settings) and (scenarios := planned.scenarios):
        figures = forecast(home, settings, scenarios, session)
        priced = prices.price_of(settings.session.provider) is not None
        cap = Cap(
            cost=cost_cap(request.max_cost) if priced else None,
            tokens=None if priced else request.max_tokens,
            cycles=settings.max_cycles,
        )
        covered = {name: _covered(each) for name, each in planned.symbols.items()}
        first = covered[session.all_symbols[0]]
        days = {day for each in scenarios for day in _days_traded(each)}
        if offer := economy_offer(figures, settings, request, len(days)):
            figures = figures.model_copy(update=dict(offer.terms))
        if not request.pilot:
            planned.warnings += _beyond_caps(figures, cap)
        found |= dict(figures) | {
            "economy": offer,
            "spec": first.spec,
            "swap": first.swap,
            "conversion": first.conversion,
            "parameters": settings.parameters,
            "days": len(days),
            "bars": sum(each.bars for each in covered.values()),
            "warm_up": first.warm_up,
            "coverage": AllCovered(candles=first.candles, context=first.context, symbols=covered),
            "memory": settings.memory,
            "cap": cap,
            "confirm": None if planned.refusals else confirm.token(settings, scenarios, request),
        }
    mark_interrupted(home)
    with home.read() as db:
        slot = slot_taken(db)
    warnings = [*planned.warnings, *([slot] if slot else [])]
    return planned, Estimate(**found, slot=slot, warnings=warnings, refusals=planned.refusals)


def _days_traded(scenario: Scenario) -> list[int]:
    """When each begins. Without hours they are the broker's, whose Monday has Sunday evening."""
    session, bars, start, end = scenario.session, scenario.bars, scenario.start, scenario.end
    if session.hours:
        return [day.opens for day in Schedule(session, bars.time, start, end).open_days]
    days, _ = broker_days(bars.time[bars.index(start) : bars.index(end)], session.broker)
    return [*map(int, days)]


def _covered(planned: SymbolPlan) -> SymbolCoverage:
    settings, bars, gaps = planned.settings, planned.scenario.bars, planned.gaps
    session = settings.session
    window = bars.between(settings.start, settings.end).time
    return SymbolCoverage(
        candles=CandleCoverage(
            first=window.item(0),
            last=window.item(-1),
            share=round(len(window) / (len(window) + sum(gap.minutes for gap in gaps)), 4),
            gaps=[GapRow(start=gap.start, end=gap.end, minutes=gap.minutes) for gap in gaps],
        ),
        context=planned.coverage,
        spec=settings.spec,
        bars=len(window),
        warm_up=WarmUp(wanted=settings.warm_up_bars, available=bars.index(settings.start)),
        swap=swap_source(session.symbol, settings.spec) if session.costs.swap else None,
        conversion=rate_sources(settings),
    )


def _beyond_caps(figures: Forecast, cap: Cap) -> Iterator[Notice]:
    pauses = "The run will pause at the cap, and can be resumed with a higher one."
    if figures.cost and cap.cost is not None and cap.cost < figures.cost.likely:
        likely = f"${figures.cost.likely:,.2f}"
        message = f"The cap of {exact_dollars(cap.cost)} is below the likely cost, {likely}."
        yield Notice("cap_below_estimate", message, pauses)
    if figures.tokens and cap.tokens is not None and cap.tokens < figures.tokens.likely:
        message = f"The cap of {cap.tokens:,} tokens is below the likely {figures.tokens.likely:,}."
        yield Notice("cap_below_estimate", message, pauses)
    if figures.share_reached is not None and figures.share_reached < 1:
        yield Notice(
            "cycle_cap_below_estimate",
            f"The cap of {cap.cycles:,} cycles will likely end the run after "
            f"{figures.share_reached:.0%} of the period.",
            "Raise it to cover the whole period.",
        )
    elif figures.cycles and figures.cycles.high >= cap.cycles:
        message = (
            f"The cap of {cap.cycles:,} cycles may end the run early, if the model asks often."
        )
        yield Notice(
            "cycle_cap_below_estimate", message, "Raise it to be sure of the whole period."
        )
