"""Sealing a symbol's latest candles, and counting how often they have been opened."""

import json
import math
from typing import Any, NamedTuple

from cortiq.analysis.evidence import HeldOut
from cortiq.errors import refusal
from cortiq.market.clock import DAY, MINUTE, iso
from cortiq.wording import counted
from services.data.local_time import format_time, parse_time
from services.runs.report import Report
from services.runs.verdict.tries import version_in
from services.store import holdouts
from services.store.home import Home, Transaction
from services.store.market import StoredSymbol, get_symbol, list_symbols
from services.store.runs import get_part_value, put_part

USUAL_SHARE = 0.3
_PART = "opened holdouts"


class Holdout(NamedTuple):
    """A symbol's candles from `start` on, in seconds in UTC. `share_pct` is of its period."""

    symbol: str
    start: int
    share_pct: float
    # Runs from before the seal count too, so that sealing anew makes nothing unseen again.
    openings: int

    def __str__(self) -> str:
        seen = (
            f"They count as opened {counted(self.openings, 'time')}"
            if self.openings
            else "No run has seen them"
        )
        since = format_time(self.start)
        return f"{self.symbol} from {since} on, the latest {self.share_pct:.0f}%. {seen}."

    def facts(self) -> dict[str, Any]:
        return self._asdict() | {"start": iso(self.start)}


def find_holdout(home: Home, name: str) -> Holdout | None:
    start = holdouts.sealed_from(home, name)
    return None if start is None else _holdout(home, get_symbol(home, name), start)


def list_holdouts(home: Home) -> list[Holdout]:
    return [*filter(None, (find_holdout(home, symbol.name) for symbol in list_symbols(home)))]


def propose_holdout(home: Home, name: str, start: str | None = None) -> Holdout:
    """What sealing from `start` would hold out. By default, the latest 30% in whole days."""
    symbol = get_symbol(home, name)
    first, end = _span(symbol)
    usual = format_time(max(end - USUAL_SHARE * (end - first), first + DAY))[:10]
    time = parse_time(start or usual, "from")
    if not first < time < end:
        held = f"{format_time(first)} to {format_time(end)}" if symbol.months else "no time"
        message = f"from: it must lie within the candles of {symbol.name}, which cover {held}."
        raise refusal("holdout_outside", message, "Leave some to work on, and some to hold out.")
    return _holdout(home, symbol, time)


def seal_holdout(home: Home, name: str, start: str | None = None) -> Holdout:
    proposed = propose_holdout(home, name, start)
    sealed = holdouts.sealed_from(home, proposed.symbol)
    if sealed is not None and sealed < proposed.start:
        message = f"{proposed.symbol} is already held out from {format_time(sealed)} on."
        raise refusal("already_sealed", message, "To hold out less, lift that seal first.")
    holdouts.put_seal(home, proposed.symbol, proposed.start)
    return proposed


def lift_holdout(home: Home, name: str) -> None:
    if holdouts.sealed_from(home, name) is None:
        raise refusal("not_sealed", f"Nothing of {name} is held out.")
    holdouts.drop_seal(home, name.strip())


def record_opening(db: Transaction, run_id: str, starts: dict[str, int]) -> None:
    if starts:
        put_part(db, run_id, _PART, json.dumps(starts))


def opened_by(home: Home, run_id: str) -> dict[str, int]:
    """By symbol: where each held-out period began that was opened for the run."""
    with home.read() as db:
        return get_part_value(db, run_id, _PART) or {}


def held_out(home: Home, report: Report) -> HeldOut | None:
    if not (starts := opened_by(home, report.id)):
        return None
    return HeldOut(
        start=max(starts.values()),
        openings=max(_openings(home, symbol, start) for symbol, start in starts.items()),
        wholly=all(starts.get(name, math.inf) <= report.start for name in report.symbols),
    )


def _span(symbol: StoredSymbol) -> tuple[int, int]:
    return (symbol.months[0].first, symbol.months[-1].last + MINUTE) if symbol.months else (0, 0)


def _holdout(home: Home, symbol: StoredSymbol, start: int) -> Holdout:
    first, end = _span(symbol)
    share = min(max((end - start) / max(end - first, 1), 0), 1)
    return Holdout(symbol.name, start, round(100 * share, 1), _openings(home, symbol.name, start))


def _openings(home: Home, symbol: str, start: int) -> int:
    """The same run again shows nothing new. Context is a part of its session's opening."""
    visits = holdouts.visits_after(home, symbol, start)
    runs = {(version_in(each.content), each.replies, each.start, each.end) for each in visits}
    written = {name for name, end in holdouts.context_written(home, symbol).items() if end > start}
    return len(runs) + len(written - {each.session for each in visits})
