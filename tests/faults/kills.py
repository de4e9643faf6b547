"""Kills Cortiq at random moments, and checks that nothing is lost.

    python -m tests.faults.kills [KILLS] [SEED]

Each trial kills one job again and again, until it is done, and returns the number of kills.
"""

import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from itertools import cycle
from pathlib import Path

from sqlalchemy import select

from services.runs.records import list_runs
from services.runs.report import read_report
from services.store import schema
from services.store.home import Home
from services.store.market import find_symbol, load_candles
from tests.builders import DAY, MONDAY, outcome, store, walk
from tests.faults.processes import WEEK, ended, session_file, spawn, wait_until
from tests.model_server import ModelServer


def kill_after(process, condition, delay):
    """Whether it was still working."""
    wait_until(lambda: condition() or process.poll() is not None)
    time.sleep(delay)
    working = process.poll() is None
    process.kill()
    errors = process.communicate()[1]
    assert working or process.returncode == 0, errors
    return working


def rows(folder, table):
    with closing(Home(folder)) as home, home.read() as db:
        assert db.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        return db.execute(select(table)).all()


def kill_while_buying(folder, server, dice, most, next_command, calls):
    """Run `next_command()` until it is None, killing it up to `most` times within `calls`."""
    kills = 0
    while command := next_command():
        stored, asked = rows(folder, schema.replies), len(server.calls)
        if kills == most:
            assert ended(spawn(folder, *command, "--json"))[0] == 0
        else:
            # Not as JSON, which would fill the pipe that nobody reads.
            process = spawn(folder, *command)
            goal = asked + dice.randint(0, calls)
            delay = dice.uniform(0, 0.02 if goal > asked else 2)
            kills += kill_after(process, lambda goal=goal: len(server.calls) >= goal, delay)
        now = rows(folder, schema.replies)
        assert now[: len(stored)] == stored, "A stored reply was lost."
        assert len({row.request for row in now}) == len(now), "A stored reply was bought again."
    return kills


def runs(folder, dice, most):
    with closing(ModelServer()) as server, closing(Home(folder / "home")) as home:
        store(home, walk(8, dice.randrange(1000), MONDAY - 3 * DAY))
        start = ("run", session_file(folder, server), *WEEK, "--yes")
        start += ("--concurrency", dice.choice((1, 4)))

        def next_command():
            if not (found := list_runs(home)):
                return start
            (run,) = found
            if run.status == "Completed":
                return None
            assert (run.status, run.stop_reason) == ("Failed", "interrupted")
            assert len(read_report(home, run.id).cycles) == run.cycles
            return ("runs", "resume", run.id)

        kills = kill_while_buying(home.folder, server, dice, most, next_command, calls=40)
        resumed = read_report(home, list_runs(home)[0].id)
        assert resumed.calls.bought == len(resumed.cycles) == 120
        undisturbed = ended(spawn(home.folder, *start, "--fresh", "--json"))[1]["id"]
        assert outcome(resumed) == outcome(read_report(home, undisturbed))
    return kills


def generation(folder, dice, most):
    with closing(ModelServer()) as server, closing(Home(folder / "home")) as home:
        store(home, walk(8, dice.randrange(1000), MONDAY - 3 * DAY))
        server.answer = lambda call: time.sleep(0.01) or call.user[-60:]
        layer = {"name": "Hourly", "kind": "preparation", "valid_hours": 1}
        fill = ("context", "generate", session_file(folder, server, context=[layer]), *WEEK, "-y")

        def next_command():
            return fill if len(rows(home.folder, schema.artifacts)) < 30 else None

        kills = kill_while_buying(home.folder, server, dice, most, next_command, calls=10)
        written = rows(home.folder, schema.artifacts)
        assert len({row.effective for row in written}) == len(written) == 30
        assert len(rows(home.folder, schema.replies)) == 30
    return kills


def imports(folder, dice, most):
    whole, file = walk(200, dice.randrange(1000)), folder / "candles.csv"
    with closing(Home(folder / "source")) as source:
        store(source, whole)
        assert spawn(source.folder, "data", "export", "EURUSD", file).wait() == 0
    kills, before = 0, whole[:5000]
    with closing(Home(folder / "home")) as home:
        store(home, before)
        files = home.folder / "candles"
        while (held := load_candles(home, find_symbol(home, "EURUSD"))) != whole:
            assert held == before, "An import was left half done."
            process = spawn(home.folder, "data", "import", file, "--symbol", "EURUSD")
            if kills == most:
                errors = process.communicate()[1]
                assert process.returncode == 0, errors
                continue
            count, writing = len([*files.iterdir()]), dice.random() < 0.6
            kills += kill_after(
                process,
                lambda count=count, writing=writing: not writing or len([*files.iterdir()]) > count,
                dice.uniform(0, 0.02 if writing else 1.5),
            )
    return kills


def migrations(folder, dice, most):
    kills = 0
    for number in range(most):
        home = folder / str(number)
        # The log appears as the migration starts to write.
        sign, delay = dice.choice((("cortiq.db-wal", 0.03), ("cortiq.db", 0.3)))
        kills += kill_after(
            spawn(home, "runs", "list"), (home / sign).exists, dice.uniform(0, delay)
        )
        assert all(rows(home, table) == [] for table in schema.metadata.tables.values())
    return kills


TRIALS = (runs, imports, generation, migrations)


def main(total=200, seed=0):
    dice, done = random.Random(seed), Counter()
    for trial, _ in zip(cycle(TRIALS), range(4 * total), strict=False):
        if not (left := total - done.total()):
            break
        with tempfile.TemporaryDirectory() as folder:
            done[trial.__name__] += trial(Path(folder), dice, min(left, 6))
        print(dict(done), flush=True)
    print(f"{done.total()} kills, and nothing was lost.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
