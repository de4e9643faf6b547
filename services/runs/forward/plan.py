"""Checks a forward test and freezes what it begins with. It starts and spends nothing."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cortiq.engine import preflight, several_symbols
from cortiq.errors import Notice, RefusedError, refusal
from cortiq.market.clock import DAY, MINUTE, iso
from cortiq.market.gaps import find_gaps
from cortiq.session.money import DEFAULT_CAPITAL
from cortiq.session.overrides import overridden
from cortiq.session.parameters import Value, resolve
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from cortiq.wording import dollars, exact_dollars
from services.context import coverage
from services.data.broker_account import with_broker_stop_out
from services.data.files.answers import Answers
from services.data.holdout import seals_before
from services.data.local_time import parse_time
from services.library.documents import find_session
from services.llm.budget import DEFAULT_MAX_TOKENS, Budget, check_cap, cost_cap, unpriced_under_cap
from services.llm.keys import key_for
from services.llm.prices import most_cost, price_of, with_user_price
from services.runs.checks_gate import gate_with_overrides
from services.runs.forward.clock import WallClock
from services.runs.forward.daily_cap import daily_tokens
from services.runs.forward.expectation import expectation
from services.runs.forward.sources import Source, converting_pair, open_sources
from services.runs.preflight.again import request_like
from services.runs.preflight.plan import Plan, SymbolPlan, settings_alone
from services.runs.preflight.request import RunRequest
from services.runs.settings import (
    Conversion,
    Forward,
    FrozenSymbol,
    RunSettings,
    load_scenarios,
)
from services.store.home import Home

DEFAULT_MAX_DAILY_COST = 2.0
# Each minute, the journals of all are booked again.
MOST_SYMBOLS = 30
LONGEST = 365 * DAY
# With less than this left of a minute, the test begins with the next.
_SECONDS_TO_START = 20

FORWARD_WARNINGS = {
    "Real token cost": "Each cycle is a call to your model, for as long as the test runs.",
    "Paper trading": "No order is sent. Fills come from one-minute candles, not from ticks.",
    "Latency": "A decision acts at the first bar that opens after its reply has arrived.",
    "Missed cycles": "While Cortiq is not running, stops and orders work, but no model is asked.",
}


@dataclass(frozen=True)
class ForwardRequest:
    """A forward test as the user asks for it, unchecked. Caps are in USD."""

    # A stored session's name, a TOML file, or the session itself. With none, the backtest's.
    session: str | Session = ""
    # What it is compared with. By default, the latest backtest of the same session and values.
    backtest: str | None = None
    # One for each symbol, which is in its name. With none, the candles come from the terminal.
    files: Sequence[Path] = ()
    # The clock and the stamps of the files, or the terminal's clock.
    answers: Answers = field(default_factory=Answers)
    # UTC seconds, or ISO 8601 as the user typed it. By default, a year from now.
    end: int | str | None = None
    capital: float | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    # Fields of the session that are changed for this test alone, by dotted path.
    overrides: Mapping[str, Any] = field(default_factory=dict)
    max_cost: float | None = None
    max_daily_cost: float | None = None
    max_tokens: int = DEFAULT_MAX_TOKENS


def plan_forward(home: Home, request: ForwardRequest, clock: WallClock | None = None) -> Plan:
    """A plan that `Backtests.start` takes, or a refusal."""
    clock, asked = clock or WallClock(), _as_run_request(home, request)
    given = asked.session
    written = given if isinstance(given, Session) else find_session(home, given)
    changed = overridden(written, asked.overrides)
    session = changed.replace(provider=with_user_price(home, changed.provider))
    checked = gate_with_overrides(home, written, changed, asked.variant_of)
    if refusals := [*_faults(session, request, asked), *checked.refusals]:
        raise RefusedError(*refusals)
    key_for(session.provider)
    # The writers of its context spend from the same caps.
    budget = Budget(cost_cap(request.max_cost) if price_of(session.provider) else None)
    for writer in filter(None, (package.provider for package in session.context)):
        key_for(writer)
        budget.admit(with_user_price(home, writer))
    parameters = resolve(session.parameters, asked.parameters)
    _window(request.end, clock.now())
    sources = open_sources(home, session, request.files, request.answers, clock.now())
    # After the sources, as the terminal has just told of its account.
    session = with_broker_stop_out(home, session)
    start, until = _window(request.end, clock.now())
    settings = _settings(home, asked, session, parameters, sources, (start, until))
    warnings = [warning for source in sources.values() for warning in source.warnings]
    warm_up = max(each.package.warm_up_bars for each in (session, *session.references.values()))
    forward = Forward(
        until=until,
        followed={name: source.followed(start, warm_up) for name, source in sources.items()},
        max_daily_cost=_daily_cap(request),
        max_daily_tokens=daily_tokens(request.max_tokens),
        expected=expectation(home, settings, request.backtest, warnings),
    )
    settings = settings.model_copy(update={"forward": forward, "gate": checked.record()})
    scenarios = dict(zip(session.all_symbols, load_scenarios(home, settings), strict=True))
    warnings += _warnings(home, session, scenarios)
    return Plan(
        asked,
        session=changed,
        written=written,
        settings=settings,
        symbols={n: SymbolPlan(settings.on(n), each, [], None) for n, each in scenarios.items()},
        warnings=warnings,
    )


def _settings(
    home: Home,
    asked: RunRequest,
    session: Session,
    parameters: dict[str, Value],
    sources: Mapping[str, Source],
    window: tuple[int, int],
) -> RunSettings:
    """A backtest's, but for a window that is still empty, and for rates that are still to come."""
    alone = {}
    for name in session.all_symbols:
        symbol, conversion = sources[name].symbol, None
        if pair := converting_pair(session, symbol.spec):
            spec = sources[pair].symbol.spec
            inverted = spec.currency_base == session.account.currency
            conversion = Conversion(symbol=pair, digits=spec.digits, inverted=inverted, months=())
        own = settings_alone(home, asked, session, parameters, symbol, window)
        alone[name] = own.model_copy(update={"conversion": conversion, "reference_rates": None})
    shown = {name: sources[name].symbol for name in session.references}
    changes = {
        "end": window[0],
        "references": {
            name: FrozenSymbol(spec=symbol.spec, months=(), longer_history=dict(symbol.longer))
            for name, symbol in shown.items()
        },
        "memory": "no_memory" if session.provider.kind == "baseline" else "unseen",
    }
    return alone[session.all_symbols[0]].with_symbols(alone).model_copy(update=changes)


