"""Trouble with the data folder gets a clear message, and destroys nothing."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import event

from services.runs.preflight.request import RunRequest
from services.runs.records import list_runs
from services.runs.report import read_report
from services.store import home as home_module
from services.store.home import Home
from tests.builders import DAY, MONDAY, outcome, store, walk
from tests.faults.processes import WEEK, session_file
from tests.model_server import Raw, like_the_baseline


@pytest.fixture
def run(cli, home, server, tmp_path):
    store(home, walk(5))
    return lambda *more: cli("run", session_file(tmp_path, server), *WEEK, "--yes", *more)


def test_a_damaged_database_is_left_as_it_is(cli, home):
    home.close()
    home.database.write_bytes(damaged := b"?" * 100 + home.database.read_bytes()[100:])
    printed = cli("runs", "list")
    assert printed.code == 1
    assert "damaged" in printed.err
    assert home.database.read_bytes() == damaged


def test_a_database_from_a_newer_version_is_left_as_it_is(cli, home):
    with home.write() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    home.close()
    before = home.database.read_bytes()
    assert "newer Cortiq" in cli("demo").err
    assert home.database.read_bytes() == before


def test_a_database_is_backed_up_before_it_is_migrated(tmp_path):
    with closing(sqlite3.connect(tmp_path / "cortiq.db")) as old:
        old.execute("CREATE TABLE older (value)")
    Home(tmp_path).close()
    (backup,) = tmp_path.glob("cortiq-before-*.db")
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("SELECT name FROM sqlite_master").fetchall() == [("older",)]


def test_a_locked_database_is_named(run, home, monkeypatch):
    monkeypatch.setattr(home_module, "BUSY_SECONDS", 0.05)
    with home.write():
        printed = run()
    assert printed.code == 1
    assert "has locked" in printed.err
    assert not list_runs(home)


def test_a_run_outlives_its_candle_file_and_an_import_mends_it(cli, run, home):
    run_id = run("--max-cycles", 5, "--json").json["id"]
    for file in (home.folder / "candles").iterdir():
        file.unlink()
    assert len(cli("runs", "show", run_id, "--json").json["cycles"]) == 5
    assert "missing or damaged" in cli("runs", "replay", run_id).err
    store(home, walk(5))
    assert cli("runs", "replay", run_id).code == 0


def test_a_full_disk_stops_a_run_which_then_resumes(home, server, backtests, tmp_path):
    store(home, walk(5))
    with home.read() as db:
        room = [db.exec_driver_sql("PRAGMA page_count").scalar() + 15]

    # SQLite meets this limit as it meets a full disk.
    @event.listens_for(home._engine, "checkout")
    def limit(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {room[0]}")

    request = RunRequest(str(session_file(tmp_path, server)), MONDAY, MONDAY + 5 * DAY)
    stopped = backtests.job(run_id := backtests.start(request)).result()
    assert stopped.status == "Failed"
    assert "disk is not full" in stopped.message
    room[0] = 10**6
    backtests.resume(run_id)
    backtests.job(run_id).result()
    backtests.job(again := backtests.start(request)).result()
    assert outcome(read_report(home, run_id)) == outcome(read_report(home, again))
    assert read_report(home, again).calls.bought == 0


def test_no_key_is_stored_or_shown(cli, run, home, server, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("CORTIQ_KEY_127_0_0_1", key := "sk-secret-0123456789")
    caplog.set_level("DEBUG")
    server.script = [f'{{"rationale": "I was sent {key}"}}', Raw(401, {"error": f"Not {key}"})]
    paused = run("--json", "--concurrency", 1)
    assert paused.json["stop_reason"] == "key_rejected"
    server.answer = like_the_baseline
    run_id = paused.json["id"]
    shown = [paused, cli("runs", "resume", run_id), cli("runs", "cycle", run_id, 2)]
    assert key not in str(shown) + caplog.text
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert not [file for file in files if key.encode() in file.read_bytes()]
