from PySide6.QtCore import Qt

from services.runs.preflight.request import RunRequest
from tests.builders import FOREX, MONDAY, buy, candles, reply, session, store
from ui.desktop.result.explorer import Explorer
from ui.presenters.story import read_story


def test_parts_stay_below_their_position_however_the_list_is_sorted(
    qtbot, ctx, home, server, backtests
):
    spec = FOREX.replace(spread=0)
    store(home, candles(1.2, 1.2, 1.201, 1.202, 1.199, spec=spec), spec=spec)
    steps = [
        [buy(sl=1.194, lots=0.1)] * 2,
        [{"type": "CLOSE", "ticket": 1, "fraction": 0.2}],
        [{"type": "CLOSE", "ticket": 2}],
        [],
    ]
    server.script = [reply(*actions, afterMinutes=1) for actions in steps]
    run_id = backtests.start(RunRequest(session(provider=server.provider()), MONDAY, MONDAY + 300))
    backtests.job(run_id).result()
    qtbot.addWidget(explorer := Explorer(ctx))
    explorer.show_story(read_story(home, run_id))
    table = explorer.trades
    net = len(table.source.columns) - 1

    def nets():
        return [table.source.index(row, net).data() for row in range(len(table.rows))]

    assert nets() == ["+20.00", "-6.00", "+2.00", "-8.00"]
    table.sortByColumn(net, Qt.SortOrder.AscendingOrder)
    assert nets() == ["-6.00", "+2.00", "-8.00", "+20.00"]
    table.selectRow(0)
    assert (explorer.selection.order, table.current()) == (1, table.rows[0])
