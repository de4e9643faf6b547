import asyncio
import json

import pytest
from mcp import Client

from services.library.documents import SESSIONS
from services.runs.records import list_runs
from tests.builders import session, store, walk
from tests.faults.processes import HOURS
from ui.mcp.server import build_server

WINDOW = {"session": "Trial", "start": "2024-03-04T00:00Z", "end": "2024-04-20T00:00Z"}


@pytest.fixture
def ask(home, backtests):
    bars = walk(50)
    store(home, bars[bars.time % 28_000 > 3_000])
    SESSIONS.save(home, "Trial", session(hours=HOURS))

    async def call(tool, arguments):
        async with Client(build_server(backtests)) as client:
            return (await client.call_tool(tool, arguments)).structured_content

    return lambda tool, **arguments: asyncio.run(call(tool, arguments))


def test_a_misspelled_cap_is_refused_and_starts_nothing(ask, home):
    token = ask("estimate", **WINDOW)["confirm"]
    (refusal,) = ask("run", **WINDOW, confirm=token, max_cost_usd=0.05)["refusals"]
    assert (refusal["code"], refusal["remedy"]) == ("unknown_argument", "Did you mean max_cost?")
    assert not list_runs(home)


def test_a_missing_or_mistyped_argument_is_a_refusal(ask):
    refusals = ask("run", **WINDOW, capital="much")["refusals"]
    assert [(each["code"], each["message"].partition(":")[0]) for each in refusals] == [
        ("invalid_field", "confirm"),
        ("invalid_field", "capital"),
    ]


def test_an_estimate_is_short_unless_asked_for_in_full(ask):
    short, full = (ask("estimate", **WINDOW, full=full) for full in (False, True))
    gaps, shown = full["coverage"]["candles"]["gaps"], short["coverage"]["candles"]
    assert len(shown["gaps"]) + shown["gaps_left_out"] == len(gaps) > 30
    assert len(json.dumps(short)) < 10_000
    assert short["confirm"] == full["confirm"]


def test_pages_with_prompts_stay_small_and_miss_no_cycle(ask, backtests):
    asked = WINDOW | {"max_cycles": 30}
    run_id = ask("run", **asked, confirm=ask("estimate", **asked)["confirm"])["id"]
    backtests.job(run_id).result()
    numbers, offset = [], 0
    while offset is not None:
        page = ask("cycles", run_id=run_id, offset=offset, with_prompts=True)
        assert len(json.dumps(page)) < 21_000
        numbers += [cycle["number"] for cycle in page["cycles"]]
        offset = page["next_offset"]
    assert numbers == [*range(1, 31)]


def test_like_run_repeats_the_version_and_the_cap_that_ran(ask, home, backtests):
    asked = WINDOW | {"max_cycles": 3, "max_cost": 0.5}
    first = ask("run", **asked, confirm=ask("estimate", **asked)["confirm"])["id"]
    backtests.job(first).result()
    SESSIONS.save(home, "Trial", session(hours=None))
    assert ask("estimate", like_run=first, capital=500)["refusals"][0]["code"] == "invalid_field"
    second = ask("run", like_run=first, confirm=ask("estimate", like_run=first)["confirm"])
    assert (second["session_version"], second["max_cost"]) == (1, 0.5)
    assert backtests.job(second["id"]).result().cycles == 3
