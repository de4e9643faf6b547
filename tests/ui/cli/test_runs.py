import json
import signal
import subprocess
import sys
import threading

import pytest

from services.library.documents import SESSIONS
from services.runs.records import list_runs
from tests.builders import reply, store, walk
from tests.faults.processes import PROJECT, WEEK, ended, session_file, spawn, wait_until
from tests.model_server import like_the_baseline


@pytest.fixture
def trial(home, server, tmp_path):
    store(home, walk(5))
    return session_file(tmp_path, server)


def test_the_demo_needs_nothing_and_says_what_it_is(cli):
    printed = cli("demo")
    assert printed.code == 0
    assert all(words in printed.out for words in ("GENERATED-FX", "not an AI", "Net profit"))


def test_run_show_and_replay_print_one_report(cli, trial):
    report = cli("run", trial, *WEEK, "--yes", "--max-cycles", 60, "--json").json
    assert report["trades"][0]["open_time"].endswith(":00Z")
    assert cli("runs", "show", report["id"], "--json").json == report
    replayed = cli("runs", "replay", report["id"], "--json").json
    assert all(replayed[part] == report[part] for part in ("metrics", "trades", "cycles"))
    (listed,) = cli("runs", "list", "--json").json
    assert (listed["id"], listed["status"]) == (report["id"], "Completed")


def test_a_paused_run_exits_with_3_and_holds_the_slot_until_it_is_cancelled(cli, trial):
    paused = cli("run", trial, *WEEK, "--yes", "--max-cost", 0.08, "--json")
    assert (paused.code, paused.json["stop_reason"]) == (3, "max_cost")
    second = cli("run", trial, *WEEK, "--yes")
    assert second.code == 2
    assert paused.json["id"] in second.err
    assert cli("runs", "cancel", paused.json["id"], "--json").json["status"] == "Cancelled"
    assert cli("run", "Trial", *WEEK, "--yes", "--max-cycles", 1).code == 0


@pytest.mark.parametrize(
    ("old", "new", "arguments", "named"),
    [
        ('symbol = "EURUSD"', 'symbol = "EURUSX"', WEEK, "Did you mean EURUSD"),
        ('symbol = "EURUSD"', "symbol = EURUSD", WEEK, "line 2"),
        ("candles = 16", "candle = 16", WEEK, "Did you mean candles"),
        ('"M15"', '"M7"', WEEK, "data_package.timeframes.0.timeframe"),
        ('"UTC"', '"Mars/Base"', WEEK, "hours.timezone"),
        ("", "", ("--from", "2023-01-01", "--to", "2023-01-02"), "no candles"),
        ("", "", ("--from", "yesterday", "--to", "2024-03-05"), "from:"),
        ("", "", (*WEEK, "--capital", "nan"), "capital"),
    ],
)
def test_bad_input_names_the_field_and_changes_nothing(
    cli, home, trial, old, new, arguments, named
):
    trial.write_text(trial.read_text("utf-8").replace(old, new), "utf-8")
    printed = cli("run", trial, *arguments, "--yes")
    assert printed.code == 2
    assert named in printed.err
    assert not list_runs(home)
    assert not SESSIONS.all(home)


def test_a_run_does_not_start_unless_the_warnings_are_acknowledged(cli, server, trial):
    assert cli("run", trial, *WEEK).code == 2
    assert not server.calls


def test_a_models_words_cannot_steer_the_terminal(cli, server, trial):
    server.script = [reply(rationale="[bold]hi[/]") + "\x1b[2J\x1b]0;title\x07"]
    run_id = cli("run", trial, *WEEK, "--yes", "--max-cycles", 1, "--json").json["id"]
    printed = cli("runs", "cycle", run_id, 1).out
    assert "[bold]hi[/]" in printed
    assert "\x1b" not in printed


@pytest.mark.skipif(sys.platform == "win32", reason="It would reach the test's console too.")
def test_ctrl_c_pauses_after_the_call_in_flight(home, server, trial):
    answered = threading.Event()
    server.answer = lambda call: answered.wait(60) and like_the_baseline(call)
    process = spawn(home.folder, "run", trial, *WEEK, "--yes", "--json")
    wait_until(lambda: server.calls)
    process.send_signal(signal.SIGINT)
    wait_until(lambda: list_runs(home)[0].stop_request)
    answered.set()
    code, report = ended(process)
    assert (code, report["status"], len(report["cycles"])) == (3, "Paused", 1)


@pytest.mark.parametrize("arguments", [["--help"], ["runs", "list"]])
def test_quick_commands_import_nothing_heavy(arguments):
    script = (
        "import atexit, json, sys; from ui.cli.main import main;"
        f"atexit.register(lambda: print(json.dumps([*sys.modules]))); main({arguments})"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=PROJECT)
    imported = set(json.loads(printed.splitlines()[-1]))
    assert "typer" in imported
    assert not imported & {"PySide6", "pandas", "openai", "anthropic", "mcp", "pyarrow"}
