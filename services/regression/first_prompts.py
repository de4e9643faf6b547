"""Reading a prompt of Cortiq 0.1.0, whose tests keep no other trace of the session they had."""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np

from cortiq.market.clock import WEEKDAYS
from cortiq.prompt.request import Request
from cortiq.prompt.view import View
from cortiq.session.session import Session
from resources import RESOURCES

_LIMITS = {
    "risk_per_trade_pct": r"per trade: (\S+)%",
    "max_open_positions": r"at once: (\d+)",
    "max_daily_trades": r"Trades a day: (\d+)",
    "max_daily_loss_pct": r"day at a loss of (\S+)%",
    "daily_profit_target_pct": r"day at a profit of (\S+)%",
    "max_losing_streak": r"after (\d+) losses",
    "max_weekly_loss_pct": r"week at a loss of (\S+)%",
    "weekly_profit_target_pct": r"week at a profit of (\S+)%",
}
_HOURS = r"Times are (\S+)\.(?: You trade from (\S+) to (\d\d:\d\d)(?: on ([\w, ]+))?\.)?"
_DATA_BEGINS = r"\n\n# (?:(?:Profile|Preparation|Sentiment): |\w+ candles\n)"


@cache
def first_reply_schema() -> str:
    return (RESOURCES / "reply-schema-0.1.0.json").read_text("utf-8").strip()


def changed_briefing(prompt: str, session: Session) -> str | None:
    """The first part of the session that is not as the recorded prompt's fixed part has it."""
    head, limits, rest = _split(prompt)
    prose = _prose(session)
    same = {
        "the symbol": head.startswith(f"You trade {session.symbol} by "),
        "the hours": _same_hours(head, session),
        "the limits": _same_limits(limits, session),
        "the playbooks or instructions": re.match(re.escape(prose) + _DATA_BEGINS, rest),
        "whether the account is shown": session.package.account == (" A lot is " in head),
    }
    return next((part for part in same if not same[part]), None)


def changed_data(prompt: str, digest: str, session: Session, view: View) -> str | None:
    """The same for the rest of a cycle's prompt, given that its fixed part is unchanged."""
    return next((part for part, same in _compared(prompt, digest, session, view) if not same), None)


def _split(prompt: str) -> tuple[str, str, str]:
    """What comes before the limits, the limits, and what follows them."""
    head, _, rest = prompt.partition("\n\n# Limits\n")
    limits, _, rest = rest.partition("\n\n")
    return head, limits, rest


def _compared(prompt: str, digest: str, session: Session, view: View) -> Iterator[tuple[str, bool]]:
    data = _split(prompt)[2].removeprefix(_prose(session))
    context = "".join(f"\n\n# {p.kind.capitalize()}: {p.name}\n{a.text}" for p, a in view.context)
    yield "the context", bool(re.match(rf"{re.escape(context)}\n\n# \w+ candles\n", data))
    sections = [text.split("\n") for text in data.removeprefix(context).split("\n\n# ")[1:]]
    rows = {title: lines for title, *lines in sections}
    yield "the timeframes or indicators", _same_tables(rows, session, view)
    package = session.package
    for title, shown, count in (
        ("Economic calendar", package.calendar, len(view.calendar)),
        ("Closed trades", package.trade_history, len(view.history)),
    ):
        # An empty list has one row, which says so.
        yield f"the {title.lower()}", len(rows.get(title, ())) == (max(count, 1) if shown else 0)
    plain = Request(prompt.removesuffix(data), data[2:], schema=first_reply_schema())
    charted = any(each.chart for each in package.timeframes)
    yield "the charts", charted == (plain.digest() != digest)


def _same_hours(head: str, session: Session) -> bool:
    found, hours = re.search(_HOURS, head), session.hours
    days = ", ".join(hours.days) if hours and len(hours.days) != len(WEEKDAYS) else None
    now = (session.local.name, hours and hours.start, hours and hours.end, days)
    ends_flat = "all positions are closed" in head
    return found is not None and found.groups() == now and ends_flat == session.ends_days_flat


def _same_limits(text: str, session: Session) -> bool:
    for field, pattern in _LIMITS.items():
        found, value = re.search(pattern, text), getattr(session.risk, field)
        if (found and found[1]) != (value and f"{value:g}"):
            return False
    switches = ("needs an sl" not in text, "No short selling" in text)
    return switches == (session.risk.allow_no_stop_loss, session.account.kind == "cash")


def _prose(session: Session) -> str:
    sections = [f"# Instructions\n{session.instructions}"] if session.instructions else []
    for playbook in session.playbooks:
        lines = [f"# Playbook: {playbook.name}"]
        if playbook.direction != "both":
            lines.append(f"Direction: {playbook.direction} only")
        for field in ("primary_timeframe", "entry_timeframe", *playbook.prose()):
            if text := getattr(playbook, field):
                lines.append(f"{field.replace('_', ' ').capitalize()}: {text}")
        sections.append("\n".join(lines))
    return "\n\n".join(sections)


def _same_tables(rows: dict[str, list[str]], session: Session, view: View) -> bool:
    """By the number of candles, and of each indicator's values."""
    then = {}
    for title, lines in rows.items():
        if re.fullmatch(r"[MHDW]\d+ candles", title):
            indicators = [line.partition(": ") for line in lines if ": " in line]
            candles = sum(len(line.split()) >= 5 for line in lines if ": " not in line)
            values = [(a, len(b.replace("unavailable", "").split())) for a, _, b in indicators]
            then[title.removesuffix(" candles")] = (candles, values)
    shown = {data.timeframe: data for data in session.package.timeframes}
    now = {}
    for frame in view.frames:
        data = shown[frame.timeframe]
        latest = [(line.label, line.values[-data.indicator_values :]) for line in frame.lines]
        values = [(label, int(np.isfinite(numbers).sum())) for label, numbers in latest]
        now[str(frame.timeframe)] = (min(len(frame.closed), data.candles), values)
    return then == now
