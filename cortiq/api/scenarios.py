"""A symbol's scenario from a user's candles, under the rules that a stored run starts by."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from cortiq.analysis.contamination import unmaskable
from cortiq.api.inputs import MarketData, SymbolData
from cortiq.engine import preflight, several_symbols
from cortiq.errors import Notice, RefusedError
from cortiq.market.conversion import conversion_rates, for_account
from cortiq.market.exchange_rates import reference_rates
from cortiq.market.gaps import find_gaps
from cortiq.market.presets import find_preset
from cortiq.market.splits import find_splits
from cortiq.market.spreads import with_missing_spreads_filled
from cortiq.market.stream import Bars
from cortiq.prompt.masking import Mask
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session


def scenario_of(
    session: Session,
    symbol: SymbolData,
    market: MarketData,
    window: tuple[int, int],
    capital: float,
) -> tuple[Scenario, list[Notice]]:
    """With its warnings."""
    spec, candles, account = symbol.spec, symbol.candles, session.account
    recorded = candles.between(*window, session.package.warm_up_bars)
    fills_spreads = session.costs.spread == "recorded"
    bars: Bars = with_missing_spreads_filled(recorded, spec) if fills_spreads else recorded
    scenario = Scenario(session, for_account(spec, account.currency), bars, *window, capital)
    preflight.check_covered(scenario, (candles.time.item(0), candles.time.item(-1)))
    first_open = candles.open.item(candles.index(scenario.start))
    scenario = replace(
        scenario,
        rates=conversion_rates(
            bars.time,
            market.converting_pair(spec, account.currency),
            reference_rates(spec, account.currency, *window),
            account.stated_rate(spec),
        ),
        # Nothing is known of what a function remembers, so `auto` masks too.
        mask_offset=0 if session.blind == "off" else Mask.for_price(spec, first_open).offset,
        earlier_bars=partial(candles.last_before, bars.time.item(0)),
    )
    preflight.check_convertible(scenario)
    gaps = find_gaps(candles.time, *window)
    splits_inside, splits_before = _splits(scenario)
    if faults := [
        *preflight.too_few_candles(scenario, gaps),
        *splits_inside,
        *unmaskable(scenario),
    ]:
        raise RefusedError(*faults)
    return scenario, [
        *preflight.session_warnings(session),
        *splits_before,
        *preflight.gap_warnings(gaps),
        *preflight.short_history(scenario),
        *(preflight.missing_spreads(recorded, scenario) if fills_spreads else ()),
    ]


def reference_of(
    session: Session, symbol: SymbolData, window: tuple[int, int]
) -> tuple[Scenario, list[Notice]]:
    """Under its mask, and with its warnings."""
    bars = symbol.candles.between(*window, session.package.warm_up_bars)
    shown = Scenario(session, symbol.spec, bars, *window)
    warnings = several_symbols.check_reference(shown)
    mask = Mask.for_price(symbol.spec, bars.open.item(bars.index(shown.start)))
    return replace(shown, mask_offset=mask.offset), warnings


def required_context(session: Session) -> Iterator[Notice]:
    for playbook in session.playbooks:
        if "required" in playbook.context.values():
            yield Notice(
                "missing_context",
                f"context: {playbook.name!r} requires a layer, and artifacts need a data folder.",
                "Mark it optional, and let your function add what it knows to the prompt.",
            )


def absent_inputs(session: Session) -> Iterator[Notice]:
    """What the session names, and only the app can supply."""
    if session.context:
        yield Notice("optional_context_missing", "There are no artifacts, so context is left out.")
    if session.package.calendar or session.filter.news_minutes:
        message = "There is no calendar, so no news is shown or kept clear of."
        yield Notice("calendar_missing", message)


def _splits(scenario: Scenario) -> tuple[list[Notice], list[Notice]]:
    """Those that a position could be held through, and those before the window."""
    name, bars, text = scenario.session.symbol, scenario.bars, scenario.spec.text
    first = bars.time[bars.index(scenario.start)]
    inside, before = list[Notice](), list[Notice]()
    for split in find_splits(bars, across_holes=not find_preset(name)):
        message = (
            f"{name} jumps from {text(split.before)} to {text(split.after)} on {split.date}, "
            "which looks like a split."
        )
        remedy = "Adjust the earlier candles, or test each side of it by itself."
        (inside if split.time > first else before).append(
            Notice("unresolved_split", message, remedy)
        )
    return inside, before
