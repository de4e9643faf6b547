import pytest

from cortiq.market.presets import find_preset
from services.context.coverage import read_coverage
from services.library.documents import SESSIONS
from services.runs.preflight.request import RunRequest
from tests.builders import DAY, MONDAY, session, store, walk
from ui.desktop.context_layers.coverage import CoveragePanel
from ui.desktop.navigation import Page
from ui.desktop.result.explorer import Explorer
from ui.presenters.story import read_story

NAMES = ["EURUSD", "USDJPY"]
HOURS = {"start": "07:00", "end": "12:00", "close_at_end": True}


@pytest.fixture
def pair(home):
    store(home, walk(5, start=MONDAY - 3 * DAY))
    store(home, walk(5, 5, MONDAY - 3 * DAY), "USDJPY", find_preset("USDJPY").spec)
    return lambda **changes: session(symbol="", symbols=NAMES, hours=HOURS, **changes)


def test_the_chart_follows_the_selection_to_its_symbol(qtbot, ctx, home, backtests, pair, settle):
    run_id = backtests.start(RunRequest(pair(), MONDAY, MONDAY + 2 * DAY))
    backtests.job(run_id).result(60)
    qtbot.addWidget(explorer := Explorer(ctx))
    explorer.show_story(whole := read_story(home, run_id))
    for symbol, digits in zip(NAMES, (5, 3), strict=True):
        own = [index for index, trade in enumerate(whole.trades) if trade.symbol == symbol]
        explorer.pick_trade(own[-1])
        settle()
        story, table = explorer.story, explorer.trades
        assert explorer.symbol.value() == story.symbol == symbol
        assert story.charted_marks().exits["price"].tolist() == [
            whole.trades[index].close_price for index in own
        ]
        assert story.charted_trade(len(own) - 1) == own[-1]
        cells = {column.title: column.text(own[-1]) for column in table.source.columns}
        assert cells["Symbol"] == symbol and len(cells["Entry"].partition(".")[2]) == digits
        at_opening = story.at_candle(MONDAY + 7 * 3600, MONDAY + 7 * 3600 + 900)
        assert story.cycle(at_opening.cycle).symbol == symbol

    explorer.playback.go_to(1)
    assert len(explorer.story.entries) == 2 and len(explorer.story.charted_marks().cycles) == 1


def test_the_editor_takes_a_list_of_symbols_a_screen_and_a_ranking(ctx, window, user):
    ctx.go(Page.SESSIONS)
    sessions = window.page(Page.SESSIONS)
    user.press(sessions, "New session")
    parts = sessions.editor.form.parts
    parts["symbol"].input.setText("EURUSD, eurusd")
    assert not sessions.save() and "once" in parts["symbol"].field.error
    parts["symbol"].input.setText("EURUSD, USDJPY")
    parts["provider"].load({"kind": "baseline"})
    parts["screen"].switch.setChecked(True)
    parts["rank"].switch.setChecked(True)
    assert sessions.save() and not sessions.editor.dirty
    saved = SESSIONS.get(ctx.home, "New session").content
    assert (saved.symbols, saved.screen.top, saved.rank.by) == (tuple(NAMES), 3, "score")
    parts["symbol"].input.setText("USDJPY")
    assert sessions.save() and SESSIONS.get(ctx.home, "New session").content.symbol == "USDJPY"


def test_a_day_of_context_is_generated_for_one_symbol_and_the_rest_for_all(
    qtbot, ctx, home, pair, settle
):
    trial = pair(context=[{"name": "Plan", "kind": "preparation"}])
    period = MONDAY, MONDAY + 2 * DAY

    def covered():
        return {name: read_coverage(home, trial.on(name), *period) for name in NAMES}

    def cells():
        settle()
        return [each.layers[0].cells for each in covered().values()]

    qtbot.addWidget(panel := CoveragePanel(ctx))
    panel.show_coverage(trial, *period, covered())
    panel.symbol.set_value("USDJPY")
    assert panel.symbol.currentText() == "USDJPY: 2 missing"
    panel.generate("Plan", ["2024-03-05"])
    assert cells() == [["missing", "missing"], ["missing", "covered"]]
    panel.generate("Plan", None)
    assert cells() == [["covered", "covered"]] * 2
