"""Whatever the server does, and wherever a job is paused or killed, its ledger keeps to the cap.

CAP_SEEDS=200 pytest tests/faults/test_cap.py tries more seeds.
"""

import os
import random
import shutil
import sqlite3
from contextlib import closing, suppress

import pytest

from cortiq.checks.changes import Content
from services.checks.repairing import Repairer
from services.checks.running import run_suite
from services.context.generation import Generation
from services.llm.budget import Budget
from services.llm.providers.client import StoppedError
from services.runs.jobs import Backtests
from services.runs.preflight.request import RunRequest
from services.runs.records import list_runs
from services.runs.report import read_report
from services.store.charges import spent_by
from services.store.home import Home
from services.studies.design import Design
from services.studies.records import get_study
from services.studies.service import Studies
from tests.billing_server import BILLED_IN_FULL, BillingServer
from tests.builders import DAY, MONDAY, session, store, walk
from tests.checked_sessions import HONEST, SUITE, checked
from tests.faults.processes import HOURS, WEEK, ended, session_file, spawn
from tests.model_server import like_the_baseline

END = MONDAY + 5 * DAY
MISDEEDS = [*BILLED_IN_FULL, "unreadable", "prompt_cut", "rate_limited", "key_rejected"]


class Trial:
    """A job under one cap. A kill copies the data folder while the server has a call in hand, and
    the job goes on from that copy: it is all that a dead process would have left."""

    def __init__(self, folder, server, seed):
        self.server, self.dice = server, random.Random(seed)
        self.cap = round(self.dice.uniform(0.1, 0.4), 2)
        self._folder, self._copy, self.kills, self.stopping = folder, None, 0, False
        self._open(folder / "home")
        store(self.home, walk(12, start=MONDAY - 7 * DAY))
        self.concurrency = self.dice.choice((1, 4))
        self.overruns = self.dice.random() < 0.25
        self._faulty = self.dice.choice((0.2, 0.5, 0.9))
        # Its own dice, as the server's threads throw them.
        self._chance = random.Random(seed)
        server.behave, server.on_billed = self._behave, self._interrupt

    def after_a_stop(self):
        self.stopping = False
        if self._copy:
            self.close()
            self._open(self._copy)
            self._copy = None

    def close(self):
        self.backtests.close()
        self.home.close()

    def _open(self, folder):
        self.home = Home(folder)
        self.backtests = Backtests(self.home)
        self.studies = Studies(self.backtests)

    def _behave(self, call):
        if self._copy:
            return "key_rejected"
        # Only the first overrun may pass the cap, so it comes while there is room for it.
        if self.overruns and (not self.server.ledger.bills or self._chance.random() < 0.5):
            return "overrun"
        return self._chance.choice(MISDEEDS) if self._chance.random() < self._faulty else "honest"

    def _interrupt(self):
        chance = self._chance.random() if self.server.ledger.bills[1:] else 1
        if chance < 0.1:
            self.stopping = True
            self.studies.pause_own()
            self.backtests.pause_own()
        elif chance < 0.2:
            self.kills += 1
            self._copy = self._folder / f"kill {self.kills}"
            shutil.copytree(self.home.folder / "candles", self._copy / "candles")
            with (
                closing(sqlite3.connect(self.home.database)) as live,
                closing(sqlite3.connect(self._copy / "cortiq.db")) as left,
            ):
                live.backup(left)


def a_run(trial):
    traded = session(provider=trial.server.provider(), hours=HOURS)
    request = RunRequest(traded, MONDAY, END, max_cost=trial.cap, concurrency=trial.concurrency)
    run_id = trial.backtests.start(request)
    while True:
        trial.backtests.job(run_id).result(60)
        trial.after_a_stop()
        (run,) = list_runs(trial.home)
        report = read_report(trial.home, run_id)
        assert report.metrics.model_cost == pytest.approx(run.cost)
        if run.stop_reason == "max_cost":
            return run.cost
        assert run.status != "Completed" and run.stop_reason != "error", run
        trial.backtests.resume(run_id)


