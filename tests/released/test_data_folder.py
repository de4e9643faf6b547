"""A data folder of Cortiq 0.1.0 opens whole. Only the command line is used, as it is a contract."""

import csv
import json

import pytest

from tests.builders import reply

FINISHED = ["plain", "masked", "cross", "cancelled", "unread"]
ALL = [*FINISHED, "paused"]
TWO_DAYS = ("--from", "2024-03-04T00:00Z", "--to", "2024-03-06T00:00Z")


def known(now, then):
    """`now` without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: known(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [*map(known, now, then)]
    return now


def assert_kept(now, then, *fields):
    then = {field: then[field] for field in fields} if fields else then
    assert known(now, then) == then


def answer(cli, *arguments):
    printed = cli(*arguments, "--json")
    assert printed.code == 0, printed.err + printed.out
    return printed.json


def test_every_run_and_symbol_is_listed(cli, said):
    runs = [run["report"] for run in said["runs"].values()] + said["study"]["comparison"]["runs"]
    listed = {run["id"]: run["status"] for run in answer(cli, "runs", "list")}
    assert listed == {run["id"]: run["status"] for run in runs}
    symbols = {symbol["symbol"]: symbol for symbol in answer(cli, "data", "list")}
    for then in said["symbols"]:
        assert_kept(symbols[then["symbol"]], then, "candles", "first", "last")


@pytest.mark.parametrize("name", ALL)
def test_a_run_shows_what_it_showed(cli, said, server, name):
    then = said["runs"][name]["report"]
    now = answer(cli, "runs", "show", then["id"])
    assert_kept(now, then, "status", "stop_reason", "session", "symbol", "model", "memory")
    assert_kept(now, then, "metrics", "trades", "cycles", "calls", "coverage", "capital")
    assert {each["code"] for each in then["warnings"]} <= {each["code"] for each in now["warnings"]}
    assert cli("runs", "show", then["id"]).code == 0 and not server.calls


@pytest.mark.parametrize("name", ["masked", "cross", "paused"])
def test_a_run_keeps_its_prompts_and_replies(cli, said, name):
    run = said["runs"][name]
    for then in run["cycles"][:8]:
        assert_kept(answer(cli, "runs", "cycle", run["report"]["id"], then["number"]), then)


@pytest.mark.parametrize("name", ALL)
def test_a_run_is_booked_again_as_it_was(cli, said, server, name):
    then = said["runs"][name]["report"]
    now = answer(cli, "runs", "replay", then["id"])
    assert_kept(now, then, "trades", "cycles")
    assert_kept(now["metrics"], then["metrics"], "net_profit", "max_drawdown", "commission")
    assert not server.calls


@pytest.mark.parametrize("name", FINISHED)
def test_luck_and_what_if_work_on_the_stored_trades(cli, said, server, name):
    then = said["runs"][name]
    run_id, profit = then["report"]["id"], then["report"]["metrics"]["net_profit"]
    luck = answer(cli, "luck", run_id)
    assert (luck["positions"], luck["luck"]["net"]) == (then["luck"]["positions"], profit)
    assert 0 < luck["luck"]["p_value"] <= 1 and not luck["lacking"]
    dearer = answer(cli, "what-if", run_id, "--commission", 5)
    assert dearer["net_profit"] == profit > dearer["what_if"][-1]["net_profit"]
    assert dearer["what_if"][-1]["entries_lost"] == 0 and not server.calls


def test_earlier_tries_still_count(cli, said):
    then = said["runs"]["plain"]["report"]
    now = answer(cli, "runs", "show", then["id"])
    assert now["evidence"]["tries"]["total"] >= then["evidence"]["tries"]["total"] == 3


@pytest.mark.parametrize("name", ["masked", "cross", "paused"])
def test_a_run_is_exported(cli, said, tmp_path, name):
    then = said["runs"][name]["report"]
    files = {kind: tmp_path / kind for kind in ("html", "trades", "cycles", "report")}
    options = [part for kind, path in files.items() for part in (f"--{kind}", path)]
    answer(cli, "export", then["id"], *options)
    texts = {kind: path.read_text("utf-8-sig") for kind, path in files.items()}
    nets = [float(row["net"]) for row in csv.DictReader(texts["trades"].splitlines())]
    assert nets == [trade["net"] for trade in then["trades"]]
    assert len([*csv.DictReader(texts["cycles"].splitlines())]) == len(then["cycles"])
    assert_kept(json.loads(texts["report"]), then, "metrics", "trades")
    assert f"{abs(then['metrics']['net_profit']):,.2f}" in texts["html"]


def test_the_paused_run_keeps_its_past_buys_nothing_again_and_goes_on(cli, said, server):
    then = said["runs"]["paused"]["report"]
    server.answer = lambda call: reply(afterMinutes=120)
    now = answer(cli, "runs", "resume", then["id"], "--max-cost", 5)
    past = {rows: now[rows][: len(then[rows])] for rows in ("trades", "cycles")}
    assert_kept(past, then, "trades", "cycles")
    assert now["status"] == "Completed"
    assert len(server.calls) == len(now["cycles"]) - len(then["cycles"]) > 0
    # The position that was open at the pause.
    assert now["trades"][-1]["open_time"] == then["cycles"][8]["time"]
    assert now["metrics"]["model_cost"] > then["metrics"]["model_cost"]
    assert answer(cli, "runs", "replay", then["id"])["trades"] == now["trades"]
    assert answer(cli, "luck", then["id"])["luck"]["net"] == now["metrics"]["net_profit"]


def test_the_paused_run_can_be_cancelled(cli, said):
    then = said["runs"]["paused"]["report"]
    answer(cli, "runs", "cancel", then["id"])
    now = answer(cli, "runs", "show", then["id"])
    assert_kept(now["trades"][:-1], then["trades"])
    assert (now["status"], now["trades"][-1]["exit_reason"]) == ("Cancelled", "END")


def test_the_study_shows_its_runs(cli, said):
    then = said["study"]
    now = answer(cli, "studies", "show", then["id"])
    assert_kept(now, then, "status", "session", "cost", "runs")
    for run, earlier in zip(now["comparison"]["runs"], then["comparison"]["runs"], strict=True):
        assert_kept(run, earlier, "id", "label", "metrics")


def test_the_green_gate_stays_green_until_the_session_changes(cli, said, server, tmp_path):
    now = answer(cli, "checks", "show", "Checked")
    assert_kept(now["gate"], said["checks"]["gate"], "open", "state", "passed")
    for case, then in zip(now["cases"], said["checks"]["cases"], strict=True):
        assert_kept(case, then, "name", "outcome", "reply")
    file = tmp_path / "checked.toml"
    cli("sessions", "export", "Checked", file)
    assert answer(cli, "checks", "show", file)["gate"]["state"] == "green"
    file.write_text(file.read_text("utf-8").replace("12 candles", "20 candles"), "utf-8")
    assert cli("checks", "show", file, "--json").json["gate"]["state"] == "not_run"
    assert not server.calls


def test_context_still_covers_its_days(cli, said):
    assert_kept(answer(cli, "context", "list", "Masked", "Daily preparation"), said["artifacts"])
    assert_kept(answer(cli, "context", "show", "Masked", *TWO_DAYS), said["coverage"])


def test_a_stored_session_runs_again(cli, said):
    answer(cli, "runs", "cancel", said["runs"]["paused"]["report"]["id"])
    assert answer(cli, "run", "Masked", *TWO_DAYS, "--yes")["trades"]


def test_a_session_file_that_leaves_out_the_defaults_is_still_green(cli, tmp_path):
    """Though the default output limit has risen since."""
    cli("sessions", "export", "Checked", file := tmp_path / "checked.toml")
    full = file.read_text("utf-8")
    short = full.replace("max_output_tokens = 4096\n", "").replace('currency = "USD"\n', "")
    file.write_text(short, "utf-8")
    assert short != full and answer(cli, "checks", "show", file)["gate"]["state"] == "green"
