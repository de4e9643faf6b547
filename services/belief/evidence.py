"""What is measured about a finished run, once, and stored with it."""

from contextlib import suppress

from cortiq.analysis.bets import bets_of, overlap
from cortiq.analysis.curve import equity_curve
from cortiq.analysis.inference import (
    DeflatedSharpe,
    Interval,
    Returns,
    expectancy_interval,
    returns_of,
)
from cortiq.analysis.luck import Luck, luck_test
from cortiq.analysis.what_if import BreakEven, Change, Outcome, WhatIf, as_played
from cortiq.cycle.decision import Decision
from cortiq.errors import refusal
from cortiq.market.gaps import find_gaps
from cortiq.model import Record
from cortiq.replay import Replay
from services.backtests.derive import derive
from services.belief.tries import Tries
from services.store.home import Home, StoreError
from services.store.runs import FINISHED, get_part, get_run, put_part, run_in

_PART = "evidence"


class Measured(Record):
    """A part is missing where the run has too few trades or days for it."""

    # Partial closes are one position, and positions that were open together count for less.
    positions: int = 0
    independent_trades: int = 0
    luck: Luck | None = None
    expectancy: Interval | None = None
    returns: Returns | None = None
    # In points. The first what-if adds this much.
    usual_spread: int = 0
    what_if: tuple[Outcome, ...] = ()
    break_even: BreakEven | None = None
    missing_minutes: int | None = None
    missing_pct: float | None = None


class Evidence(Measured):
    """With what follows from the other runs of the session, and so grows as more are tried."""

    tries: Tries = Tries()
    sharpe: DeflatedSharpe | None = None
    # Why nothing was measured, if so.
    lacking: str | None = None


def measured(home: Home, run_id: str) -> Measured:
    with home.read() as db:
        stored = get_part(db, run_id, _PART)
    if stored:
        return Measured.model_validate_json(stored)
    found = measure(_booked_again(home, run_id))
    # A full disk must not keep the user from reading the result.
    with suppress(StoreError), home.write() as db:
        run_in(db, run_id)
        put_part(db, run_id, _PART, found.model_dump_json())
    return found


def measure(replay: Replay) -> Measured:
    scenario, bets = as_played(replay), bets_of(replay)
    gaps = find_gaps(scenario.bars.time, scenario.start, scenario.end)
    missing = sum(gap.minutes for gap in gaps)
    played = replay.simulator.bar - replay.simulator.first
    share = round(100 * missing / max(missing + played, 1), 2)
    if not bets:
        return Measured(missing_minutes=missing, missing_pct=share)
    what_if, luck = WhatIf(replay), luck_test(replay, bets)
    return Measured(
        positions=len(bets),
        independent_trades=max(round(len(bets) / overlap(bets)), 1),
        luck=luck,
        expectancy=expectancy_interval(bets, luck.margin),
        returns=returns_of(equity_curve(replay), scenario.capital),
        usual_spread=what_if.usual_spread,
        what_if=tuple(map(what_if.outcome, what_if.usual_changes())),
        break_even=what_if.break_even(),
        missing_minutes=missing,
        missing_pct=share,
    )


def what_if(home: Home, run_id: str, change: Change) -> Outcome:
    """Any other change, booked on request. It calls no model and stores nothing."""
    return WhatIf(_booked_again(home, run_id)).outcome(change)


def check_finished(home: Home, run_id: str) -> None:
    if (run := get_run(home, run_id)).status not in FINISHED:
        message = f"Run {run_id} is {run.status.lower()}, and only a finished run can be tested."
        raise refusal("run_unfinished", message, "Let it finish, or cancel it.")


def _booked_again(home: Home, run_id: str) -> Replay:
    check_finished(home, run_id)
    replay, run = derive(home, run_id), get_run(home, run_id)
    trades = replay.book.trades
    if (len(trades), sum(t.net for t in trades)) != (run.trades, round(run.net_profit * 100)):
        message = "This version of Cortiq books other trades than were stored."
        raise refusal("bookings_differ", message, "Run the session again to test it.")
    # The tests need only the cycles that acted, and most of a long run's did not.
    replay.cycles = [
        cycle._replace(decision=Decision()) for cycle in replay.cycles if cycle.verdicts
    ]
    return replay