def a_study(trial):
    design = Design(
        session=session(provider=trial.server.provider(), hours=HOURS),
        windows=((MONDAY, END),),
        repeats=30,
        control=False,
        max_cycles=3,
        max_cost=trial.cap,
        concurrency=trial.concurrency,
    )
    study_id = trial.studies.start(design)
    while True:
        trial.studies.job(study_id).result(60)
        trial.after_a_stop()
        study = get_study(trial.home, study_id)
        if study.stop_reason == "max_cost":
            return study.spent.cost
        assert study.status != "Completed" and study.stop_reason not in ("error", "refused"), study
        trial.studies.resume(study_id)


def in_sittings(trial, work):
    """These jobs are started again, not resumed: each time with what the stored charges leave."""
    spent = 0
    for _ in range(6):
        with suppress(StoppedError):
            work(max(trial.cap - spent, 0), lambda: trial.stopping)
        trial.after_a_stop()
        with trial.home.read() as db:
            jobs = db.exec_driver_sql("SELECT DISTINCT job_id FROM charges").scalars().all()
            spent = spent_by(db, jobs).cost
    return spent


def context(trial):
    layer = {"name": "Hourly", "kind": "preparation", "valid_hours": 1}
    traded = session(provider=trial.server.provider(), hours=HOURS, context=[layer])
    trial.server.say = lambda call: "A quiet day."

    def work(cap, stopped):
        generation = Generation(trial.home, traded, MONDAY, END)
        generation.job.should_stop = stopped
        generation.run(cap)

    return in_sittings(trial, work)


def checks(trial):
    traded = checked(trial.home, trial.server, "not_run")

    def work(cap, stopped):
        run_suite(trial.home, traded, SUITE, Budget(cap), fresh=True, stopped=stopped)

    return in_sittings(trial, work)


def a_repair(trial):
    traded = checked(trial.home, trial.server, "not_run")
    failing = SUITE.replace(cases=[SUITE.cases[0].replace(expect={"actions": ["WAIT"]})])
    trial.cap += 0.4
    trial.server.say = lambda call: (
        HONEST if call.system.startswith("You help a trader") else like_the_baseline(call)
    )

    def work(cap, stopped):
        content = Content(traded, failing)
        Repairer(trial.home, content, "fix", traded.provider, Budget(cap), stopped).work()

    return in_sittings(trial, work)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("services.llm.providers.client.FIRST_WAIT", 0.001)
    with closing(BillingServer()) as started:
        yield started


@pytest.mark.parametrize("seed", range(int(os.environ.get("CAP_SEEDS", 3))))
@pytest.mark.parametrize("job", [a_run, a_study, context, checks, a_repair])
def test_the_servers_ledger_never_passes_the_cap(tmp_path, server, job, seed):
    with closing(Trial(tmp_path, server, f"{job.__name__} {seed}")) as trial:
        counted = job(trial)
    assert 0 < server.ledger.total <= counted + 1e-9
    assert counted <= trial.cap + 1e-9


def test_a_process_killed_in_a_call_resumes_with_that_call_counted(tmp_path, home, server):
    store(home, walk(12, start=MONDAY - 7 * DAY))
    server.behave = lambda call: "long"
    file = session_file(tmp_path, server)
    process = spawn(home.folder, "run", file, *WEEK, "-y", "--max-cost", 0.2, "--concurrency", 1)
    server.on_billed = lambda: len(server.ledger.bills) == 3 and (process.kill(), process.wait())
    process.communicate(timeout=120)
    (run,) = list_runs(home)
    assert (run.stop_reason, run.cost > server.ledger.total) == ("interrupted", True)
    code, report = ended(spawn(home.folder, "runs", "resume", run.id, "--json"))
    assert (code, report["stop_reason"], report["calls"]["possibly_billed"]) == (3, "max_cost", 1)
    assert "possibly_billed" in [warning["code"] for warning in report["warnings"]]
    assert server.ledger.total < report["metrics"]["model_cost"] <= 0.2
