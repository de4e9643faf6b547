"""Managed orders, conditions and notes, as each face tells them."""

import json

import pytest

from services.library.documents import SESSIONS
from services.runs.preflight.request import RunRequest
from tests.builders import MONDAY, PLAIN, candles, reply, session, store
from ui.desktop.navigation import Page
from ui.presenters.inspector import sections
from ui.presenters.story import read_story

RISE = ["100/103/100/103", "103/106/103/106", "106/108/106/108", "108/109/108/109"]
BARS = candles(100, 100, *RISE, "109/109/100/100", 100, "100/104/100/104", 104, 99, 99, 99)
MANAGED = {"type": "BUY", "lots": 1, "sl": 97, "breakEvenAtR": 1, "trail": 4, "playbook": "Break"}
PAIR = [
    {"type": "BUY", "entry": "STOP", "price": 102, "sl": 90, "exitWhen": ["M1 close < 100"]},
    {"type": "SELL", "entry": "STOP", "price": 95, "sl": 105},
]


@pytest.fixture
def run_id(home, server, backtests):
    store(home, BARS, "PLAIN", PLAIN)
    first = {
        "notes": "Hold for the trend.",
        "actions": [MANAGED | {"targets": [{"price": 102, "fraction": 0.5}]}],
        "nextTrigger": {"when": ["M1 low < 101 and M1 high > 108"]},
    }
    grouped = (each | {"oco": "range", "lots": 1} for each in PAIR)
    server.script = [json.dumps(first), reply(*grouped, afterMinutes=99)]
    trial = session(symbol="PLAIN", provider=server.provider())
    started = backtests.start(RunRequest(trial, MONDAY + 120, MONDAY + 13 * 60))
    backtests.job(started).result()
    return started


def told(story, cycle):
    return "\n".join(
        text for each in sections(story, story.at_cycle(cycle)) for text, _ in each.lines
    )


def test_the_inspector_tells_the_rules_and_what_they_did(home, run_id):
    story = read_story(home, run_id)
    for words in (
        "Hold for the trend.",
        "50% off at 102.00, break-even at 1 R, trailing by 4.00, playbook “Break”",
        "Target at 102.00",
        "SL moved to break-even, 100.00",
        "SL trailed to 105.00, in 3 steps",
        "When M1 low < 101 and M1 high > 108",
    ):
        assert words in told(story, 1)
    for words in ("Its condition held: M1 low", "OCO group “range”", "Exit condition at 99.00"):
        assert words in told(story, 2)


def test_the_chart_has_targets_until_they_are_taken_and_links_a_group(qtbot, ctx, window, run_id):
    ctx.open_run(run_id)
    page = window.page(Page.BACKTESTS).result
    qtbot.waitUntil(lambda: bool(page.story), timeout=30_000)
    page.show_tab("Trades")
    assert not page.grab().isNull()
    levels = page.story.marks.levels
    (target,) = levels[levels["kind"] == "Target"]
    assert (target["price"], target["end"]) == (102, MONDAY + 120)
    stops = levels[(levels["kind"] == "SL") & (levels["order"] == 1)]["price"]
    assert [*dict.fromkeys(stops)] == [97, 100, 102, 104, 105]
    assert page.story.marks.links[["low", "high"]].tolist() == [(95, 102)]


def test_rewound_to_a_cycle_nothing_of_its_own_minute_is_managed_yet(home, run_id):
    story = read_story(home, run_id).rewind(1)
    assert ([event.kind for event in story.events], len(story.trades)) == (["filled"], 0)
    assert not len(story.marks.links)


def test_the_command_line_and_the_exports_tell_them_too(cli, run_id, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "150")
    trades = cli("runs", "show", run_id, "--json").json["trades"]
    assert [trade["exit_rule"] for trade in trades] == ["TARGET", "TRAIL", "EXIT_WHEN"]
    assert "Break" in cli("runs", "trades", run_id).out
    assert cli("export", run_id, "--html", tmp_path / "report.html").code == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    for words in ("Trailing stop", "Hold for the trend.", "Its condition held", "trailing by 4.00"):
        assert words in page


def test_the_editor_has_the_filter_and_the_levels_and_adds_what_is_named(ctx, window, user):
    package = {"timeframes": [{"timeframe": "M15"}], "levels": ["pivots", "today"]}
    playbook = {"name": "Fade", "entry": "Sell at the Asian high, above the VWAP."}
    SESSIONS.save(ctx.home, "Trial", stored := session(data_package=package, playbooks=[playbook]))
    ctx.open_session("Trial")
    editor = window.page(Page.SESSIONS).editor
    assert editor.content == stored and "M15 VWAP, the Asia range" in editor.lacking.text()
    user.press(editor, "Add to the data package")
    assert editor.content.range_names == ["Asia"] and not editor.lacking.text()

    conditions = editor.form.parts["filter"].parts["when"].input
    conditions.setPlainText("M15 close > Asia high\n\n H1 MACD(12,26,9) > 0")
    editor.form.parts["data_package"].part.parts["swings"].boxes["H1"].click()
    assert editor.check().filter.when == ("M15 close > Asia high", "H1 MACD(12,26,9) > 0")
    assert editor.content.package.swings == ("H1",)
    conditions.setPlainText("M15 close > London high")
    assert editor.check() is None and "is not a value" in editor.form.problem.text()
