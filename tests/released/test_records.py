"""The rules for stored records that keep old data folders readable."""

import sqlite3
from contextlib import closing

from pydantic import create_model

from cortiq import __version__
from cortiq.session.money import Risk
from services.backtests.journal import read_entries, read_prompts
from services.checks.records import checked_digest
from services.library import SESSIONS
from services.store.runs import begun_with
from tests.builders import session


def test_a_stored_prompt_is_whole_with_the_schema_of_its_time(home, said):
    run_id = said["runs"]["masked"]["report"]["id"]
    sent = [entry.request for entry in read_entries(home, run_id)]
    assert [prompt.digest() for prompt in read_prompts(home, run_id)] == sent != []


def test_a_record_names_the_version_that_wrote_it(cli, home, said):
    paused = said["runs"]["paused"]["report"]["id"]
    cli("runs", "cancel", paused)
    day = ("--from", "2024-03-04T00:00Z", "--to", "2024-03-05T00:00Z")
    new = cli("run", "Plain", *day, "--max-cycles", 1, "--yes", "--json").json["id"]
    with home.read() as db:
        assert (begun_with(db, paused), begun_with(db, new)) == ("0.1.0", __version__)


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
