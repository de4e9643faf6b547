from services.runs.preflight.request import RunRequest
from tests.builders import DAY, MONDAY, session, store, walk
from tests.faults.processes import HOURS
from ui.desktop.navigation import Page
from ui.desktop.run_actions import RunActions

WAIT = {"timeout": 30_000}


def test_a_run_is_compared_with_its_sessions_previous_one(qtbot, ctx, window, server):
    def run(name, instructions):
        made = session(
            name=name, provider=server.provider(), hours=HOURS, instructions=instructions
        )
        request = RunRequest(made, MONDAY, MONDAY + DAY, max_cycles=2)
        return ctx.backtests.job(ctx.backtests.start(request)).result()

    store(ctx.home, walk(8, 3, MONDAY - 3 * DAY))
    first, previous, _, chosen, _ = map(run, ("A", "A", "B", "A", "A"), "vwxyz")
    ctx.refresh_runs()
    qtbot.waitUntil(lambda: [each.status for each in ctx.runs] == ["Completed"] * 5, **WAIT)
    page, actions = window.page(Page.BACKTESTS), RunActions(ctx, window)
    actions.compare_with_previous(first)
    assert "no earlier completed backtest" in ctx.notices[-1]
    actions.compare_with_previous(chosen)
    view = page.comparison.view
    qtbot.waitUntil(lambda: view.found is not None, **WAIT)
    assert {each.report.id for each in view.found.entrants} == {chosen.id, previous.id}
    assert {curve.name for curve in view.equity.curves} == {"A v2", "A v3", "Buy and hold"}
