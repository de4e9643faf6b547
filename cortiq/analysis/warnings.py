"""What a user should know of how a replay went."""

from collections import Counter

from cortiq.engine.forward import ForwardReplay, Missed
from cortiq.engine.replay import Replay
from cortiq.errors import Notice
from cortiq.market.clock import iso

MISSED_LISTED = 20


def warnings_of(replay: Replay) -> list[Notice]:
    portfolio = replay.portfolio
    warnings = [
        Notice("risk_halt", f"Trading was halted from {iso(start)} to {iso(end)}: {reason}.")
        for start, end, reason in portfolio.limits.halts
    ]
    warnings += [
        Notice("order_rejected", f"Ticket {e.ticket} triggered at {iso(e.time)}. {e.note}")
        for e in portfolio.events
        if e.kind == "rejected"
    ]
    if isinstance(replay, ForwardReplay):
        warnings += _missed(replay.missed, len(replay.symbols) > 1)
    cycles = replay.cycles
    ignored = Counter(note for cycle in cycles for note in cycle.ignored)
    warnings += [Notice("trigger_ignored", f"{note} Cycles: {n}.") for note, n in ignored.items()]
    counted = {
        "ambiguous_fills": (
            replay.simulator.ambiguous_fills,
            "Fills whose order within their minute cannot be known, booked against the trade",
        ),
        "dropped_actions": (
            sum(bool(result.dropped) for cycle in cycles for result in cycle.results),
            "Actions that the model asked for but were not carried out (their cycles say why)",
        ),
        "unreadable_replies": (
            sum(bool(cycle.decision.error) for cycle in cycles),
            "Cycles without a usable reply, even after a retry",
        ),
        "unknown_fields": (
            sum(bool(cycle.decision.ignored_fields) for cycle in cycles),
            "Replies with unknown fields, which were ignored",
        ),
        "stop_out": (
            sum(trade.reason == "STOP_OUT" for trade in portfolio.trades),
            "Positions that were closed for lack of margin",
        ),
    }
    return warnings + [Notice(code, f"{text}: {n}.") for code, (n, text) in counted.items() if n]


def _missed(missed: list[Missed], several: bool) -> list[Notice]:
    texts = [
        (f"{symbol}: " if several else "")
        + f"The cycle that was due at {iso(due)} was missed."
        + (f" The next was at {iso(next_cycle)}." if next_cycle else "")
        for symbol, due, next_cycle in missed[-MISSED_LISTED:]
    ]
    if earlier := len(missed) - len(texts):
        texts.insert(0, f"Cycles that were missed before these: {earlier:,}.")
    return [Notice("missed_cycle", text) for text in texts]
