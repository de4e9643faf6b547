"""What could happen next, in words that are the same on every face."""

from cortiq.analysis.outlook import LONGEST_HORIZON, ChallengeOdds, Outlook, Range
from cortiq.wording import counted
from services.facade.analysis import Prospects
from ui.presenters.amounts import number

_CASES = ("Days like these", "With no edge")


def sentence(found: Prospects) -> str:
    ahead = found.outlook
    return (
        f"Over {counted(ahead.horizon, 'more trading day')} like these, expect a drawdown of about "
        f"{ahead.max_drawdown_pct.median:.1f}%. Be ready for {ahead.max_drawdown_pct.high:.1f}% "
        f"and {ahead.losing_trades.high:.0f} losing trades in a row, which only 1 future "
        "in 20 exceeds."
    )


def note(found: Prospects) -> str:
    return (
        f"{found.outlook.futures:,} futures are drawn from the run's {found.outlook.days:,} days, "
        "each day whole and with its low. Ranges hold 9 futures in 10. No edge means the same "
        "swings with an average day of zero: unless the verdict passes, expect no better than "
        "that. No future has a worse day than the run had, but a real one can."
    )


def range_table(found: Prospects) -> list[tuple[str, ...]]:
    """The headings, and a row for each figure."""
    return _side_by_side(
        "Median (range)", _ranges(found.outlook), _ranges(found.outlook_without_edge)
    )


def challenge_sentence(found: Prospects) -> str:
    if not (found.challenge and found.odds and found.odds_without_edge):
        return ""
    if not found.challenge.profit_target_pct:
        own, level = (100 - each.undecided for each in (found.odds, found.odds_without_edge))
        return (
            f"A loss limit is reached within {LONGEST_HORIZON:,} trading days in {_share(own)} of "
            f"futures, and in {_share(level)} with no edge."
        )
    return (
        f"The challenge is passed in {_share(found.odds.passed)} of futures, and in "
        f"{_share(found.odds_without_edge.passed)} with no edge."
    )


def challenge_table(found: Prospects) -> list[tuple[str, ...]]:
    if not (found.odds and found.odds_without_edge):
        return []
    return _side_by_side("Challenge", _odds(found.odds), _odds(found.odds_without_edge))


def _side_by_side(title: str, own: dict[str, str], level: dict[str, str]) -> list[tuple[str, ...]]:
    return [(title, *_CASES), *((name, text, level[name]) for name, text in own.items())]


def _ranges(ahead: Outlook) -> dict[str, str]:
    def span(values: Range, form: str, unit: str = "") -> str:
        return f"{values.median:{form}}{unit} ({values.low:{form}} to {values.high:{form}})"

    return {
        "Return": span(ahead.return_pct[-1], "+z,.1f", "%"),
        "Max drawdown": span(ahead.max_drawdown_pct, ".1f", "%"),
        "Losing trades in a row": span(ahead.losing_trades, ",.0f"),
        "Losing days in a row": span(ahead.losing_days, ",.0f"),
        "Ends at a loss": _share(ahead.losing_pct),
    }


def _odds(odds: ChallengeOdds) -> dict[str, str]:
    return {
        "Passed": _share(odds.passed),
        "Failed on the daily loss": _share(odds.daily_loss),
        "Failed on the total loss": _share(odds.total_loss),
        f"Open after {LONGEST_HORIZON:,} days": _share(odds.undecided),
        "Median days to pass": number(odds.days_to_pass, ","),
    }


def _share(percent: float) -> str:
    """Drawing from a few days cannot show that anything is certain."""
    return "under 1%" if percent < 1 else "over 99%" if percent > 99 else f"{percent:.0f}%"
