import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from cortiq.session.provider import NamedModel
from services.data.source_clock import remember_clock
from services.library.documents import MODELS, SESSIONS
from services.runs.records import list_runs
from tests.builders import DAY, MONDAY, reply, session, store, walk
from tests.faults.processes import HOURS
from tests.model_server import Ended, like_the_baseline
from ui.desktop import toasts
from ui.desktop.navigation import Page
from ui.desktop.new_backtest.form import RunForm
from ui.desktop.run_actions import RunActions

WAIT = {"timeout": 30_000}


@pytest.fixture
def opened(qtbot, ctx, window, server):
    """The page for a session, over two days, with the warnings acknowledged."""
    store(ctx.home, walk(8, 3, MONDAY - 3 * DAY))

    def open_page(**changes):
        SESSIONS.save(
            ctx.home, "Trial", session(**{"provider": server.provider(), "hours": HOURS} | changes)
        )
        ctx.new_backtest("Trial")
        page = window.page(Page.BACKTESTS).form
        page.form.start.set_value(MONDAY)
        page.form.end.set_value(MONDAY + 2 * DAY)
        page.understood.click()
        qtbot.waitUntil(lambda: page.found is not None, **WAIT)
        return page

    return open_page


def test_the_grid_goes_from_blocked_to_started(qtbot, ctx, user, server, opened):
    def click(day):
        grid = page.coverage.grids["Prep"]
        qtbot.mouseClick(grid, Qt.MouseButton.LeftButton, pos=grid.place(day).center())

    def read(dialog):
        qtbot.waitUntil(lambda: dialog.text.toPlainText() == "A quiet range.", **WAIT)

    server.answer = lambda call: (
        "A quiet range." if "brief a trader" in call.system else like_the_baseline(call)
    )
    needing = [{"name": "Levels", "context": {"preparation": "required"}}]
    page = opened(playbooks=needing, context=[{"name": "Prep", "kind": "preparation"}])
    assert not page.start.isEnabled() and "2024-03-04, 2024-03-05" in page.reason.text()
    user.will("Generate", read, "Generate")
    click("2024-03-04")
    qtbot.waitUntil(lambda: page.reason.text().endswith("cover 2024-03-05."), **WAIT)
    click("2024-03-04")
    user.press(page.coverage, "Generate all missing")
    qtbot.waitUntil(page.start.isEnabled, **WAIT)
    page.start.click()
    qtbot.waitUntil(lambda: [run.status for run in ctx.runs] == ["Completed"], **WAIT)
    assert "A quiet range." in server.calls[-1].user and not user.answers


def test_start_says_why_it_is_off_and_an_edit_since_the_estimate_is_refused(
    qtbot, ctx, opened, settle
):
    page = opened()
    for box, wrong, reason in (
        (page.form.end, "soon", "not a date"),
        (page.form.numbers["capital"], "50", "Capital"),
    ):
        right = box.text()
        box.setText(wrong)
        qtbot.waitUntil(lambda reason=reason: reason in page.reason.text(), **WAIT)
        assert not page.start.isEnabled()
        box.setText(right)
    qtbot.waitUntil(page.start.isEnabled, **WAIT)
    SESSIONS.save(
        ctx.home, "Trial", SESSIONS.get(ctx.home, "Trial").content.replace(instructions="New")
    )
    page.start.click()
    settle()
    assert "has changed since the estimate" in ctx.notices[-1] and not list_runs(ctx.home)


def test_a_study_pauses_at_its_cap_resumes_and_is_compared(qtbot, ctx, window, user, opened):
    def raise_the_cap(dialog):
        dialog.findChild(QLineEdit).setText("2")
        user.press(dialog, "Resume")

    page = opened()
    page.form.is_study.click()
    page.form.repeats.setText("2")
    page.form.numbers["max_cost"].setText("0,3")
    qtbot.waitUntil(page.start.isEnabled, **WAIT)
    page.start.click()
    study = window.page(Page.BACKTESTS).comparison
    qtbot.waitUntil(lambda: study.resume.isVisible() and len(ctx.runs) == 2, **WAIT)
    user.will(raise_the_cap)
    study.resume.click()
    qtbot.waitUntil(lambda: study.status.text() == "Completed", **WAIT)
    qtbot.waitUntil(lambda: len(study.view.ranking.rows) == 2, **WAIT)
    assert len(study.view.table.rows) == 3 and "too few trades" in study.view.headline.text()
    assert "2 repeats" in study.view.findings.text() and len(study.view.equity.curves) == 3


