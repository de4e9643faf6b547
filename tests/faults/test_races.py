import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from mcp import Client

from cortiq.errors import RefusedError
from services.library.documents import SESSIONS
from services.runs.jobs import Backtests
from services.runs.preflight.request import RunRequest
from services.runs.records import list_runs
from services.runs.report import replayed
from services.store.home import Home
from tests.builders import DAY, MONDAY, session, store, walk
from tests.faults.processes import HOURS, WEEK, ended, spawn, wait_until
from tests.model_server import like_the_baseline
from ui.desktop.app_context import AppContext
from ui.mcp.server import build_server


def test_the_app_the_command_line_and_mcp_race_on_one_folder(qapp, home, server):
    store(home, walk(8, 3, MONDAY - 3 * DAY))
    SESSIONS.save(home, "Trial", session(provider=server.provider(), hours=HOURS))
    # No reply comes until the race to start is decided, however slowly a process starts.
    decided = threading.Event()
    server.answer = lambda call: decided.wait(120) and (time.sleep(0.4) or like_the_baseline(call))
    app, agent = AppContext(Home()), Backtests(Home())

    def over_mcp(tool, **arguments):
        async def call():
            async with Client(build_server(agent)) as client:
                return (await client.call_tool(tool, arguments)).structured_content

        return asyncio.run(call())

    def race(command, in_the_app, tool, **arguments):
        process = spawn(home.folder, *command, "--json")
        # About as long as a process takes to start.
        time.sleep(0.7)
        with ThreadPoolExecutor() as pool:
            asked = pool.submit(over_mcp, tool, **arguments)
            with suppress(RefusedError):
                in_the_app()
        assert "locked" not in str(asked.result())
        return process

    window = {"session": "Trial", "start": WEEK[1], "end": WEEK[3]}
    request, token = (
        RunRequest("Trial", WEEK[1], WEEK[3]),
        over_mcp("estimate", **window)["confirm"],
    )
    starter = race(
        ("run", "Trial", *WEEK, "-y"),
        lambda: app.backtests.start(request),
        "run",
        **window,
        confirm=token,
    )
    wait_until(lambda: server.calls)
    if app.jobs.working() or agent.jobs.working():
        starter.wait(100)
    decided.set()
    wait_until(lambda: len(server.calls) > 12)
    (run,) = list_runs(home)
    for verb, status in (("pause", "Paused"), ("cancel", "Cancelled")):
        act = getattr(app.backtests, verb)
        process = race(("runs", verb, run.id), lambda act=act: act(run.id), verb, run_id=run.id)
        assert ended(process)[0] in (0, 2)
        wait_until(lambda status=status: [each.status for each in list_runs(home)] == [status])
    assert ended(starter)[0] in (2, 3)
    assert "trades_differ" not in [
        warning.code for warning in replayed(home, run.id).report().warnings
    ]
    assert len({call.user for call in server.calls}) == len(server.calls)
    app.close()
    agent.close()
