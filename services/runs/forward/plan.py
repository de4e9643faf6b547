"""Checks a forward test and freezes what it begins with. It starts and spends nothing."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cortiq.analysis.tracking import Expected, expected_of, pace_of
from cortiq.engine import preflight
from cortiq.errors import CortiqError, Notice, RefusedError, refusal
from cortiq.market.candles import Candles
from cortiq.market.clock import DAY, MINUTE, iso
from cortiq.market.conversion import for_account, is_cross
from cortiq.market.gaps import find_gaps
from cortiq.market.readings import MOST_WARM_UP_BARS
from cortiq.session.money import DEFAULT_CAPITAL
from cortiq.session.overrides import overridden
from cortiq.session.parameters import resolve
from cortiq.session.session import Session
from cortiq.wording import dollars, exact_dollars
from services.data.broker_account import with_broker_stop_out
from services.data.files.answers import Answers
from services.data.holdout import seals_before
from services.data.local_time import parse_time
from services.data.symbols import GENERATED, known_symbol
from services.data.terminal.connection import why_unavailable
from services.data.terminal.download import connect, download
from services.library.documents import find_session
from services.llm.budget import DEFAULT_MAX_TOKENS, check_cap, unpriced_under_cap
from services.llm.keys import key_for
from services.llm.prices import most_cost, with_user_price
from services.runs.analysis import analysed
from services.runs.checks_gate import gate_with_overrides
from services.runs.forward.clock import WallClock
from services.runs.forward.feeds import FileFeed
from services.runs.preflight import market
from services.runs.preflight.again import request_like
from services.runs.preflight.plan import Plan, SymbolPlan
from services.runs.preflight.request import RunRequest
from services.runs.records import list_runs
from services.runs.report import StoredRun
from services.runs.settings import Forward, RunSettings, load_scenario, load_settings
from services.runs.verdict.tries import version_of
from services.store.candle_files import by_month, read_months, write_month
from services.store.home import Home
from services.store.market import StoredSymbol, get_symbol

DEFAULT_MAX_DAILY_COST = 2.0
# A model with no price may take so much of its cap in tokens on one day.
DAILY_TOKEN_SHARE = DEFAULT_MAX_DAILY_COST / 10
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
    # With none, the candles come from the terminal.
    file: Path | None = None
    # The clock and the stamps of the file, or the terminal's clock.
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
    parameters = resolve(session.parameters, asked.parameters)
    _window(request.end, clock.now())
    symbol, answers, warnings = _with_feed(home, session, request, clock)
    # After the feed, as the terminal has just told of its account.
    session = with_broker_stop_out(home, session)
    start, until = _window(request.end, clock.now())
    spec, warm_up = for_account(symbol.spec, session.account.currency), session.package.warm_up_bars
    if is_cross(spec, session.account.currency) and not session.account.stated_rate(spec):
        pair = f"{spec.currency_profit}{session.account.currency}"
        message = f"account: profit is in {spec.currency_profit}, whose coming rates are unknown."
        raise refusal("no_exchange_rate", message, f"State one: `rates = {{ {pair} = … }}`.")
    months = symbol.months_for(start, until, warm_up)
    reachable = symbol.months_for(start, until, MOST_WARM_UP_BARS)
    settings = RunSettings(
        session=session,
        parameters=parameters,
        spec=spec,
        start=start,
        end=start,
        capital=round(asked.capital, 2),
        max_cycles=preflight.MOST_CYCLES,
        batch_size=asked.batch_size,
        concurrency=1,
        fresh=True,
        repeat=0,
        months=months,
        earlier_months=tuple(file for file in reachable if file not in months),
        warm_up_bars=warm_up,
        longer_history=dict(symbol.longer),
        fills_missing_spreads=session.costs.spread == "recorded",
        calendar=market.calendar(home, session, symbol, start, until),
        memory="no_memory" if session.provider.kind == "baseline" else "unseen",
        gate=checked.record(),
        overrides=dict(asked.overrides),
    )
    forward = Forward(
        until=until,
        file=str(request.file.resolve()) if request.file else None,
        timezone=answers.timezone,
        stamps=answers.stamps,
        max_daily_cost=_daily_cap(request),
        max_daily_tokens=round(request.max_tokens * DAILY_TOKEN_SHARE),
        expected=_expected(home, settings, request.backtest, warnings),
    )
    settings = settings.model_copy(update={"forward": forward})
    scenario = load_scenario(home, settings, session.symbol)
    times = scenario.bars.time
    if gaps := find_gaps(times[:-1], times.item(0), start):
        warnings += preflight.gap_warnings([max(gaps, key=lambda gap: gap.minutes)])
    warnings += [*preflight.session_warnings(session), *preflight.short_history(scenario)]
    if session.package.calendar or session.filter.news_minutes:
        message = "The test keeps the calendar as it is now, and gets no later events or figures."
        warnings.append(Notice("calendar_frozen", message, "Import the coming weeks first."))
    if seals_before(home, [session.symbol], start):
        message = "Its prompts and its chart show the last candles of the held-out period."
        warnings.append(Notice("holdout_shown", message, "Open the holdout first, if it matters."))
    symbols = {session.symbol: SymbolPlan(settings, scenario, [], None)}
    return Plan(
        asked,
        session=changed,
        written=written,
        settings=settings,
        symbols=symbols,
        warnings=warnings,
    )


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
        economy=False,
    )


def _daily_cap(request: ForwardRequest) -> float:
    return DEFAULT_MAX_DAILY_COST if request.max_daily_cost is None else request.max_daily_cost


def _faults(session: Session, request: ForwardRequest, asked: RunRequest) -> Iterator[Notice]:
    for name in ("max_cost", "max_daily_cost", "max_tokens"):
        check_cap(name, getattr(request, name))
    yield from preflight.session_faults(session)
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
    if len(session.all_symbols) > 1 or (session.data_package and session.references):
        message = "symbols: a forward test follows one symbol, and shows no other."
        yield Notice("forward_one_symbol", message, "Start a test for each symbol.")
    if session.context:
        message = "context: a forward test cannot write context as it goes."
        yield Notice("forward_context", message, "Test a copy of the session without any.")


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


def _with_feed(
    home: Home, session: Session, request: ForwardRequest, clock: WallClock
) -> tuple[StoredSymbol, Answers, list[Notice]]:
    """The symbol with its candles up to now, what is known of the feed, and the warnings."""
    name, warm_up = session.symbol, session.package.warm_up_bars
    if request.file:
        symbol = known_symbol(home, name) or get_symbol(home, name)
        if not request.file.is_file():
            message = f"file: there is no file {request.file}."
            raise refusal("unreadable_file", message, "Start the program that writes it first.")
        feed = FileFeed(home, name, symbol.spec, request.file, request.answers)
        bars = feed.closed_bars(0, clock.now())[-max(warm_up, MOST_WARM_UP_BARS) :]
        return _joined(home, symbol, bars, clock.now()), feed.answers, feed.warnings
    if why_unavailable():
        message = "There is no MetaTrader 5 terminal here to take candles from."
        raise refusal("no_terminal", message, "Name a file that another program appends them to.")
    now = int(clock.now())
    with connect(home) as terminal:
        zone = request.answers.zone_of(terminal.server)
        # Nights and weekends have no bars.
        first = now - min(2 * warm_up * MINUTE + 4 * DAY, 90 * DAY)
        fetched = download(home, terminal, name, first, now, zone)
    symbol = _joined(home, fetched.symbol, Candles.of(), now)
    return symbol, Answers(timezone=fetched.zone), fetched.warnings


def _joined(home: Home, symbol: StoredSymbol, bars: Candles, now: float) -> StoredSymbol:
    """With the feed's bars in place of the stored ones from their time on. The catalogue stays as
    it is. Nothing from this minute on is kept, as that is for the feed to give."""
    cut = bars.time.item(0) if len(bars) else int(now) // MINUTE * MINUTE
    if symbol.origin == GENERATED:
        symbol = replace(symbol, months=(), longer={})
    digits, months = symbol.spec.digits, [file for file in symbol.months if file.last < cut]
    split = [file for file in symbol.months if file.first < cut <= file.last]
    joined = Candles.join([read_months(home, split, digits).between(0, cut), bars])
    months += [write_month(home, month, candles, digits) for month, candles in by_month(joined)]
    if not months:
        message = f"There is no closed candle of {symbol.name} yet, so the model would see nothing."
        raise refusal("no_data", message, "Import its recent candles, or begin the file with them.")
    return replace(symbol, months=tuple(months))


def _expected(
    home: Home, settings: RunSettings, backtest: str | None, warnings: list[Notice]
) -> Expected | None:
    """A backtest that cannot predict is no reason not to test."""
    if backtest:
        named = load_settings(home, backtest)
        if version_of(named) != version_of(settings):
            message = f"Run {backtest} is of another version of the session, or of other values."
            warnings.append(Notice("other_version", message, "Its range may not apply."))
    reason = "No finished backtest has this session and these values."
    for run_id in [backtest] if backtest else _backtests_of(home, settings):
        try:
            stored = StoredRun(home, run_id)
            pace = pace_of(stored.results, stored.report(with_cycles=False).calls.used_cost)
            return expected_of(run_id, analysed(home, run_id).days, pace)
        except CortiqError as error:
            reason = f"Run {run_id}: {error.refusals[0].message if error.refusals else error}"
    warnings.append(Notice("no_backtest", f"There is no range to compare the test with. {reason}"))
    return None


def _backtests_of(home: Home, settings: RunSettings) -> Iterator[str]:
    for run in list_runs(home):
        if run.session == settings.session.name and run.status == "Completed" and not run.forward:
            with suppress(CortiqError):
                if version_of(load_settings(home, run.id)) == version_of(settings):
                    yield run.id
