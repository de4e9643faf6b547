"""One backtest, from a user's arguments to its result."""

from collections.abc import Mapping
from functools import partial
from typing import Any
from warnings import warn

import pandas as pd

from cortiq.api.inputs import MarketData, Moment, SymbolData, read_session, read_time
from cortiq.api.prompt import TraderFunction, ask
from cortiq.api.result import BacktestResult, result_of
from cortiq.api.scenarios import absent_inputs, reference_of, required_context, scenario_of
from cortiq.engine import preflight, several_symbols
from cortiq.engine.replay import Replay
from cortiq.engine.trader import MAX_UNREADABLE, FunctionTrader
from cortiq.errors import Notice, RefusedError
from cortiq.market.clock import MINUTE, iso
from cortiq.market.symbol import SymbolSpec
from cortiq.session.money import DEFAULT_CAPITAL
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session


def backtest(
    candles: pd.DataFrame | Mapping[str, pd.DataFrame],
    session: Session | Mapping[str, Any],
    trader: TraderFunction,
    spec: SymbolSpec | Mapping[str, Any] | None = None,
    start: Moment | None = None,
    end: Moment | None = None,
    capital: float = DEFAULT_CAPITAL,
    *,
    parameters: Mapping[str, Any] | None = None,
    max_cycles: int = preflight.DEFAULT_MAX_CYCLES,
) -> BacktestResult:
    """Replay a session on M1 candles, with `trader` in the place of its model. Nothing is stored.

    Args:
        candles: Bid prices in `open`, `high`, `low` and `close`, and optionally `volume` and
            `spread` (in points), indexed by zone-aware open times. Or such frames by symbol,
            for a session with several symbols or with references.
        session: As in a session's TOML file. Its provider is not used, and may be left out.
        trader: Takes the prompt, a string, and returns the reply as a mapping or as JSON text.
        spec: As in a spec's TOML file, or specs by symbol. Default: the symbol's preset.
        start: Default: the first candle. With no offset, it is in the zone of the index.
        end: Default: the last candle's close. A bare date is included.
        capital: In the account's currency.
        parameters: Values for the session's parameters.
        max_cycles: The backtest ends there, with a warning.

    Raises:
        RefusedError: Before the trader is first called, saying what is wrong with the input.
    """
    session = read_session(session).with_parameters(parameters or {})
    _check_request(session, capital, max_cycles)
    market = MarketData(candles, spec, session.all_symbols)
    symbols = {name: market.read(name) for name in session.all_symbols}
    zone = next(iter(symbols.values())).zone
    first = min(each.candles.time.item(0) for each in symbols.values())
    last = max(each.candles.time.item(-1) for each in symbols.values())
    window = (
        first if start is None else read_time(start, "start", zone),
        last + MINUTE if end is None else read_time(end, "end", zone),
    )
    preflight.check_window(*window)
    several_symbols.check_size(session, *window)
    scenarios, warnings = _scenarios(session, symbols, market, window, round(float(capital), 2))

    asked = FunctionTrader(scenarios, partial(ask, trader))
    replay = Replay(scenarios, max_cycles)
    replay.run(asked, until=lambda: asked.unreadable_in_a_row >= MAX_UNREADABLE)
    if unreadable := not replay.finished:
        message = f"Stopped, as {MAX_UNREADABLE} replies in a row were unreadable."
        warn(f"{message} {replay.cycles[-1].decision.error}", stacklevel=2)
        replay.finish()
    elif replay.stop_reason == "max_cycles":
        message = f"Stopped at {iso(replay.time)}, after {max_cycles:,} cycles. Raise max_cycles."
        warn(message, stacklevel=2)
    return result_of(replay, warnings, unreadable)


def _scenarios(
    session: Session,
    symbols: Mapping[str, SymbolData],
    market: MarketData,
    window: tuple[int, int],
    capital: float,
) -> tuple[list[Scenario], list[Notice]]:
    """With their warnings."""
    warnings = [*absent_inputs(session), *several_symbols.screen_warnings(session)]
    references = []
    for name, shown in session.references.items():
        reference, notices = reference_of(shown, market.read(name), window)
        references.append(reference)
        warnings += notices
    scenarios, own_warnings = [], {}
    for name, symbol in symbols.items():
        try:
            scenario, own_warnings[name] = scenario_of(
                session.on(name), symbol, market, window, capital
            )
        except RefusedError as error:
            faults = {each: error.refusals if each == name else () for each in symbols}
            raise RefusedError(*several_symbols.of_all_symbols(faults)) from None
        scenarios.append(scenario.showing(references))
    if refusals := [*several_symbols.screen_faults(scenarios)]:
        raise RefusedError(*refusals)
    return scenarios, warnings + several_symbols.of_all_symbols(own_warnings)


def _check_request(session: Session, capital: float, max_cycles: int) -> None:
    faults = [
        preflight.out_of_range("capital", capital, preflight.MIN_CAPITAL, preflight.MAX_CAPITAL),
        preflight.out_of_range("max_cycles", max_cycles, 1, preflight.MOST_CYCLES),
        *preflight.session_faults(session),
        *several_symbols.ranking_faults(session),
        *required_context(session),
    ]
    if any(faults):
        raise RefusedError(*filter(None, faults))
