"""A forward test in words: what it will do, what it has just done, and how it compares."""

from collections.abc import Iterator

from cortiq.analysis.rows import Results
from cortiq.analysis.tracking import Pace, Tracking
from cortiq.wording import dollars, exact_dollars
from services.facade.backtests import Plan
from services.facade.jobs import WORKING
from services.facade.results import StoredRun
from services.facade.runs import Run
from services.facade.spending import cap_in_words
from services.facade.storage import Home
from services.facade.times import format_time
from ui.presenters.amounts import UNDEFINED

TITLE = "Is it behaving as the backtest said?"
_VERBS = {"placed": "placed", "filled": "opened", "closed": "closed"}


class ForwardNews:
    """What forward tests have done since each was last looked at: their trades, trouble with their
    feed, and days outside their backtest's range. Trades before the first look are left out."""

    def __init__(self, home: Home) -> None:
        self._home = home
        # By id: the run, how many events it had, and the last day on which it was outside.
        self._seen: dict[str, tuple[Run, int, int]] = {}

    def since_last_look(self, run: Run) -> list[str]:
        before, events, day = self._seen.get(run.id) or (None, 0, 0)
        if not run.forward or (run == before) or not (before or run.status in WORKING):
            return []
        stored = StoredRun(self._home, run.id)
        tracking, lines = stored.tracking(), trade_news(stored.results, events) if before else []
        if tracking and tracking.place != "inside" and len(tracking.return_pct) > day:
            day = len(tracking.return_pct)
            lines.append(tracking.message)
        if run.message and run.status in WORKING and run.message != (before and before.message):
            lines.append(run.message)
        self._seen[run.id] = run, len(stored.results.events), day
        return lines


def plan_lines(planned: Plan) -> Iterator[str]:
    settings, _ = planned.ready()
    session, forward = settings.session, settings.forward
    assert forward
    files = ", ".join(each.file for each in forward.followed.values() if each.file)
    yield (
        f"“{session.name}” on {session.symbols_label}, by {session.provider.label}, until "
        f"{format_time(forward.until)}. Candles come from {files or 'MetaTrader 5'}."
    )
    cap = cap_in_words(session.provider, planned.request.max_cost)
    if session.provider.kind != "baseline":
        in_dollars = cap.startswith("$")
        daily = (
            exact_dollars(forward.max_daily_cost) if in_dollars else f"{forward.max_daily_tokens:,}"
        )
        whole = cap if in_dollars else f"{planned.request.max_tokens:,} tokens"
        yield f"It takes at most {whole} in all, and {daily} a day."
    if expected := forward.expected:
        pace = expected.pace
        cost = f" and {dollars(pace.cost)}" if pace.cost else ""
        yield f"Backtest {expected.backtest} took {pace.cycles:g} cycles{cost} a trading day."


def trade_news(results: Results, seen: int) -> list[str]:
    """A line for each order and trade after the first `seen` events."""
    closes_seen = sum(event.kind == "closed" for event in results.events[:seen])
    trades, lines = iter(results.trades[closes_seen:]), []
    for event in results.events[seen:]:
        if verb := _VERBS.get(event.kind):
            trade = next(trades, None) if event.kind == "closed" else None
            result = f" ({trade.exit_reason}): {trade.net:+z,.2f}" if trade else ""
            what = f"{event.side} {event.symbol} {verb} at {event.price}{result}"
            lines.append(f"{format_time(event.time)} {what}")
    return lines


def pace_table(tracking: Tracking) -> list[tuple[str, ...]]:
    """The first line is the headings."""
    names = ("Trades a day", "Cycles a day", "Model cost a day", "Mean R")
    rows = zip(names, _figures(tracking.actual), _figures(tracking.expected), strict=True)
    return [("", "Forward", "Backtest"), *rows]


def range_note(tracking: Tracking) -> str:
    return (
        f"The range comes from the days of run {tracking.backtest}. A test that behaves like them "
        "is outside it on 1 day in 10. A day that is under way counts as a whole one."
    )


def _figures(pace: Pace) -> tuple[str, ...]:
    r = UNDEFINED if pace.r is None else f"{pace.r:+z.2f}"
    return f"{pace.trades:,.1f}", f"{pace.cycles:,.1f}", dollars(pace.cost), r
