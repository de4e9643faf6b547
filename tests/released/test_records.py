"""The rules for stored records that keep old data folders readable."""

import json
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest
from pydantic import create_model

from cortiq import __version__
from cortiq.analysis.evidence import Measured
from cortiq.analysis.rows import CycleRow, Results
from cortiq.session.money import Risk
from services.checks.repairs import Repair
from services.library.documents import SESSIONS, SUITES
from services.runs.settings import RunSettings
from services.store.check_runs import CheckRun, checked_digest, latest_run
from services.store.journal import read_entries, read_prompts
from services.studies.design import Design
from tests.builders import session
from tests.released.conftest import SAMPLE


def test_a_stored_prompt_is_whole_with_the_schema_of_its_time(home, said):
    run_id = said["runs"]["masked"]["report"]["id"]
    sent = [entry.request for entry in read_entries(home, run_id)]
    assert [prompt.digest() for prompt in read_prompts(home, run_id)] == sent != []


def test_a_record_names_the_version_that_wrote_it(cli, said):
    paused = said["runs"]["paused"]["report"]["id"]
    cli("runs", "cancel", paused)
    day = ("--from", "2024-03-04T00:00Z", "--to", "2024-03-05T00:00Z")
    new = cli("run", "Plain", *day, "--max-cycles", 1, "--yes", "--json").json["id"]
    shown = [cli("runs", "show", run_id, "--json").json for run_id in (paused, new)]
    assert [run["cortiq_version"] for run in shown] == ["0.1.0", __version__]


def test_checks_that_a_repair_had_changed_say_so_even_after_another_run(cli, tmp_path):
    with closing(sqlite3.connect(tmp_path / "home" / "cortiq.db")) as db, db:
        db.execute("UPDATE check_runs SET body = json_set(body, '$.checks_changed', json('true'))")
    gate = cli("checks", "run", "Checked", "--json").json["gate"]
    assert gate["state"] == "green" and "and the checks changed" in gate["message"]


def test_a_digest_ignores_new_optional_fields_and_the_order_of_keys():
    later = create_model("Risk", __base__=Risk, max_lots=(float | None, None))
    assert later(max_daily_trades=2).digest() == Risk(max_daily_trades=2).digest()
    assert later(max_daily_trades=2, max_lots=1).digest() != Risk(max_daily_trades=2).digest()
    layers = [("profile", "required"), ("sentiment", "optional")]
    one, other = (
        session(playbooks=[{"name": "A", "context": dict(o)}]) for o in (layers, layers[::-1])
    )
    assert one.digest() == other.digest()


def test_a_stored_sessions_digest_stays_the_same(home):
    """A changed default or field name breaks this, and so needs a migration of `check_runs`."""
    assert checked_digest(SESSIONS.get(home, "Checked").content)[:16] == "5903a40fbcc55527"


def test_an_upgraded_check_run_has_the_digests_that_earlier_upgrades_stored(home):
    """Migration 0003 works them out with today's models. Were those to drift, a new upgrade would
    still look right, while a folder that was upgraded before would lose its green gate."""
    run, suite = latest_run(home, "Checked"), SUITES.get(home, "Checked").content
    assert run.session_digest == checked_digest(SESSIONS.get(home, "Checked").content)
    assert run.suite_digest == suite.digest()
    assert [result.digest for result in run.results] == [case.digest() for case in suite.cases]
    assert (run.suite_digest[:16], run.results[0].digest[:16]) == (
        "33565924d080df6a",
        "073ce03a8bec76c7",
    )


def fields(node, whole, path=""):
    """Every field of a JSON Schema by its path, and whether it is required."""
    if "$ref" in node:
        node = whole["$defs"][node["$ref"].rpartition("/")[2]]
    if {"type": "string"} in node.get("anyOf", ()):
        return  # What was stored as text still reads, whatever else may now stand there.
    for inner in [*node.get("anyOf", ()), *filter(None, [node.get("items")])]:
        yield from fields(inner, whole, path)
    for name, field in node.get("properties", {}).items():
        yield f"{path}.{name}", name in node.get("required", ())
        yield from fields(field, whole, f"{path}.{name}")


def lacking(record):
    """What a record requires now, and one stored by the release does not hold."""
    with ZipFile(SAMPLE) as sample:
        then = json.loads(sample.read("schemas.json"))[record.__name__]
    now, stored = record.model_json_schema(), {"", *dict(fields(then, then))}
    new = [path for path, required in fields(now, now) if required and path not in stored]
    return [path for path in new if path.rpartition(".")[0] in stored]


@pytest.mark.parametrize(
    "record", [Results, CycleRow, RunSettings, Measured, CheckRun, Repair, Design]
)
def test_every_new_field_of_a_stored_record_has_a_default(record):
    """This reaches the parts that the sample happens to leave empty."""
    assert lacking(record) == []


def test_a_new_figure_without_a_default_would_be_noticed():
    metrics = Results.model_fields["metrics"].annotation
    later = create_model("Metrics", __base__=metrics, calmar=(float | None, ...))
    assert lacking(create_model("Results", __base__=Results, metrics=later)) == [".metrics.calmar"]


def test_a_higher_output_limit_is_no_new_try(cli, said, tmp_path):
    cli("runs", "cancel", said["runs"]["paused"]["report"]["id"])
    cli("sessions", "export", "Plain", file := tmp_path / "plain.toml")
    file.write_text(file.read_text("utf-8").replace("max_output_tokens = 4096", ""), "utf-8")
    then = cli("runs", "show", said["runs"]["plain"]["report"]["id"], "--json").json
    again = cli("run", file, "--from", then["start"], "--to", then["end"], "--yes", "--json").json
    assert again["evidence"]["tries"]["versions"] == then["evidence"]["tries"]["versions"]
