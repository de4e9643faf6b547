"""What refuses a replay or warns of it, wherever its candles come from and whoever trades."""

from collections.abc import Iterator

import numpy as np

from cortiq.engine.days import trading_days
from cortiq.errors import Notice, refusal
from cortiq.market.clock import DAY, iso
from cortiq.market.conversion import is_cross
from cortiq.market.exchange_rates import no_rate
from cortiq.market.gaps import Gap
from cortiq.market.history import History
from cortiq.market.indicators import indicator
from cortiq.market.stream import Bars, pieces
from cortiq.session.mentions import missing_from_package
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session

MIN_CAPITAL, MAX_CAPITAL = 100, 10**12
DEFAULT_MAX_CYCLES, MOST_CYCLES = 10_000, 10**7
MAX_WINDOW_YEARS = 20
GAPS_LISTED = 20


def out_of_range(name: str, value: float, lowest: int, highest: int) -> Notice | None:
    if lowest <= value <= highest:
        return None
    code = "capital_too_low" if name == "capital" and value < lowest else "invalid_field"
    remedy = f"Give a number from {lowest:,} to {highest:,}."
    return Notice(code, f"{name}: {value:g} is out of range.", remedy)


def check_window(first: int, stop: int) -> None:
    if first >= stop:
        message = f"to: {iso(stop)} is not after from, {iso(first)}."
        raise refusal("dates_out_of_order", message, "Choose a later end or an earlier start.")
    if stop - first > MAX_WINDOW_YEARS * 366 * DAY:
        message = f"from, to: the period is longer than the limit of {MAX_WINDOW_YEARS} years."
        raise refusal("window_too_long", message, "Shorten it.")


def session_faults(session: Session) -> Iterator[Notice]:
    if not session.data_package:
        message = f"data_package: session {session.name!r} has none."
        yield Notice("no_data_package", message, "Add one with at least one timeframe.")
    shorts = [playbook.name for playbook in session.playbooks if playbook.direction != "long"]
    if session.account.kind == "cash" and shorts:
        yield Notice(
            "short_on_cash_account",
            f"playbooks: {shorts[0]!r} may sell short, which a cash account cannot.",
            'Set its direction to "long", or use a margin account.',
        )


def session_warnings(session: Session) -> Iterator[Notice]:
    if missing := missing_from_package(session):
        yield Notice("not_in_data_package", missing.message, "Add that to the data package.")


def check_covered(scenario: Scenario, span: tuple[int, int] | None) -> None:
    """`span` is the times of the first and the last candle that the symbol has."""
    window = f"from {iso(scenario.start)} to {iso(scenario.end)}"
    if len(scenario.bars) < 2 or not len(scenario.bars.between(scenario.start, scenario.end)):
        held = "It has none at all."
        if span:
            held = f"Its candles run from {iso(span[0])} to {iso(span[1])}."
        raise refusal(
            "period_not_covered",
            f"from, to: {scenario.session.symbol} has no candles {window}. {held}",
            "Choose another period, or import or download this one.",
        )
    if not trading_days(scenario):
        raise refusal(
            "period_not_covered",
            f"hours: no candle {window} is inside the session's hours and days.",
            "Change the period or the hours.",
        )


def too_few_candles(scenario: Scenario, gaps: list[Gap]) -> Iterator[Notice]:
    """A result would carry the name of a period that it mostly did not play."""
    bars = scenario.bars.between(scenario.start, scenario.end)
    if (missing := sum(gap.minutes for gap in gaps)) > len(bars):
        yield Notice(
            "period_not_covered",
            f"from, to: only {100 * len(bars) // (missing + len(bars))}% of the period's candles "
            f"are there, from {iso(bars.time.item(0))} to {iso(bars.time.item(-1))}. "
            "A run needs at least half.",
            "Shorten the period, or import or download the rest.",
        )


def check_convertible(scenario: Scenario) -> None:
    """Refuse a scenario that has a bar on which its profit cannot be converted."""
    spec, currency = scenario.spec, scenario.session.account.currency
    if not is_cross(spec, currency):
        return
    first = scenario.bars.index(scenario.start)
    lacking = scenario.bars.time[first:]
    if scenario.rates is not None:
        lacking = lacking[np.isnan(scenario.rates[first:])]
    if len(lacking):
        period = f" from {iso(int(lacking[0]))[:10]} to {iso(int(lacking[-1]))[:10]}"
        raise no_rate(spec, currency, period)


def missing_spreads(recorded: Bars, scenario: Scenario) -> Iterator[Notice]:
    """For a scenario whose bars are the `recorded` ones with their missing spreads filled."""
    window = scenario.start, scenario.end
    charged = scenario.bars.between(*window)
    pairs = zip(pieces(recorded.between(*window)), pieces(charged), strict=True)
    remedy = "Import candles with your broker's spreads, or set the symbol's typical spread."
    if filled := sum(int((a.spread != b.spread).sum()) for a, b in pairs):
        message = f"{filled:,} candles record no spread, so they are charged the typical one."
        yield Notice("no_recorded_spread", message, remedy)
    elif not any(piece.spread.any() for piece in pieces(charged)):
        message = "Neither the candles nor the symbol have a spread, so none is charged."
        yield Notice("no_recorded_spread", message, remedy)


def gap_warnings(gaps: list[Gap]) -> Iterator[Notice]:
    for gap in gaps[:GAPS_LISTED]:
        span = f"from {iso(gap.start)} to {iso(gap.end)}"
        yield Notice("data_gap", f"Candles are missing {span} ({gap.minutes:,} minutes).")
    if rest := gaps[GAPS_LISTED:]:
        minutes = sum(gap.minutes for gap in rest)
        yield Notice("data_gap", f"There are {len(rest)} more gaps, of {minutes:,} minutes in all.")


def short_history(scenario: Scenario) -> Iterator[Notice]:
    session = scenario.session
    first = scenario.bars.index(scenario.start)
    for shown in session.package.timeframes:
        bars = scenario.bars[max(first - shown.warm_up_bars, 0) : first + 1]
        history = History(bars, shown.timeframe, session.broker, longer=scenario.longer_history)
        needs = {text: indicator(text).candles_needed for text in shown.indicators}
        known = len(history.as_of(len(bars) - 1, max(needs.values(), default=0)).closed)
        if short := [f"{text} needs {need}" for text, need in needs.items() if need > known]:
            yield Notice(
                "short_history",
                f"{known} {shown.timeframe} candles precede the period, and {', '.join(short)}.",
                "It shows as unavailable at first. Start later, or import earlier candles. "
                "For H1 and above, H1 or D1 files will do.",
            )
