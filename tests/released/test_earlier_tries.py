"""0.1.0 kept tries in a setting for each session's name, and only for runs that it had read."""

import json
import sqlite3
from contextlib import closing

import pytest


@pytest.mark.parametrize(("version", "more"), [("of a kept run", 0), ("0123456789abcdef", 1)])
def test_the_try_of_a_deleted_run_is_carried_over(cli, said, tmp_path, version, more):
    then = said["runs"]["plain"]["report"]
    key = f"tries {then['session']}"
    with closing(sqlite3.connect(tmp_path / "home" / "cortiq.db")) as db, db:
        (stored,) = db.execute("SELECT value FROM settings WHERE key = ?", [key]).fetchone()
        tries = json.loads(stored)
        tries["deleted"] = tries[then["id"]] | ({"version": version} if more else {})
        db.execute("UPDATE settings SET value = ? WHERE key = ?", [json.dumps(tries), key])

    def counted():
        return cli("runs", "show", then["id"], "--json").json["evidence"]["tries"]["total"]

    with_it = counted()
    with closing(sqlite3.connect(tmp_path / "home" / "cortiq.db")) as db, db:
        assert db.execute("DELETE FROM tries WHERE run_id = 'deleted'").rowcount == 1
    assert with_it == counted() + more
