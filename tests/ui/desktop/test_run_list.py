"""Telling runs apart, and the held-out period, in the window."""

from threading import Semaphore

import pytest
from PySide6.QtCore import Qt

from services.library.documents import SESSIONS
from services.runs.verdict.holdout import find_holdout
from services.store.listing import LastVerdict, read_listing, remember_verdict
from services.studies.design import Design
from tests.builders import DAY, MONDAY, session, store, walk
from tests.model_server import like_the_baseline
from ui.desktop.navigation import OpenSymbol, Page

WAIT = {"timeout": 30_000}
HOURS = ("--from", "2024-03-04T00:00Z", "--to", "2024-03-04T04:00Z", "--yes", "--json")


@pytest.fixture(autouse=True)
def _trial(home):
    store(home, walk(7, 3, MONDAY - 4 * DAY))
    reach = {"name": "reach", "type": "int", "default": 2}
    SESSIONS.save(home, "Trial", session(parameters=[reach], instructions="Reach {reach}."))


def test_a_study_is_one_row_that_unfolds_and_a_run_leads_to_its_playbooks(qtbot, cli, window, user):
    cli("studies", "run", "Trial", "--param", "reach=1,3", *HOURS)
    cli("run", "Trial", *HOURS)
    page = window.page(Page.BACKTESTS)
    table = page.list.table
    qtbot.waitUntil(lambda: [bool(row.verdict) for row in table.rows] == [True] * 2, **WAIT)
    assert [(row.session, row.variant) for row in table.rows] == [
        ("Trial v1", "reach=2, baseline"),
        ("Trial", "Study of 2 runs"),
    ]
    caret = table.visualRect(table.source.index(1, 0)).center()
    qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=caret)
    assert [row.variant for row in table.rows[2:]] == ["reach=1, baseline", "reach=3, baseline"]
    table.selectRow(0)
    user.press(page.list, "Open")
    qtbot.waitUntil(page.result.header.isEnabled, **WAIT)
    user.press(page.result.header, "Playbooks")
    tabs = window.page(Page.SESSIONS).editor.tabs
    assert (window.current, tabs.tabText(tabs.currentIndex())) == (Page.SESSIONS, "Playbooks")


def test_a_listed_pass_does_not_outlive_a_later_try(cli, home):
    run_id = cli("run", "Trial", *HOURS).json["id"]
    remember_verdict(home, run_id, "verdict", LastVerdict("good", "It beats chance."))
    assert read_listing(home).verdicts[run_id].standing == "good"
    cli("run", "Trial", "--param", "reach=5", *HOURS)
    assert run_id not in read_listing(home).verdicts


def test_a_sealed_period_is_left_out_until_it_is_opened(qtbot, ctx, window, user, settle):
    ctx.go(OpenSymbol("EURUSD"))
    settle()
    user.will("Seal")
    user.press(window.page(Page.MARKET_DATA), "Seal…")
    qtbot.waitUntil(lambda: bool(find_holdout(ctx.home, "EURUSD")), **WAIT)
    start = find_holdout(ctx.home, "EURUSD").start
    ctx.new_backtest("Trial")
    page = window.page(Page.BACKTESTS).form
    qtbot.waitUntil(lambda: bool(page.found), **WAIT)
    assert (page.form.end.value(), page.found.refusals) == (start, [])
    page.form.open_holdout.click()
    qtbot.waitUntil(lambda: bool(page.found), **WAIT)
    assert page.form.start.value() == start
    assert "holdout_opened" in [each.code for each in page.found.warnings]
    page.form.is_study.click()
    qtbot.waitUntil(page.form.open_holdout.isHidden, **WAIT)
    assert page.form.end.value() == start


def test_a_working_studys_row_keeps_up_with_what_it_spends(qtbot, ctx, window, server, monkeypatch):
    monkeypatch.setattr("ui.desktop.studies.page.READING_SHARE", 1)
    allowed = Semaphore(0)
    server.answer = lambda call: allowed.acquire(timeout=60) and like_the_baseline(call)
    hours = MONDAY, MONDAY + DAY // 4
    design = Design(session=session(provider=server.provider()), windows=[hours], control=False)
    ctx.open_study(ctx.studies.start(design))
    table = window.page(Page.BACKTESTS).comparison.view.table

    def costs():
        return [row.figures()["Model cost"] for row in table.rows]

    try:
        qtbot.waitUntil(lambda: costs() == ["$0.00"], **WAIT)
        allowed.release(2)
        qtbot.waitUntil(lambda: costs() != ["$0.00"], **WAIT)
        assert table.rows[0].report.status == "Running"
    finally:
        allowed.release(100)
