import threading

import pytest

from services.jobs import holds
from services.runs.preflight.request import RunRequest
from services.runs.records import list_runs
from services.studies.design import Design
from tests.builders import DAY, MONDAY, session, store, walk
from tests.faults.processes import HOURS
from tests.model_server import like_the_baseline
from ui.desktop.navigation import Page
from ui.desktop.run_actions import RunActions

WAIT = {"timeout": 30_000}


@pytest.mark.parametrize(
    ("noun", "button", "status", "calls"),
    [
        ("run", "Cancel the run", "Cancelled", 1),
        ("run", "Keep it", "Completed", 3),
        ("study", "Cancel the study", "Cancelled", 1),
    ],
)
def test_nothing_is_bought_while_the_question_is_open(
    qtbot, ctx, window, user, server, monkeypatch, noun, button, status, calls
):
    asked, waiting, held = threading.Event(), threading.Event(), holds._held
    monkeypatch.setattr(holds, "_held", lambda *job: held(*job) and not waiting.set())
    server.answer = lambda call: asked.wait(30) and like_the_baseline(call)

    def decide(dialog):
        asked.set()
        qtbot.waitUntil(waiting.is_set, **WAIT)
        assert len(server.calls) == 1
        user.press(dialog, button)

    store(ctx.home, walk(5))
    user.will(decide)
    trial, caps = session(provider=server.provider(), hours=HOURS), {"max_cycles": 3}
    if noun == "run":
        job = ctx.backtests.job(
            ctx.backtests.start(RunRequest(trial, MONDAY, MONDAY + DAY, **caps))
        )
        qtbot.waitUntil(lambda: bool(server.calls), **WAIT)
        RunActions(ctx, window).cancel(list_runs(ctx.home)[0])
    else:
        design = Design.parse(
            {"session": trial, "windows": [(MONDAY, MONDAY + DAY)], "repeats": 2} | caps
        )
        job = ctx.studies.job(study_id := ctx.studies.start(design))
        ctx.open_study(study_id)
        page = window.page(Page.BACKTESTS).comparison
        qtbot.waitUntil(lambda: bool(server.calls) and page.cancel.isVisible(), **WAIT)
        page.cancel.click()
    qtbot.waitUntil(job.done, **WAIT)
    assert (job.result().status, len(server.calls)) == (status, calls)
