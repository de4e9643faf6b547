import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from PySide6.QtCore import Qt

from cortiq.analysis.rows import EquityPoints
from cortiq.market.clock import clock
from services.runs.preflight.request import RunRequest
from services.store.journal import read_prompt
from tests.builders import DAY, MONDAY, session, store, walk
from tests.faults.processes import HOURS
from ui.desktop.charts.indicators import TAG_HEIGHT, level_places
from ui.desktop.navigation import Page
from ui.desktop.result.run_chart import RunChart
from ui.export.plots import equity_plot

PACKAGE = {
    "levels": ["today", "yesterday", "pivots"],
    "swings": ["M15"],
    "timeframes": [
        {"timeframe": "H1", "candles": 4, "indicators": ["SMA(5)"]},
        {"timeframe": "M15", "candles": 16, "indicators": ["EMA(4)", "Bollinger(8,2)", "RSI(3)"]},
    ],
}


@pytest.fixture
def result(qtbot, home, backtests, ctx, window, settle, monkeypatch):
    # So that the indicators are worked out in several spans.
    monkeypatch.setattr("cortiq.engine.viewer.SPAN_BARS", 1)
    store(home, walk(8, 3, MONDAY - 3 * DAY))
    trial = session(hours=HOURS, data_package=PACKAGE)
    run_id = backtests.start(RunRequest(trial, MONDAY, MONDAY + 3 * DAY))
    backtests.job(run_id).result()
    ctx.open_run(run_id)
    page = window.page(Page.BACKTESTS).result
    qtbot.waitUntil(lambda: bool(page.story), timeout=30_000)
    page.show_tab("AI cycles")
    settle()
    return page


def test_the_chart_shows_each_prompts_indicators_and_levels(home, result, settle):
    explorer, count = result.explorer, len(result.story.entries)
    plot = explorer.chart.prices
    for number in (1, count // 2, count):
        explorer.pick_cycle(number)
        settle()
        prompt, legends = read_prompt(home, result.run_id, number).text, plot.legends(None)
        assert len(legends) == 4
        for (title, _), *values in legends:
            lines = re.findall(rf"^{re.escape(title.split()[1])}.*: .* (\S+)$", prompt, re.M)
            assert [text for text, _ in values] == lines
        told = re.findall(r"(?:today|yesterday|pivot|M15 swing) \w+((?: \d\.\d{5})+)", prompt)
        assert told and {level.price for level in plot.levels} == {
            float(price) for prices in told for price in prices.split()
        }
        rows = sorted(row for _, row in level_places(plot.scale_now(), plot.levels, 40, 280))
        assert rows and all(b - a >= TAG_HEIGHT - 1e-6 for a, b in pairwise(rows))


def test_playback_hides_the_indicators_of_the_future(result):
    result.explorer.playback.go_to(5)
    plot = result.explorer.chart.prices
    own = plot.indicators[0].at(plot.times[-2:])[0]
    assert np.isnan(own).tolist() == [False, True]


def test_the_chart_fills_the_window_and_gives_it_back(qtbot, user, ctx, window, result):
    chart = result.explorer.chart
    usual = chart.size()
    assert window.height() == 720 and chart.prices.box.height() >= 280
    with qtbot.waitActive(window):
        window.activateWindow()
    qtbot.keyClick(window, Qt.Key.Key_F11)
    qtbot.waitUntil(lambda: chart.width() > 1200 and chart.height() > 600)
    assert [pane.indicator.title for pane in chart.oscillators] == ["M15 RSI(3)"]
    assert not window.grab().isNull()
    qtbot.keyClick(window, Qt.Key.Key_Escape)
    qtbot.waitUntil(lambda: chart.size() == usual)
    assert not chart.oscillators[0].isVisible()
    user.press(chart, "Fill the window (F11)")
    assert not window.sidebar.isVisible()
    ctx.go(Page.BACKTESTS)
    assert window.sidebar.isVisible() and not result.header.isHidden()
    ctx.open_run(result.run_id)
    window.resize(window.minimumSize())
    qtbot.waitUntil(chart.timeframe_list.isVisible)
    qtbot.keyClick(chart.timeframe_list, Qt.Key.Key_Down)
    assert chart.timeframe == "M30" and not chart.timeframes.isVisible()


def test_the_brokers_time_and_hidden_lines_are_remembered(qtbot, ctx, user, result, settle):
    chart = result.explorer.chart
    for choice in ("The broker’s time", "Indicators", "Levels"):
        user.pick(chart, choice)
        settle()
    noon = chart.prices.index_of(MONDAY + DAY // 2)
    assert chart.prices.index_text(noon).endswith("14:00")
    assert not chart.prices.indicators and not chart.prices.levels
    qtbot.addWidget(later := RunChart(ctx))
    assert [key for key, action in later.choices.items() if action.isChecked()] == ["broker time"]


def test_the_overview_keeps_its_scales_and_opens_at_the_verdict(qtbot, result):
    result.show_tab("Overview")
    overview, money = result.overview, result.story.equity
    soaring = money.equity[0] * np.linspace(1, 3, len(money.time))
    overview.show_story(replace(result.story, equity=money._replace(buy_and_hold=soaring)))
    assert overview.held.isVisible() and overview.equity.scale_now().high < soaring[-1] / 2
    bar = overview.scroll_area.verticalScrollBar()
    qtbot.waitUntil(lambda: bar.maximum() > 0)
    axis, scale = overview.drawdown.value_axis, overview.drawdown.scale_now()
    assert axis.tickSpacing(scale.low, scale.high, scale.area.height())[0][0] <= max(money.drawdown)
    bar.setValue(bar.maximum())
    result.open("another")
    assert bar.value() == 0


def test_the_report_gives_buy_and_hold_its_own_scale_only_where_it_needs_one():
    def plotted(held):
        points = EquityPoints(
            time=[0, 60],
            equity=[100, 99],
            drawdown=[0, 1],
            buy_and_hold=[100, held],
            days=[],
            daily_equity=[],
        )
        return equity_plot(points, 100, clock("UTC"))

    assert plotted(101).held_frame is None
    apart = plotted(150)
    assert apart.frame.scale.high < 101 < 150 < apart.held_frame.scale.high
    assert len(apart.drawdown_frame.y_ticks) > 1
