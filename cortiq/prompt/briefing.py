"""The part of a prompt that is the same in every cycle."""

from cortiq.market.clock import BROKER_CLOCK, WEEKDAYS
from cortiq.market.instruments import INSTRUMENTS
from cortiq.market.presets import find_preset
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.level_text import level_legend
from cortiq.prompt.market_text import candle_legend
from cortiq.prompt.masking import Mask
from cortiq.prompt.protocol import protocol
from cortiq.session.challenge import Challenge
from cortiq.session.playbook import Playbook
from cortiq.session.session import Session


def briefing(session: Session, spec: SymbolSpec, mask_offset: int = 0) -> str:
    several = len(session.playbooks) > 1
    sections = [
        f"You trade {session.symbol} by the playbooks below, the first having priority. "
        "When none applies, wait."
        if several
        else f"You trade {session.symbol} by the playbook below. When it does not apply, wait.",
        protocol(session),
        f"# Market\n{_market(session, spec)}\n"
        + " ".join([candle_legend(spec), *level_legend(session)]),
        f"# Limits\n{_limits(session, spec)}{_filter(session, Mask(spec, mask_offset))}",
        _challenge(session.challenge) if session.challenge else "",
        f"# Instructions\n{session.instructions}" if session.instructions else "",
        *map(_playbook, session.playbooks),
    ]
    return "\n\n".join(filter(None, sections))


def pip_points(symbol: str, spec: SymbolSpec) -> int | None:
    """What traders call a pip, where there is a custom: 0.0001 or 0.01 for currencies, silver and
    oil, 0.1 for gold, and 1 for an index or a large coin."""
    preset = find_preset(symbol)
    if spec.currency_base == "XAU" or (preset and preset.name == "XAUUSD"):
        return max(spec.scale // 10, 1)
    known = preset and INSTRUMENTS.get(preset.name)
    if known and known.market in ("index", "crypto"):
        return spec.scale
    if (preset or spec.contract_size >= 1000) and spec.digits >= 2:
        return spec.scale // (100 if spec.digits < 4 else 10_000)
    return None


def _market(session: Session, spec: SymbolSpec) -> str:
    pip = pip_points(session.symbol, spec)
    facts = [f"One point is {spec.text(1)}."]
    if pip:
        facts.append(f"One pip is {spec.price(pip):g}.")
    if spec.tick > 1:
        facts.append(f"Prices move in ticks of {spec.text(spec.tick)}.")
    facts += _commission(session, spec)
    facts.append(f"Times are {session.local.name}.")
    if hours := session.hours:
        days = "" if len(hours.days) == len(WEEKDAYS) else f" on {', '.join(hours.days)}"
        facts.append(f"You trade from {hours.start} to {hours.end}{days}.")
        if hours.close_at_end:
            facts.append(f"At {hours.end} all positions are closed and orders cancelled.")
    broker = session.broker_clock
    midnight = "17:00 New York" if broker == BROKER_CLOCK else f"00:00 {broker}"
    facts.append(f"Daily candles, levels and limits start at {midnight} time.")
    if session.package.account:
        facts.append(
            f"A lot is {spec.contract_size:.12g} units. Sizes run from {spec.volume_min:g} "
            f"to {spec.volume_max:g} lots in steps of {spec.volume_step:g}."
        )
    return " ".join(facts)


def _commission(session: Session, spec: SymbolSpec) -> list[str]:
    costs, currency = session.costs, session.account.currency
    rates = {
        f"{{:g}} {currency} a lot": costs.commission_per_lot,
        f"{{:g}} {currency} a share": costs.commission_per_share,
        "{:g} basis points": costs.commission_bps,
    }
    bounds = {
        f"at least {{:g}} {currency}": costs.commission_min,
        "at most {:g}% of the value": costs.commission_max_pct,
    }
    charged = " plus ".join(text.format(value) for text, value in rates.items() if value)
    parts = [charged, *(text.format(value) for text, value in bounds.items() if value)]
    if not (charged or costs.commission_min):
        return ["There is no commission."]
    per_lot_only = parts == [f"{costs.commission_per_lot:g} {currency} a lot"]
    # Where profit is converted, a point's worth moves with the price.
    converted = {spec.currency_profit, spec.tick_value_currency or currency} != {currency}
    in_points = ""
    if per_lot_only and not converted:
        points = 2 * costs.commission_per_lot * spec.tick / spec.tick_value
        in_points = f" ({round(points, 1):g} points a trade)"
    return [f"Commission each way is {', '.join(filter(None, parts))}{in_points}."]


def _filter(session: Session, mask: Mask) -> str:
    if not (conditions := session.filter_conditions):
        return ""
    rows = "".join(f"\n- {mask.condition(condition)}" for condition in conditions)
    return f"\nWhile you are flat, a filter delays each waking until one of these holds:{rows}"


def _limits(session: Session, spec: SymbolSpec) -> str:
    risk, widest = session.risk, session.filter.max_spread_points
    rules = (
        ("Risk per trade: {:g}% of the balance.", risk.risk_per_trade_pct),
        ("Positions and pending orders at once: {}.", risk.max_open_positions),
        ("Trades a day: {}.", risk.max_daily_trades),
        ("Every entry needs an sl.", not risk.allow_no_stop_loss),
        ("sl and tp must be at least {} points from the price.", spec.stops_level),
        ("No entries within {} minutes of high-impact news.", session.filter.news_minutes),
        ("No entries at a spread over {} points.", None if widest is None else str(widest)),
        ("No short selling.", session.account.kind == "cash"),
        ("Trading stops for the day at a loss of {:g}%.", risk.max_daily_loss_pct),
        ("Trading stops for the day at a profit of {:g}%.", risk.daily_profit_target_pct),
        ("Trading stops for the day after {} losses in a row.", risk.max_losing_streak),
        ("Trading stops for the week at a loss of {:g}%.", risk.max_weekly_loss_pct),
        ("Trading stops for the week at a profit of {:g}%.", risk.weekly_profit_target_pct),
    )
    return " ".join(rule.format(value) for rule, value in rules if value)


def _challenge(rules: Challenge) -> str:
    top = "highest equity" if rules.trailing else "start"
    parts = (
        ("Profit target: {:g}%.", rules.profit_target_pct),
        ("It fails at a loss of {:g}% in a day.", rules.max_daily_loss_pct),
        (f"It fails at {{:g}}% below the {top}.", rules.max_total_loss_pct),
        ("Days with a trade needed: {}.", rules.min_trading_days),
    )
    stated = " ".join(rule.format(value) for rule, value in parts if value)
    return f"# Challenge\nIn percent of the starting capital, open trades included. {stated}"


def _playbook(playbook: Playbook) -> str:
    parts = {
        "Direction": playbook.direction != "both" and f"{playbook.direction} only",
        "Primary timeframe": playbook.primary_timeframe,
        "Entry timeframe": playbook.entry_timeframe,
        **{name.capitalize(): text for name, text in playbook.prose().items()},
    }
    lines = [f"{name}: {text}" for name, text in parts.items() if text]
    return "\n".join([f"# Playbook: {playbook.name}", *lines])
