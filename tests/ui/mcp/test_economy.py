import time

import pytest

from services.library.documents import SESSIONS
from tests.builders import DAY, MONDAY, session, store, walk
from tests.faults.processes import HOURS
from ui.mcp.tools import Tools

ASKED = {"session": "Trial", "start": "2024-03-04T00:00Z", "end": "2024-03-06T00:00Z"}


def test_an_agent_starts_in_economy_and_finishes_at_full_price(home, backtests, batch_server):
    store(home, walk(8, 3, MONDAY - 3 * DAY))
    SESSIONS.save(home, "Trial", session(provider=batch_server.provider("openai"), hours=HOURS))
    batch_server.holding, tools = True, Tools(backtests)
    found = tools.estimate(**ASKED, economy=True)
    full_price = found["economy"]["full_price"]["cost"]["likely"]
    assert found["cost"]["likely"] == pytest.approx(full_price / 2, abs=1e-6)
    run_id = tools.run(found["confirm"], **ASKED, economy=True)["id"]
    deadline = time.monotonic() + 90
    while tools.status(run_id)["message"] != "Waiting for a batch of 2 requests.":
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert not tools.finish_at_full_price(run_id)["economy"]
    assert backtests.job(run_id).result(90).status == "Completed"
    assert batch_server.sizes == [2]
