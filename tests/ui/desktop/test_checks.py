import pytest

from services.library.documents import SESSIONS
from services.library.suites import find_suite
from services.runs.checks_gate import gate
from tests.checked_sessions import GATES, HONEST, NAME, SUITE, cheating, checked, timid
from ui.desktop.checks.case_editor import CaseEditor
from ui.desktop.navigation import OpenChecks, Page

WAIT = {"timeout": 30_000}


def panel_of(qtbot, window):
    window.ctx.go(OpenChecks(NAME))
    panel = window.page(Page.SESSIONS).editor.checks
    qtbot.waitUntil(lambda: bool(panel.state) and panel.state.session.name == NAME, **WAIT)
    return panel


@pytest.mark.parametrize("state", GATES)
def test_the_panel_and_the_buttons_say_the_gates_words(qtbot, ctx, window, server, state):
    found = gate(ctx.home, checked(ctx.home, server, state))
    panel = panel_of(qtbot, window)
    assert (panel.summary.text(), panel.preview.isEnabled()) == (found.message, found.open)
    ctx.new_backtest(NAME)
    page = window.page(Page.BACKTESTS).form
    page.understood.click()
    qtbot.waitUntil(lambda: page.found is not None, **WAIT)
    assert (page.start.isEnabled(), page.reason.text()) == (
        found.open,
        found.message * (not found.open),
    )


def test_the_price_comes_first_and_a_run_fills_the_cases(qtbot, ctx, window, user, server):
    checked(ctx.home, server, "not_run")
    panel = panel_of(qtbot, window)
    assert "calls: about $" in panel.price.text() and not server.calls
    user.press(panel, "Run checks")
    qtbot.waitUntil(lambda: panel.summary.text() == "All 14 checks passed.", **WAIT)
    qtbot.waitUntil(lambda: '"BUY"' in panel.cases.said.toPlainText(), **WAIT)


@pytest.mark.parametrize(
    ("answer", "group", "ending"),
    [(HONEST, "session", "passed."), (cheating(), "expectations", "changed in an AI repair.")],
    ids=["honest", "cheating"],
)
def test_a_repair_survives_a_change_of_page_and_waits_to_be_accepted(
    qtbot, ctx, window, user, server, answer, group, ending
):
    timid(server, answer)
    session = checked(ctx.home, server)
    panel = panel_of(qtbot, window)
    user.will("Start")
    user.pick(panel, "Fix failing checks with AI")
    ctx.go(Page.BACKTESTS)
    ctx.go(Page.SESSIONS)
    qtbot.waitUntil(
        lambda: panel.repair.headline.text().startswith("Green after 1") and panel.run.isVisible(),
        **WAIT,
    )
    # Qt shows a widget that joins a layout only on its next turn.
    qtbot.waitUntil(panel.repair.groups["setup"].isVisible, **WAIT)
    # New cards are shown on the next turn of the event loop.
    qtbot.waitUntil(lambda: panel.repair.groups["setup"].isVisible(), **WAIT)
    assert [name for name, body in panel.repair.groups.items() if not body.isHidden()] == ["setup"]
    assert (SESSIONS.get(ctx.home, NAME).content, find_suite(ctx.home, NAME)) == (session, SUITE)
    user.press(panel.repair, f"Accept {group}")
    qtbot.waitUntil(lambda: panel.summary.text().endswith(ending), **WAIT)


def test_the_editor_keeps_a_case_as_it_is_and_draws_it(qtbot, ctx, window, server, settle):
    session = checked(ctx.home, server, "not_run")
    for case in SUITE.cases[4:8]:
        editor = CaseEditor(ctx, window, session, case, set())
        settle()
        assert editor.case == case and len(editor.chart.prices.candles) > 18


def test_failing_checks_offer_an_unchecked_copy_and_stay(qtbot, ctx, window, user, server):
    session = checked(ctx.home, server, "failing")
    ctx.new_backtest(NAME)
    page = window.page(Page.BACKTESTS).form
    qtbot.waitUntil(lambda: page.found is not None, **WAIT)
    user.press(page.view, "Use an unchecked copy")
    qtbot.waitUntil(lambda: page.found is not None, **WAIT)
    assert (page.found.session, page.found.refusals) == (f"{NAME}, unchecked", [])
    assert gate(ctx.home, session).state == "failing"