def _warnings(home: Home, session: Session, scenarios: Mapping[str, Scenario]) -> Iterator[Notice]:
    def of_history(scenario: Scenario) -> Iterator[Notice]:
        times = scenario.bars.time
        if gaps := find_gaps(times[:-1], times.item(0), scenario.start):
            yield from preflight.gap_warnings([max(gaps, key=lambda gap: gap.minutes)])
        yield from preflight.short_history(scenario)

    start = scenarios[session.all_symbols[0]].start
    yield from several_symbols.of_all_symbols({n: of_history(s) for n, s in scenarios.items()})
    yield from preflight.session_warnings(session)
    yield from several_symbols.screen_warnings(session)
    if session.package.calendar or session.filter.news_minutes:
        message = "The test has only the events that you import, before they come into its view."
        yield Notice("calendar_needed", message, "Import the coming week's each weekend.")
    if seals_before(home, [*session.all_symbols, *session.references], start):
        message = "Its prompts and its chart show the last candles of the held-out period."
        yield Notice("holdout_shown", message, "Open the holdout first, if it matters.")


def _as_run_request(home: Home, request: ForwardRequest) -> RunRequest:
    asked = RunRequest(request.session, "", "", DEFAULT_CAPITAL)
    if not request.session:
        if not request.backtest:
            raise refusal("invalid_field", "session: name one, or a backtest to go on from.")
        asked = request_like(home, request.backtest)
    return replace(
        asked,
        capital=asked.capital if request.capital is None else request.capital,
        parameters={**asked.parameters, **request.parameters},
        overrides={**asked.overrides, **request.overrides},
        max_cost=request.max_cost,
        max_tokens=request.max_tokens,
        max_cycles=preflight.MOST_CYCLES,
        fresh=True,
        repeat=0,
        economy=False,
        stop_early=False,
        pilot=False,
    )


def _daily_cap(request: ForwardRequest) -> float:
    return DEFAULT_MAX_DAILY_COST if request.max_daily_cost is None else request.max_daily_cost


def _faults(session: Session, request: ForwardRequest, asked: RunRequest) -> Iterator[Notice]:
    for name in ("max_cost", "max_daily_cost", "max_tokens"):
        check_cap(name, getattr(request, name))
    yield from preflight.session_faults(session)
    yield from (*coverage.unpinned(session), *several_symbols.ranking_faults(session))
    provider, capitals = session.provider, (preflight.MIN_CAPITAL, preflight.MAX_CAPITAL)
    if fault := preflight.out_of_range("capital", asked.capital, *capitals):
        yield fault
    for cap in (request.max_cost, request.max_daily_cost):
        if fault := unpriced_under_cap(provider, cap):
            yield fault
    if (most := most_cost(provider, 0, provider.max_output_tokens) or 0) > _daily_cap(request):
        yield Notice(
            "max_daily_cost",
            f"max_daily_cost: {exact_dollars(_daily_cap(request))} does not cover one call, "
            f"whose reply alone may cost {dollars(most)}.",
            "Raise it, or lower the provider's max_output_tokens.",
        )
    if len(shown := {*session.all_symbols, *session.references}) > MOST_SYMBOLS:
        message = (
            f"symbols: there are {len(shown)}, and a forward test follows {MOST_SYMBOLS} at most."
        )
        yield Notice("too_many_symbols", message, "Test fewer.")


def _window(end: int | str | None, now: float) -> tuple[int, int]:
    start = int(now + _SECONDS_TO_START) // MINUTE * MINUTE
    if end is None:
        return start, start + LONGEST
    until = parse_time(end, "to", end=True) if isinstance(end, str) else end
    if until <= max(start, now):
        message = f"to: {iso(until)} has come already."
        raise refusal("dates_out_of_order", message, "A forward test ends in the future.")
    if until > start + LONGEST:
        raise refusal("window_too_long", "to: a forward test lasts a year at most.", "Shorten it.")
    return start, math.ceil(until / MINUTE) * MINUTE
