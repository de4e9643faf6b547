import json
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel, QPlainTextEdit

from services.runs.preflight.request import RunRequest
from services.runs.records import get_run, list_runs
from services.store.journal import read_prompt
from tests.builders import DAY, MONDAY, buy, reply, session, store, walk
from tests.faults.processes import HOURS
from tests.model_server import like_the_baseline
from ui.desktop.navigation import Page
from ui.presenters.inspector import sections
from ui.presenters.story import read_story

WAIT = {"timeout": 30_000}
MARKUP = "<b>bold</b> <img src=x>"


@pytest.fixture
def run_id(home, server, backtests):
    """Its first cycle is an error, and its second a dropped trade."""
    store(home, walk(8, 3, MONDAY - 3 * DAY))
    server.script = ["?", "?", reply(buy(sl=2), rationale=MARKUP)]
    server.answer = like_the_baseline
    trial = session(name=MARKUP, provider=server.provider(), hours=HOURS, blind="on")
    started = backtests.start(RunRequest(trial, MONDAY, MONDAY + 3 * DAY, concurrency=1))
    backtests.job(started).result()
    return started


@pytest.fixture
def result(qtbot, ctx, window, run_id, settle):
    ctx.open_run(run_id)
    page = window.page(Page.BACKTESTS).result
    qtbot.waitUntil(lambda: bool(page.story), **WAIT)
    settle()
    return page


def test_one_selection_links_the_candle_the_trade_and_the_cycle(qtbot, home, user, result, settle):
    result.show_tab("Trades")
    explorer, trade = result.explorer, result.story.trades[1]
    explorer.trades.selectRow(1)
    settle()
    assert explorer.timeline.table.current() == trade.open_cycle
    assert explorer.chart.prices.selected_time == trade.open_time
    assert (
        explorer.inspector.prompt.text.toPlainText()
        == read_prompt(home, result.run_id, trade.open_cycle).text
    )
    assert json.loads(explorer.inspector.reply.toPlainText())["actions"][0]["type"] == trade.side
    told = user.read(explorer.inspector)
    assert all(
        words in told
        for words in (f"{trade.open_price:.5f}", "Accepted", "$0.0045", "higher than it was")
    )

    plot = explorer.chart.prices
    explorer.pick_cycle(trade.open_cycle - 1)
    scale = plot.scale_now()
    place = QPoint(round(scale.x(plot.index_of(trade.open_time))), round(scale.area.top() + 4))
    qtbot.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert (explorer.timeline.table.current(), explorer.trades.current()) == (trade.open_cycle, 1)


def test_the_timeline_filters_and_shows_why_a_cycle_went_wrong(user, result):
    result.show_tab("AI cycles")
    timeline = result.explorer.timeline
    timeline.filters["DROPPED"].click()
    timeline.filters["ERROR"].click()
    assert timeline.table.rows == [1, 2]
    timeline.search.setText("WRONG SIDE")
    assert timeline.table.rows == [2]
    timeline.table.selectRow(0)
    assert "Dropped: The SL is on the wrong side" in user.read(result.explorer.inspector)


def test_playback_hides_the_future(user, result):
    result.show_tab("AI cycles")
    explorer, trade = result.explorer, result.story.trades[0]
    explorer.playback.go_to(trade.open_cycle)
    last = explorer.chart.prices.candles[-1:]
    assert (last.time[0], last.high[0]) == (trade.open_time, last.low[0])
    assert (explorer.trades.rows, explorer.timeline.table.rows[-1]) == ([], trade.open_cycle)
    assert f"{trade.net:+.2f}" not in user.read(explorer.inspector)
    explorer.playback.step(1)
    assert explorer.selection.cycle == trade.open_cycle + 1
    explorer.playback.leave()
    assert len(explorer.trades.rows) == len(result.story.trades)


def test_text_stays_text_on_every_tab(window, result, settle):
    result.show_tab("AI cycles")
    result.explorer.pick_cycle(2)
    for index in range(result.tabs.count()):
        result.tabs.setCurrentIndex(index)
        settle()
        assert not window.grab().isNull()
    showing = [label for label in window.findChildren(QLabel) if MARKUP in label.text()]
    assert len(showing) > 1 and {label.textFormat() for label in showing} == {
        Qt.TextFormat.PlainText
    }


def test_the_verdict_leads_to_evidence_and_what_if(user, result, settle):
    user.press(result.overview, "Evidence")
    costs = result.evidence.sections["costs"]
    (what_if,) = [each for each in costs.children() if hasattr(each, "form")]
    what_if.form.load({"delay": 3})
    user.press(costs, "Book it again")
    settle()
    assert what_if.table.rows[-1][0] == "3 minutes late"


def test_a_run_from_elsewhere_is_unread_until_opened_and_can_be_noted_exported_and_deleted(
    qtbot, ctx, window, user, run_id, settle, tmp_path
):
    page = window.page(Page.BACKTESTS)
    qtbot.waitUntil(lambda: [run.unread for run in page.list.table.rows] == [True], **WAIT)
    page.list.table.selectRow(0)
    user.press(page.list, "Open")
    qtbot.waitUntil(lambda: not get_run(ctx.home, run_id).unread, **WAIT)

    def write_a_note(dialog):
        dialog.findChild(QPlainTextEdit).setPlainText("Promising")
        user.press(dialog, "Save")

    user.will(write_a_note, tmp_path / "report.html", tmp_path / "suite", "Delete")
    user.pick(page.result, "Notes…")
    user.pick(page.result, "HTML report…")
    user.pick(page.result, "Pin as test…")
    settle()
    assert get_run(ctx.home, run_id).notes == "Promising"
    assert (tmp_path / "report.html").exists() and list((tmp_path / "suite").glob("*.json"))
    user.pick(page.result, "Delete…")
    qtbot.waitUntil(lambda: page.currentWidget() is page.list and not list_runs(ctx.home), **WAIT)


@pytest.mark.parametrize(("net", "tone"), [(0.01, "success"), (0, ""), (-0.01, "danger")])
def test_breaking_even_is_coloured_as_neither_a_win_nor_a_loss(home, run_id, net, tone):
    story = read_story(home, run_id)
    story = replace(story, trades=[t.model_copy(update={"net": net}) for t in story.trades])
    outcome = next(s for s in sections(story, story.at_trade(0)) if s.title == "Result")
    assert outcome.lines[0][1] == tone
