import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

from services.library.documents import SESSIONS
from services.llm import agent_ceiling
from tests.builders import DAY, MONDAY, session, store, walk
from tests.faults.processes import HOURS, PROJECT, session_file

WINDOW = {"session": "Trial", "start": "2024-03-04T00:00Z", "end": "2024-03-06T00:00Z"}
KEY = "sk-never-to-be-seen"


def test_a_real_client_goes_from_estimate_to_report_under_the_ceiling(home, server, tmp_path):
    store(home, walk(8, 3, MONDAY - 3 * DAY))
    SESSIONS.save(home, "Trial", session(provider=server.provider(), hours=HOURS))
    agent_ceiling.set_ceiling(home, 0.15)
    environment = os.environ | {"PYTHONPATH": str(PROJECT), "CORTIQ_KEY_127_0_0_1": KEY}
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "ui.cli", "mcp"], env=environment
    )

    async def converse(client):
        async def ask(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert KEY not in result.model_dump_json()
            return result.structured_content

        async def refusal(tool, **arguments):
            return (await ask(tool, **arguments))["refusals"][0]["code"]

        async def stopped():
            while (status := await ask("status", run_id=run_id))["status"] in ("Queued", "Running"):
                await asyncio.sleep(0.05)
            return status

        tools = (await client.list_tools()).tools
        acting = {tool.name for tool in tools if not tool.annotations.read_only_hint}
        assert acting == {
            *("run", "pause", "resume", "cancel", "save_session", "generate_context", "run_checks"),
            *("run_study", "resume_study", "cancel_study", "finish_at_full_price"),
            *("plan_forward", "run_forward"),
        }
        assert "Trial" in [each["name"] for each in (await ask("list_sessions"))["sessions"]]
        assert (await ask("read_session", name="Trial"))["session"]["symbol"] == "EURUSD"
        file = {"session": str(session_file(tmp_path, server))}
        assert await refusal("estimate", **WINDOW | file) == "unknown_session"
        token = (await ask("estimate", **WINDOW))["confirm"]
        assert await refusal("run", **WINDOW, confirm="yes") == "confirm_invalid"
        assert await refusal("run", **WINDOW, confirm=token, max_cost=5) == "over_ceiling"
        assert not server.calls
        run_id = (await ask("run", **WINDOW, confirm=token))["id"]
        paused = await stopped()
        assert (paused["stop_reason"], 0 < paused["cost"] <= 0.15) == ("max_cost", True)
        await ask("resume", run_id=run_id, confirm=paused["confirm"])
        assert (await stopped())["cost"] <= 0.15
        agent_ceiling.set_ceiling(home, 1)
        await ask("resume", run_id=run_id, confirm=paused["confirm"])
        assert (await stopped())["status"] == "Completed"
        report = await ask("report", run_id=run_id)
        assert report["verdict"]["headline"] and "not a forecast" in report["note"]
        page = await ask("cycles", run_id=run_id, offset=40, limit=5, with_prompts=True)
        assert (page["total"], page["next_offset"], page["cycles"][0]["number"]) == (48, 45, 41)
        assert (await ask("trades", run_id=run_id))["total"] == report["metrics"]["trades"]
        assert await refusal("cancel", run_id=run_id) == "wrong_status"

    async def main():
        async with Client(command) as client:
            await converse(client)

    asyncio.run(asyncio.wait_for(main(), 120))
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"