def test_a_model_with_no_price_starts_under_the_token_cap_alone(qtbot, server, opened):
    page = opened(provider=server.provider(price=None))
    qtbot.waitUntil(page.start.isEnabled, **WAIT)
    assert page.form.numbers["max_tokens"].isVisible()
    page.form.numbers["max_cost"].setText("1")
    qtbot.waitUntil(lambda: bool(page.found and page.found.refusals), **WAIT)
    assert page.found.refusals[0].code == "unpriced_cap"
    assert page.form.numbers["max_cost"].isVisible()


def test_a_run_whose_replies_are_cut_off_resumes_with_longer_ones(
    qtbot, ctx, window, user, server, opened
):
    server.answer = lambda call: (
        like_the_baseline(call) if call.body["max_tokens"] > 8000 else Ended("{", "cut_off")
    )
    page = opened()
    qtbot.waitUntil(page.start.isEnabled, **WAIT)
    page.start.click()
    qtbot.waitUntil(lambda: bool(ctx.runs) and ctx.runs[0].status == "Paused", **WAIT)
    user.will("Resume")
    RunActions(ctx, window).resume(ctx.runs[0])
    qtbot.waitUntil(lambda: ctx.runs[0].status == "Completed", **WAIT)
    assert user.asked == ["Allow longer replies?"]


def test_what_the_playbook_names_is_added_with_one_click(qtbot, ctx, user, opened):
    page = opened(playbooks=[{"name": "Fade", "entry": "Sell above the VWAP."}])
    assert "not shown: M15 VWAP" in user.read(page)
    user.press(page, "Add it, and save a new version")
    qtbot.waitUntil(lambda: bool(page.found) and "VWAP" not in user.read(page), **WAIT)
    assert SESSIONS.get(ctx.home, "Trial").content.package.timeframes[0].indicators == ("VWAP",)


def test_a_pilot_leads_to_a_narrower_estimate_of_the_whole_run(
    qtbot, ctx, window, user, server, opened
):
    store(ctx.home, walk(24, 3, MONDAY - 3 * DAY))
    server.answer = lambda call: reply(afterMinutes=1440)
    page = opened()
    assert page.form.stop_early.isChecked() and not page.pilot.isVisibleTo(page)
    page.form.end.set_value(MONDAY + 19 * DAY)
    qtbot.waitUntil(lambda: page.found is not None, **WAIT)
    user.press(page, "Run a pilot first")
    result = window.page(Page.BACKTESTS).result
    qtbot.waitUntil(lambda: bool(result.story) and result.story.run.stop_reason == "pilot", **WAIT)
    assert "A month of this session would cost about $0.10" in result.overview.bill.month.text()
    user.press(result, "Estimate the whole run")
    qtbot.waitUntil(lambda: page.found is not None and bool(page.found.based_on), **WAIT)
    assert (page.found.cycles.likely, page.found.reuse.cycles) == (15, 10)
    assert page.form.stop_early.isChecked() and not page.pilot.isVisibleTo(page)


def estimated(qtbot, page):
    qtbot.waitUntil(lambda: page.reason.text() != "Estimating…", **WAIT)


def test_the_tick_is_asked_only_where_money_may_be_spent(qtbot, ctx, server, opened):
    free = server.provider(price={"input": 0, "output": 0})
    for provider, asked in (
        ({"kind": "baseline"}, False),
        (server.provider(), True),
        (free, False),
    ):
        page = opened(provider=provider)
        page.understood.setChecked(False)
        assert (page.warnings.isVisible(), page.start.isEnabled()) == (asked, not asked)


def test_capital_is_remembered_and_a_study_is_not(qtbot, ctx, opened, settle):
    reward = [{"name": "reward", "type": "float", "default": 2}]
    page = opened(provider={"kind": "baseline"}, parameters=reward)
    page.form.numbers["capital"].setText("25,000")
    page.form.parameters["reward"].setText("3,5")
    qtbot.waitUntil(page.start.isEnabled, **WAIT)
    assert page.found.parameters == {"reward": 3.5}
    page.start.click()
    settle()
    assert RunForm(ctx).numbers["capital"].text() == "25000"
    page.form.is_study.setChecked(True)
    session = SESSIONS.get(ctx.home, "Trial").content
    for typed, values in {"1,5; 2": ("1.5", "2"), "1, 2": ("1", "2"), "1,2,3": (*"123",)}.items():
        page.form.parameters["reward"].setText(typed)
        assert page.form.asked(session).parameters == {"reward": values}
    page.form.symbols.setText("GBPUSD")
    ctx.new_backtest("Trial")
    assert not page.form.is_study.isChecked() and not page.form.symbols.text()
    assert page.form.parameters["reward"].text() == "2"


def test_a_study_picks_its_models_from_those_that_are_set_up(qtbot, ctx, server, opened):
    MODELS.save(ctx.home, "Deep", NamedModel(name="Deep", provider=server.provider(effort="high")))
    page = opened()
    page.form.is_study.click()
    page.form.repeats.setText("1")
    [*page.form.models.boxes.values()][1].click()
    estimated(qtbot, page)
    assert page.found.runs == ["stand-in", "Deep", "baseline (control)"]


