"""An estimate in words, the same on every face."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from cortiq.wording import counted, dollars
from ui.presenters.amounts import duration

if TYPE_CHECKING:
    from cortiq.session.money import Costs
    from services.facade.backtests import Estimate, Forecast, Pilot, SymbolCoverage, VerdictNeeds
    from services.facade.economy import EconomyOffer, Terms

SYMBOLS_LISTED = 30
_MEMORY = {
    "after_cutoff": "The period is after the model's training cut-off.",
    "masked": "The model could remember the period, so dates and prices are masked.",
    "exposed": "The model could remember the period, and can tell which it is.",
}
_SPREADS = {"typical": "typical spread", "recorded": "recorded spread", "none": "no spread"}


def count(amount: float) -> str:
    return f"{amount / 1e6:,.1f} M" if amount >= 1e6 else f"{amount:,.0f}"


def figures(forecast: "Forecast") -> list[tuple[str, str, str, str]]:
    """Rows of a label, and low, likely and high."""
    shown: dict[str, tuple[str, Callable[[float], str]]] = {
        "Cycles": ("cycles", count),
        "Tokens": ("tokens", count),
        "Cost": ("cost", dollars),
        "Duration": ("seconds", duration),
    }
    rows = []
    for label, (name, text) in shown.items() if forecast.cycles else ():
        found = getattr(forecast, name)
        low, likely, high = (text(value) for _, value in found) if found else ["unknown"] * 3
        rows.append((label, low, likely, high))
    return rows


def facts(estimate: "Estimate") -> dict[str, str]:
    """What the figures rest on and what the run will use, by topic."""
    e, lines = estimate, {}
    several = e.coverage.symbols if len(e.symbols) > 1 else {}
    if several and e.days is not None:
        lines["Candles"] = _candles_of_several(several, e.days)
    elif (candles := e.coverage.candles) and e.warm_up and e.days is not None:
        gaps = f"{counted(len(candles.gaps), 'gap')}, {min(candles.share, 0.999):.1%} there"
        lines["Candles"] = (
            f"{counted(e.days, 'trading day')}, {e.bars:,} bars, "
            f"{gaps if candles.gaps else 'no gaps'}."
            + " More earlier candles would steady the first indicator values."
            * (e.warm_up.available < e.warm_up.wanted)
        )
    if e.cost_profile:
        swaps = {each.swap for each in several.values()}
        swap = "each symbol's swap" if len(swaps) > 1 else e.swap
        lines["Trading costs"] = _costs(e.cost_profile, swap or "swap")
    conversions = dict.fromkeys(each.conversion for each in e.coverage.symbols.values())
    if any(conversions):
        lines["Conversion"] = " ".join(filter(None, conversions))
    if e.tokens and e.reuse and (e.tokens.high or e.reuse.cycles):
        lines["Basis"] = f"Real prompts of about {e.prompt_tokens:,} tokens, and " + (
            f"{counted(len(e.based_on), 'earlier run')} of this session."
            if e.based_on
            else "any model from one that sleeps to one that thinks at every close."
        )
        if e.economy:
            choice = "Chosen. " if e.economy.chosen else "Not chosen. "
            lines["Economy"] = (choice if e.economy.applies else "") + economy(e.economy)
        if e.pilot:
            lines["Pilot"] = _pilot(e.pilot)
        lines["Reuse"] = (
            f"{counted(e.reuse.cycles, 'cycle')} ({e.reuse.share:.0%}) can reuse replies, free."
            if e.reuse.cycles
            else "No stored reply applies."
        )
        if parallel := e.parallel:
            lines["Parallel days"] = (
                f"No. {parallel.reason}" if parallel.reason else f"{parallel.days_at_once} at once."
            )
    if e.verdict_needs:
        lines["A verdict"] = _needs(e.verdict_needs)
    if e.memory in _MEMORY:
        lines["Memory"] = _MEMORY[e.memory]
    if e.gate and e.gate["open"] and e.gate["state"] != "no_suite":
        lines["Checks"] = e.gate["message"]
    return lines


def economy(offer: "EconomyOffer") -> str:
    if not (offer.in_batches and offer.batches):
        return f"It does not apply. {offer.reason}"
    batches = f"{offer.batches.likely:,} {'batch' if offer.batches.likely == 1 else 'batches'}"
    return (
        f"In {batches}: {_terms(offer.in_batches)}. At full price: {_terms(offer.full_price)}. "
        "A batch usually takes under an hour, and at most a day."
    )


def _terms(terms: "Terms") -> str:
    price = f"{dollars(terms.cost.likely)} and " if terms.cost else ""
    return f"about {price}{duration(terms.seconds.likely)}"


def _pilot(pilot: "Pilot") -> str:
    size = f"{pilot.cycles.low:,} to {pilot.cycles.high:,} cycles"
    if cost := pilot.cost:
        size = f"about {dollars(cost.likely)} ({dollars(cost.low)} to {dollars(cost.high)})"
    return f"Its first active days narrow the range, for {size}. The run reuses them, free."


def _needs(needs: "VerdictNeeds") -> str:
    least, modest = (
        f"{need.trades:,} trades: about {counted(need.days, 'trading day')}"
        + (f" and {dollars(need.cost)}" if need.cost else "")
        for need in (needs.any_verdict, needs.modest_edge)
    )
    basis = "As it has traded so far" if needs.measured else "If it trades once on each active day"
    return f"{basis}, any verdict takes {least}. Finding a modest edge takes {modest}."


def _candles_of_several(symbols: "Mapping[str, SymbolCoverage]", days: int) -> str:
    """A line for each, the least covered first."""
    shares = {name: each.candles.share if each.candles else 0 for name, each in symbols.items()}
    lines = [f"{counted(days, 'trading day')}, {len(symbols)} symbols."]
    for name in sorted(symbols, key=shares.__getitem__)[:SYMBOLS_LISTED]:
        each = symbols[name]
        gaps = len(each.candles.gaps) if each.candles else 0
        lacking = f"{counted(gaps, 'gap')}, {min(shares[name], 0.999):.1%} there"
        short = ", short history" * (each.warm_up.available < each.warm_up.wanted)
        lines.append(f"{name}: {each.bars:,} bars, {lacking if gaps else 'no gaps'}{short}.")
    if (more := len(symbols) - SYMBOLS_LISTED) > 0:
        lines.append(f"And {more} more, which lack no more than these.")
    return "\n".join(lines)


def _costs(costs: "Costs", swap: str) -> str:
    amounts = {
        "{:g} points of extra spread": costs.extra_spread_points,
        "{:g} points of slippage": costs.slippage_points,
        "{:g} per lot and side": costs.commission_per_lot,
        "{:g} per share": costs.commission_per_share,
        "{:g} basis points": costs.commission_bps,
        "at least {:g} an order": costs.commission_min,
        "at most {:g}% of its value": costs.commission_max_pct,
    }
    parts = [_SPREADS[costs.spread], swap if costs.swap else "no swap"]
    parts += [text.format(amount) for text, amount in amounts.items() if amount]
    return f"{costs.profile.replace('-', ' ').capitalize()}: {', '.join(parts)}."
