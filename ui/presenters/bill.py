"""Where a run's money went, in words."""

from cortiq.analysis.bill import Bill, BillLine
from cortiq.wording import counted, dollars
from ui.presenters.estimates import count

TITLE = "Where the money went"
_NAMES = {
    "trading_starts": "Trading started",
    "after_minutes": "Its timer",
    "candle_closed": "A candle closed",
    "price_above": "Price alert above",
    "price_below": "Price alert below",
    "condition": "Its condition held",
    "filter": "The filter held",
    "trade_event": "A trade event",
    "longest_wait": "24 hours passed",
    "idle": "Waited",
    "acting": "Acted",
    "error": "Errors",
}


def bill_groups(bill: Bill) -> dict[str, dict[str, str]]:
    """Labels and values, by group. Empty for a run that used no tokens."""
    cost = sum(line.cost or 0 for line in bill.by_token_kind)
    tokens = sum(line.tokens for line in bill.by_token_kind)

    def label(line: BillLine) -> str:
        name = _NAMES.get(line.name, line.name.capitalize())
        return f"{name} ({count(line.tokens if line.cycles is None else line.cycles)})"

    def value(line: BillLine) -> str:
        if cost:
            return f"{dollars(line.cost)}, {(line.cost or 0) / cost:.0%}"
        return f"{line.tokens / tokens:.0%} of tokens"

    groups = {
        "Cycles by why it woke": bill.by_wake_reason,
        "Cycles by what it did": bill.by_activity,
        "Tokens": bill.by_token_kind,
    }
    if not tokens:
        return {}
    return {title: {label(line): value(line) for line in lines} for title, lines in groups.items()}


def month_note(bill: Bill) -> str:
    if not bill.month:
        return ""
    cycles = counted(sum(line.cycles or 0 for line in bill.by_activity), "cycle")
    return f"A month of this session would cost about {dollars(bill.month)}, going by {cycles}."
