"""An agent gets a session ready, changes it and studies it, under the ceiling."""

import asyncio

import pytest
from mcp import Client

from services.library.documents import SESSIONS
from services.llm import agent_ceiling
from services.runs.agent_rules import TURN, turn
from services.runs.records import list_runs
from services.studies.service import Studies
from tests.builders import DAY, MONDAY, session, store, walk
from tests.checked_sessions import NAME, checked
from ui.mcp.server import build_server

PERIOD = ["2024-03-04T08:00Z", "2024-03-04T10:00Z"]
WINDOW = {"session": "Trial", "start": PERIOD[0], "end": PERIOD[1]}
STUDY = {"session": "Trial", "study": {"periods": [PERIOD], "repeats": 2}}
LAYER = {"name": "Plan", "kind": "preparation"}
ELSEWHERE = {"kind": "openai-compatible", "model": "m", "base_url": "http://127.0.0.1:1/v1"}


@pytest.fixture
def ask(home, backtests, server):
    store(home, walk(5, 3, MONDAY - 3 * DAY))
    SESSIONS.save(home, "Trial", session(provider=server.provider()))
    served = build_server(backtests)

    async def call(tool, arguments):
        async with Client(served) as client:
            return (await client.call_tool(tool, arguments)).structured_content

    def ask(tool, **arguments):
        answer = asyncio.run(call(tool, arguments))
        # A study comes before the runs that it starts.
        for kind in (TURN, Studies.kind, backtests.kind):
            for job in backtests.jobs._of(kind):
                job.future.exception(60)
        return answer

    return ask


def code(answer):
    return answer["refusals"][0]["code"]


def spent(home):
    return pytest.approx(agent_ceiling.allowance(home).spent)


def test_missing_context_is_generated_under_the_token_and_counted(ask, home, server):
    needs = {"context": [LAYER], "playbooks.0.context.preparation": "required"}
    assert ask("save_session", name="Trial", version=1, changes=needs)["version"] == 2
    assert code(ask("estimate", **WINDOW)) == "missing_context"
    token = ask("estimate_context", **WINDOW)["confirm"]
    assert code(ask("generate_context", **WINDOW, confirm=token, max_cost=1)) == "confirm_invalid"
    assert code(ask("generate_context", **WINDOW, confirm=token, max_cost=6)) == "over_ceiling"
    assert not server.calls
    done = ask("job_status", job_id=ask("generate_context", **WINDOW, confirm=token)["job_id"])
    assert done["written"] == 1 and 0 < done["cost"] == spent(home)
    assert not ask("estimate", **WINDOW)["refusals"]


def test_checks_run_under_the_ceiling_and_open_the_gate(ask, home, server):
    checked(home, server, "not_run")

    def run():
        token = ask("estimate_checks", session=NAME)["confirm"]
        return ask("job_status", job_id=ask("run_checks", session=NAME, confirm=token)["job_id"])

    agent_ceiling.set_ceiling(home, 0)
    assert not run()["gate"]["open"] and not server.calls
    assert "cap" in ask("estimate_checks", session=NAME)["failing"][0]["message"]
    agent_ceiling.set_ceiling(home, 5)
    done = run()
    assert done["gate"]["open"] and 0 < done["cost"] == spent(home)
    changed = ask("save_session", name=NAME, version=1, changes={"instructions": "Be brief."})
    assert changed["gate"]["state"] == "not_run"


def test_a_study_pauses_at_the_ceiling_and_goes_on_under_a_new_one(ask, home):
    agent_ceiling.set_ceiling(home, 0.1)
    assert code(ask("run_study", **STUDY, confirm="yes")) == "study_changed"
    study_id = ask("run_study", **STUDY, confirm=ask("estimate_study", **STUDY)["confirm"])["id"]
    paused = ask("study_status", study_id=study_id)
    assert paused["stop_reason"] == "max_cost" and 0.1 >= paused["cost"] == spent(home)
    agent_ceiling.set_ceiling(home, 2)
    assert code(ask("resume_study", study_id=study_id, confirm="yes")) == "confirm_invalid"
    ask("resume_study", study_id=study_id, confirm=paused["confirm"])
    done = ask("study_status", study_id=study_id)
    assert [run["status"] for run in done["runs"]] == ["Completed"] * 3
    assert "not finished" in paused["verdict"]["headline"] != done["verdict"]["headline"]
    assert len(str(done)) < 5000
    assert 0 < done["cost"] - paused["cost"] == spent(home)


def test_what_the_ceiling_leaves_is_promised_to_one_job_at_a_time(ask, home):
    run, study = ask("estimate", **WINDOW)["confirm"], ask("estimate_study", **STUDY)["confirm"]
    with turn(home):
        assert code(ask("run", **WINDOW, confirm=run)) == "agent_busy"
        assert code(ask("run_study", **STUDY, confirm=study)) == "agent_busy"
    assert not list_runs(home)


@pytest.mark.parametrize(
    "changes",
    [
        {"provider.base_url": ELSEWHERE["base_url"]},
        {"provider": None},
        {"provider.price.input": 0},
        {"context": [LAYER | {"provider": ELSEWHERE}]},
    ],
)
def test_no_change_reaches_a_provider(ask, home, changes):
    study = STUDY | {"study": STUDY["study"] | {"overrides": changes}}
    assert code(ask("save_session", name="Trial", version=1, changes=changes)) == "provider_fixed"
    assert code(ask("estimate", **WINDOW, overrides=changes)) == "provider_fixed"
    assert code(ask("estimate_study", **study)) == "provider_fixed"
    assert len(SESSIONS.history(home, "Trial")) == 1


def test_an_edit_builds_only_on_the_version_that_was_read(ask):
    stale = ask("save_session", name="Trial", version=7, changes={"instructions": "Wait."})
    assert code(stale) == "session_changed"


def test_overrides_reach_the_run(ask):
    asked = WINDOW | {"overrides": {"account.leverage": 30}}
    run_id = ask("run", **asked, confirm=ask("estimate", **asked)["confirm"])["id"]
    assert ask("report", run_id=run_id)["overrides"] == asked["overrides"]