def test_a_refusal_leads_to_its_field_or_is_mended(qtbot, ctx, window, user, server, opened):
    page = opened(blind="auto", playbooks=[{"name": "Dated", "setup": "Do as on 2024-03-01."}])
    assert "Playbook 1, Setup: " in user.read(page.view)
    user.press(page.view, "Go to the field")
    playbook = window.page(Page.SESSIONS).editor.form.parts["playbooks"].parts[0]
    assert (
        playbook.parts["setup"].isVisible()
        and window.focusWidget() is playbook.parts["setup"].input
    )

    page = opened()
    page.form.numbers["concurrency"].setText("0")
    estimated(qtbot, page)
    user.press(page.view, "Go to the field")
    assert page.form.numbers["concurrency"].isVisible()

    page = opened()
    page.form.start.set_value(MONDAY - 90 * DAY)
    page.form.end.set_value(MONDAY - 80 * DAY)
    estimated(qtbot, page)
    user.press(page.view, "Use the latest weeks")
    qtbot.waitUntil(page.start.isEnabled, **WAIT)


def test_a_toast_keeps_clear_of_start_and_goes_when_the_user_moves_on(
    ctx, window, opened, monkeypatch
):
    page = opened()
    monkeypatch.setattr(toasts, "FRESH_MS", 10**9)
    ctx.notify("It went wrong.", "danger")
    ctx.changed.emit("sessions")
    (toast,) = window.toasts.shown
    assert toast.geometry().right() < page.start.mapTo(window, page.start.rect().topLeft()).x()
    monkeypatch.setattr(toasts, "FRESH_MS", 0)
    ctx.go(Page.PLAYBOOKS)
    assert not window.toasts.shown


def test_a_missing_key_is_added_on_the_spot(qtbot, user, opened, kept_keys):
    def paste(dialog):
        dialog.findChild(QLineEdit).setText("sk-pasted")
        user.press(dialog, "Save key")

    page = opened(provider={"kind": "openai", "model": "gpt-4o"})
    user.will(paste)
    user.press(page.view, "Add the key")
    qtbot.waitUntil(page.start.isEnabled, **WAIT)
    assert kept_keys == {"openai": "sk-pasted"}


def test_sunday_evening_is_no_trading_day_of_its_own(qtbot, ctx, user, opened):
    store(ctx.home, walk(24, 3, MONDAY - 3 * DAY))
    page = opened(provider={"kind": "baseline"}, hours=None)
    page.form.start.set_value(MONDAY - 2 * 3600)
    page.form.end.set_value(MONDAY + 11 * DAY + 21 * 3600)
    estimated(qtbot, page)
    assert "10 trading days" in user.read(page.view)


def test_the_period_of_the_sessions_latest_run_is_offered_again(qtbot, ctx, opened):
    page = opened(provider={"kind": "baseline"})
    page.start.click()
    qtbot.waitUntil(lambda: [run.status for run in ctx.runs] == ["Completed"], **WAIT)
    edited = SESSIONS.get(ctx.home, "Trial").content.replace(instructions="New")
    for name, again in (("Other", False), ("Trial", True)):
        SESSIONS.save(ctx.home, name, edited.replace(name=name))
        ctx.new_backtest(name)
        period = page.form.start.value(), page.form.end.value()
        assert (period == (MONDAY, MONDAY + 2 * DAY)) == again


def test_the_broker_takes_the_clock_of_the_candles(qtbot, ctx, window, user, opened):
    remember_clock(ctx.home, "EURUSD", "Europe/Athens")
    page = opened()
    assert "set “Broker's clock” to Europe/Athens." in user.read(page.view)
    assert page.form.stop_early.text().endswith("for a good verdict")
    user.press(page.view, "Use it, and save a new version")
    name = page.form.session.value()
    qtbot.waitUntil(lambda: SESSIONS.get(ctx.home, name).content.broker_clock == "Europe/Athens")

    sessions = window.page(Page.SESSIONS)
    user.press(sessions, "New session")
    parts = sessions.editor.form.parts
    qtbot.keyClicks(parts["symbol"].input, "eurusd")
    assert parts["broker_clock"].value() == "Europe/Athens"
    qtbot.keyClicks(parts["symbol"].input, ".x")
    assert parts["broker_clock"].value() == "NY+7"


def test_typed_dates_outlast_a_visit_to_the_editor(ctx, opened):
    page = opened()
    page.form.end.set_value(typed := MONDAY + DAY + 3600)
    ctx.open_session(name := page.form.session.value())
    ctx.new_backtest(name)
    assert page.form.end.value() == typed
