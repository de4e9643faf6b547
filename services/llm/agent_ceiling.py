"""What an AI agent may spend. Only the user sets the ceiling, in Settings."""

from typing import NamedTuple

from cortiq.errors import refusal
from cortiq.wording import exact_dollars
from services.llm.budget import check_cap
from services.store.charges import last_charge, spent_by
from services.store.home import Home
from services.store.jobs import RUNS, WORKING
from services.store.studies import runs_begun_by

DEFAULT_CEILING = 5.0
# The second holds each job's id, with the last charge that does not count.
_CEILING, _RUNS = "agent ceiling", "agent runs"


class Allowance(NamedTuple):
    """In USD, for all that agents have started or resumed since the ceiling was set."""

    ceiling: float
    spent: float
    # What their forward tests that are running may still take.
    promised: float = 0.0

    @property
    def left(self) -> float:
        return max(round(self.ceiling - self.spent - self.promised, 6), 0.0)


def allowance(home: Home) -> Allowance:
    since: dict[str, int] = home.setting(_RUNS, {})
    with home.read() as db:
        for job_id, last in [*since.items()]:
            for run_id in runs_begun_by(db, job_id):
                since[run_id] = min(last, since.get(run_id, last))
        spent = sum(spent_by(db, [run_id], last).cost for run_id, last in since.items())
        promised = sum(
            max(row["max_cost"] - spent_by(db, [row["id"]]).cost, 0)
            for row in RUNS.rows(db, WORKING)
            if row["forward"] and row["id"] in since
        )
    return Allowance(home.setting(_CEILING, DEFAULT_CEILING), spent, promised)


def counted_jobs(home: Home) -> set[str]:
    return set(home.setting(_RUNS, {}))


def set_ceiling(home: Home, dollars: float) -> None:
    """The count starts again."""
    check_cap("max_cost", dollars)
    home.set_setting(_CEILING, dollars)
    home.set_setting(_RUNS, dict.fromkeys(home.setting(_RUNS, {}), _last_charge(home)))


def cap_within(home: Home, wanted: float | None) -> float:
    """How many more dollars an agent's run may take."""
    check_cap("max_cost", wanted)
    left = allowance(home).left
    if wanted is not None and wanted > left:
        raise refusal(
            "over_ceiling",
            f"max_cost: {exact_dollars(wanted)} is more than the {exact_dollars(left)} left "
            "under the user's ceiling.",
            "Give a lower cap, or ask the user to raise the ceiling in Cortiq's Settings.",
        )
    return left if wanted is None else wanted


def count_run(home: Home, run_id: str, *, from_now: bool = False) -> None:
    """Count a run, a study or another job: all that it spends, or only what it does `from_now`."""
    last = _last_charge(home) if from_now else 0
    home.set_setting(_RUNS, {run_id: last} | home.setting(_RUNS, {}))


def _last_charge(home: Home) -> int:
    with home.read() as db:
        return last_charge(db)
