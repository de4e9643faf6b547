"""The part of a prompt that is the same in every cycle."""

from cortiq.market.clock import WEEKDAYS
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.market_text import candle_legend
from cortiq.session.playbook import Playbook
from cortiq.session.session import Session

_PROTOCOL = """\
# Your reply
Answer with one JSON object: rationale (a sentence or two), actions (empty to wait) and \
nextTrigger. Unused fields are null.
An action has type, entry, price, sl, tp, lots, fraction, ticket and expiresInMinutes:
- BUY, SELL: entry MARKET, or LIMIT or STOP with price and optionally expiresInMinutes. sl and \
tp are prices. Leave lots null to be sized by risk.
- CLOSE (part of it with fraction), MOVE_SL (sl), MOVE_TP (tp), CANCEL (a pending order): name \
the ticket.
Buys enter at the ask and exit at the bid, sells the reverse.
You are next consulted at the earliest of nextTrigger's afterMinutes, candleClose (a timeframe), \
priceAbove, priceBelow and onTradeEvent (true: after a fill, expiry, SL or TP), within 24 hours."""


def briefing(session: Session, spec: SymbolSpec) -> str:
    sections = [
        f"You trade {session.symbol} by the playbooks below, the first having priority. "
        "When none applies, wait.",
        _PROTOCOL,
        f"# Market\n{_market(session, spec)}\n{candle_legend(spec)}",
        f"# Limits\n{_limits(session, spec)}",
        f"# Instructions\n{session.instructions}" if session.instructions else "",
        *map(_playbook, session.playbooks),
    ]
    return "\n\n".join(filter(None, sections))


def _market(session: Session, spec: SymbolSpec) -> str:
    facts = [f"One point is {spec.text(1)}."]
    if spec.tick > 1:
        facts.append(f"Prices move in ticks of {spec.text(spec.tick)}.")
    facts.append(f"Times are {session.local.name}.")
    if hours := session.hours:
        days = "" if len(hours.days) == len(WEEKDAYS) else f" on {', '.join(hours.days)}"
        facts.append(f"You trade from {hours.start} to {hours.end}{days}.")
        if hours.close_at_end:
            facts.append(f"At {hours.end} all positions are closed and orders cancelled.")
    if session.package.account:
        facts.append(
            f"A lot is {spec.contract_size:.12g} units. Sizes run from {spec.volume_min:g} "
            f"to {spec.volume_max:g} lots in steps of {spec.volume_step:g}."
        )
    return " ".join(facts)


def _limits(session: Session, spec: SymbolSpec) -> str:
    risk = session.risk
    rules = (
        ("Risk per trade: {:g}% of the balance.", risk.risk_per_trade_pct),
        ("Positions and pending orders at once: {}.", risk.max_open_positions),
        ("Trades a day: {}.", risk.max_daily_trades),
        ("Every entry needs an sl.", not risk.allow_no_stop_loss),
        ("sl and tp must be at least {} points from the price.", spec.stops_level),
        ("No short selling.", session.account.kind == "cash"),
        ("Trading stops for the day at a loss of {:g}%.", risk.max_daily_loss_pct),
        ("Trading stops for the day at a profit of {:g}%.", risk.daily_profit_target_pct),
        ("Trading stops for the day after {} losses in a row.", risk.max_losing_streak),
        ("Trading stops for the week at a loss of {:g}%.", risk.max_weekly_loss_pct),
        ("Trading stops for the week at a profit of {:g}%.", risk.weekly_profit_target_pct),
    )
    return " ".join(rule.format(value) for rule, value in rules if value)


def _playbook(playbook: Playbook) -> str:
    parts = {
        "Direction": playbook.direction != "both" and f"{playbook.direction} only",
        "Primary timeframe": playbook.primary_timeframe,
        "Entry timeframe": playbook.entry_timeframe,
        **{name.capitalize(): text for name, text in playbook.prose().items()},
    }
    lines = [f"{name}: {text}" for name, text in parts.items() if text]
    return "\n".join([f"# Playbook: {playbook.name}", *lines])
