"""Learning from a finished run: where its result came from, other exits, and what could follow.
None of it calls a model."""

from contextlib import suppress

from cortiq.analysis.days import Day, days_of
from cortiq.analysis.exits import Attribution, ExitGrid, ExitResult, OtherExits
from cortiq.analysis.outlook import (
    USUAL_HORIZON,
    ChallengeOdds,
    Outlook,
    challenge_odds,
    check_enough,
    outlook,
)
from cortiq.errors import refusal
from cortiq.records import Record
from cortiq.session.challenge import Challenge
from services.runs.records import get_run
from services.runs.settings import load_settings
from services.runs.verdict.evidence import booked_again
from services.runs.verdict.tries import other_tries, record_exits
from services.store.home import Home, StoreError
from services.store.runs import Run, get_part, put_part, run_in

_PART = "analysis"


class Analysed(Record):
    """What takes booking a run again to know. It is stored when it is first asked for."""

    attribution: Attribution
    days: list[Day]


class TriedExits(Record):
    """A grid of other exits beside the recorded `net_profit`, in the account's `currency`."""

    net_profit: float
    currency: str
    grid: ExitGrid
    results: list[ExitResult]
    # On the run's period, with these counted.
    tries: int


class Prospects(Record):
    """A run's outlook and its odds in a challenge: with days like its own, and with no edge."""

    outlook: Outlook
    outlook_without_edge: Outlook
    challenge: Challenge | None = None
    odds: ChallengeOdds | None = None
    odds_without_edge: ChallengeOdds | None = None


def analysed(home: Home, run_id: str) -> Analysed:
    with home.read() as db:
        if stored := get_part(db, run_id, _PART):
            return Analysed.model_validate_json(stored)
    replay = booked_again(home, run_id)
    found = Analysed(attribution=OtherExits(replay).attribution(), days=days_of(replay))
    # A full disk must not keep the user from reading the result.
    with suppress(StoreError), home.write() as db:
        run_in(db, run_id)
        put_part(db, run_id, _PART, found.model_dump_json())
    return found


def try_exits(home: Home, run_id: str, grid: ExitGrid) -> TriedExits:
    """Each exit is recorded as a try before its result is given out."""
    replay, run = booked_again(home, run_id), _with_trades(home, run_id)
    results = OtherExits(replay).results(grid.exits())
    record_exits(home, run, results)
    return TriedExits(
        net_profit=run.net_profit,
        currency=replay.scenario.session.account.currency,
        grid=grid,
        results=results,
        tries=other_tries(home, run_id)[0].total,
    )


def prospects(
    home: Home, run_id: str, horizon: int = USUAL_HORIZON, challenge: Challenge | None = None
) -> Prospects:
    """By default, the challenge is the session's own. One with no limit or target is none."""
    days = analysed(home, run_id).days
    _with_trades(home, run_id)
    check_enough(days)
    rules = challenge or load_settings(home, run_id).session.challenge
    if rules and not (
        rules.profit_target_pct or rules.max_daily_loss_pct or rules.max_total_loss_pct
    ):
        rules = None
    return Prospects(
        outlook=outlook(days, horizon),
        outlook_without_edge=outlook(days, horizon, edge=False),
        challenge=rules,
        odds=challenge_odds(days, rules) if rules else None,
        odds_without_edge=challenge_odds(days, rules, edge=False) if rules else None,
    )


def _with_trades(home: Home, run_id: str) -> Run:
    if not (run := get_run(home, run_id)).trades:
        raise refusal("no_trades", f"Run {run_id} made no trade, so there is nothing to go on.")
    return run
