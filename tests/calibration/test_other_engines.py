import warnings

import pandas as pd
from backtesting import Backtest, Strategy

from cortiq.calibration import rig
from cortiq.market.candles import PRICES
from cortiq.prompt.decision import Decision, Trigger
from tests.calibration.random_cases import (
    assert_engines_agree,
    random_account,
    random_case,
    second_book,
)


def test_the_second_engine_agrees_on_every_trade_and_on_equity():
    exits, rules = set(), set()
    for seed in range(300):
        second, replies = second_book(case := random_case(seed))
        assert_engines_agree(case, second, replies)
        rules |= set(+second.reached)
        exits |= {trade["exit_reason"] for trade in second.account.trades}
    assert exits == {"STOP_OUT", "SL", "TP", "CLOSE", "SESSION_END", "END"}
    assert rules == {
        *("when", "exitWhen", "break-even", "trail", "OCO at the open", "OCO in the range"),
        *("target", "target closes all", "target dropped", "entry news", "entry spread"),
        *("filter condition", "filter news", "filter spread"),
    }


def test_the_second_engine_agrees_on_several_symbols_with_ranking_and_a_screen():
    rules = set()
    for seed in range(60):
        second, replies = second_book(case := random_account(seed))
        assert_engines_agree(case, second, replies)
        rules |= set(+second.reached)
    assert rules >= {"screened out", "under min_score", "ranked out"}


def test_backtesting_py_books_the_same_bracket_orders():
    bars, every = rig.walk(5, 6000), 30

    def bracket(bar):
        side, last = (1, -1)[bar // every % 2], int(bars.close[bar - 1])
        return side, last - side * 50, last + side * 70

    def ours(view):
        bar = rig.bar_of(view.time)
        side, sl, tp = bracket(bar)
        due = bar % every == 0 and not view.positions
        return Decision((rig.market(side, sl=sl, tp=tp),) * due, Trigger(every - bar % every))

    class Theirs(Strategy):
        def init(self):
            pass

        def next(self):
            if (bar := len(self.data)) % every == 0 and not self.position:
                side, sl, tp = bracket(bar)
                (self.buy if side > 0 else self.sell)(size=1, sl=sl, tp=tp)

    frame = pd.DataFrame(
        {name.title(): getattr(bars, name) * 1.0 for name in PRICES},
        pd.to_datetime(bars.time, unit="s"),
    )
    with warnings.catch_warnings(action="ignore"):
        found = Backtest(frame, Theirs, cash=10**9).run()["_trades"]
    theirs = found[["Size", "EntryBar", "EntryPrice", "ExitBar", "ExitPrice"]].values.tolist()
    trades = rig.trade(rig.scenario(bars), ours).portfolio.trades
    booked = [
        [t.side, rig.bar_of(t.open_time), t.open_price, rig.bar_of(t.close_time), t.close_price]
        for t in trades
        if t.reason != "END"
    ]
    assert len(theirs) > 50 and booked == theirs
