import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from cortiq.errors import RefusedError
from services.data.catalogue import remove_candles
from services.data.symbols import CATALOGUE_LOCK
from services.runs.preflight.plan import plan
from services.runs.preflight.request import RunRequest
from services.runs.records import delete_run, list_runs
from services.runs.report import read_report
from services.store import cleanup, reserve
from services.store.runs import put_part, update_run
from tests.builders import DAY, MONDAY, session, store, walk
from tests.faults.processes import HOURS


@pytest.fixture
def run(home, backtests):
    store(home, walk(5))

    def finished(days=1, **changes):
        request = RunRequest(session(hours=HOURS, **changes), MONDAY, MONDAY + days * DAY)
        return backtests.job(backtests.start(request)).result().id

    return finished


def candle_files(home):
    return sorted(path.name for path in (home.folder / "candles").iterdir())


def pragma(home, name):
    with home.read() as db:
        return db.exec_driver_sql(f"PRAGMA {name}").scalar()


def test_a_candle_file_goes_with_the_last_thing_that_refers_to_it(cli, home, run):
    run_id = run()
    remove_candles(home, "EURUSD")
    cleanup.free_space(home)
    assert cli("runs", "replay", run_id).code == 0
    delete_run(home, run_id)
    assert not candle_files(home)


def test_the_catalogues_files_and_the_users_own_stay(home, run):
    (home.folder / "candles" / "notes.arrow").touch()
    before = candle_files(home)
    (home.folder / "candles" / f"{'a' * 64}.1234.part").touch()
    delete_run(home, run())
    assert candle_files(home) == before


@pytest.mark.parametrize("place", ["table", "part", "setting"])
def test_a_kind_of_reference_that_is_yet_to_come_keeps_a_file(home, run, place):
    run_id, digest = run(), "b" * 64
    (file := home.folder / "candles" / f"{digest}.arrow").touch()
    home.set_setting("later", {"files": [digest]} if place == "setting" else {})
    with home.write() as db:
        if place == "table":
            db.exec_driver_sql(f"CREATE TABLE later AS SELECT '{digest}' AS file")
        elif place == "part":
            put_part(db, run_id, "later", json.dumps({"files": [digest]}))
    cleanup.free_space(home)
    assert file.exists()


def test_the_files_of_an_import_under_way_stay(home):
    (file := home.folder / "candles" / f"{'b' * 64}.arrow").touch()
    with home.lock(CATALOGUE_LOCK):
        cleanup.free_space(home)
    assert file.exists()
    cleanup.free_space(home)
    assert not file.exists()


def test_a_run_whose_files_were_freed_since_its_plan_does_not_start(home, backtests, run):
    planned = plan(home, RunRequest(session(), MONDAY, MONDAY + DAY))
    remove_candles(home, "EURUSD")
    cleanup.free_space(home)
    with pytest.raises(RefusedError, match="Estimate again"):
        backtests.start(planned)
    assert not list_runs(home)


@pytest.mark.parametrize("auto_vacuum", ["INCREMENTAL", "NONE"])
def test_the_database_shrinks_when_a_run_is_deleted(home, run, auto_vacuum):
    assert pragma(home, "auto_vacuum") == 2
    with closing(sqlite3.connect(home.database, isolation_level=None)) as db:
        db.executescript(f"PRAGMA auto_vacuum = {auto_vacuum}; VACUUM")
    empty, run_id = pragma(home, "page_count"), run(days=5)
    assert pragma(home, "page_count") > empty + 30
    delete_run(home, run_id)
    assert cleanup.folder_size(home).database < (empty + 15) * pragma(home, "page_size")


def test_a_full_disk_gives_up_the_reserve_and_deletes_one_run_only(home, run, monkeypatch):
    kept, gone = run(), run(days=2)
    before, usage = read_report(home, kept).cycles, shutil.disk_usage(home.folder)
    assert (home.folder / "reserve").stat().st_size == reserve.SIZE
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage._replace(free=0))
    delete_run(home, gone)
    assert not (home.folder / "reserve").exists()
    assert ([each.id for each in list_runs(home)], read_report(home, kept).cycles) == (
        [kept],
        before,
    )


def test_paid_replies_go_only_when_cleared_knowingly(cli, home, run, server):
    provider = server.provider()
    gone = run(days=2, provider=provider)
    kept, bought = run(provider=provider), len(server.calls)
    cycles = read_report(home, kept).cycles
    delete_run(home, gone)
    spare = cli("storage", "show", "--json").json["spare_replies"]
    assert spare["replies"] == bought - len(cycles) > 0
    assert spare["cost"] > 0
    asked = cli("storage", "clear-replies")
    assert (asked.code, "They cost $" in asked.err) == (2, True)
    assert cli("storage", "clear-replies", "--yes").code == 0
    assert read_report(home, kept).cycles == cycles
    run(days=2, provider=provider)
    assert len(server.calls) == bought + spare["replies"]


def test_replies_are_not_cleared_under_a_working_run(home, run):
    run_id = run()
    with home.write() as db:
        update_run(db, run_id, status="Running")
    with pytest.raises(RefusedError, match="Pause it"):
        cleanup.clear_replies(home)


def test_an_import_frees_the_file_that_it_outdates(cli, home, tmp_path):
    for minute in (0, 1):
        (file := tmp_path / "candles.csv").write_text(
            f"time,open,high,low,close\n2024-03-04T08:0{minute}:00Z,1.10001,1.10009,1.1,1.10002\n"
        )
        assert cli("data", "import", file, "--symbol", "EURUSD").code == 0
    assert len(candle_files(home)) == 1
