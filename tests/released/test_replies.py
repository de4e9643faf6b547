"""What 0.1.0 paid for still counts, and can still be reused."""

import hashlib
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cortiq.prompt.request import Request
from cortiq.session.provider import Provider
from services.llm import agent_ceiling
from services.llm.reuse import StoredReplies
from services.store.home import Home


@pytest.fixture
def unconverted():
    with closing(sqlite3.connect(Path(os.environ["CORTIQ_HOME"], "cortiq.db"))) as db:
        db.isolation_level = None
        yield db


def test_a_reply_is_found_after_its_sessions_own_limit_is_raised(unconverted):
    request, limit = Request("The playbook.", "The market."), 8000
    settings = ("openai", None, "any", limit, None, None, 0)
    key = hashlib.sha256(f"{settings!r}{request.digest()}".encode()).hexdigest()
    unconverted.execute("UPDATE replies SET request = ?, reuse = 'anyone' WHERE id = 1", [key])
    unconverted.execute("UPDATE documents SET body = replace(body, ': 4096', ': 8000')")
    with closing(Home()) as home:
        raised = Provider(kind="openai", model="any", max_output_tokens=30_000)
        assert StoredReplies(home, raised).find(request).id == 1


def test_what_agents_spent_still_counts_toward_their_ceiling(unconverted):
    paid = "SELECT buyer, id, cost FROM replies WHERE cost > 0 AND buyer IN (SELECT id FROM runs)"
    run_id, first, _ = (rows := unconverted.execute(f"{paid} ORDER BY id").fetchall())[0]
    counted = json.dumps({run_id: first})
    unconverted.execute("INSERT OR REPLACE INTO settings VALUES ('agent runs', ?)", [counted])
    later = sum(cost for buyer, _, cost in rows[1:] if buyer == run_id)
    with closing(Home()) as home:
        assert agent_ceiling.allowance(home).spent == pytest.approx(later) != 0
