"""The luck test: how long it takes. `habits` measures how often it is fooled."""

from functools import partial

from benchmarks import peers, workload
from benchmarks.harness import Figure, best_of
from cortiq.analysis.bets import bets_of
from cortiq.analysis.luck import luck_test
from cortiq.engine.fixed import FixedDecision, book_fixed
from cortiq.engine.replay import Replay
from cortiq.session.scenario import Scenario
from cortiq.trading.orders import Action


def measure() -> list[Figure]:
    bars = workload.candles()
    scenario = Scenario(workload.session(), workload.SPEC, bars, workload.START, workload.end())
    replay = Replay(scenario)
    orders = []
    for bar in range(1, len(bars), len(bars) // 200)[:200]:
        bid = bars.close.item(bar - 1)
        order = Action("BUY", sl=bid - workload.STOP, tp=bid + workload.TARGET, lots=0.01)
        orders.append(FixedDecision(bars.time.item(bar), workload.SYMBOL, [order]))
    book_fixed(replay, orders)
    ours = best_of(lambda: luck_test(replay, bets_of(replay)))
    theirs = 4 * best_of(partial(peers.backtesting_py, workload.frame(bars)))
    return [
        Figure(
            f"The luck test of {len(replay.portfolio.trades)} trades over a year",
            ours,
            peer="four runs of backtesting.py",
            theirs=theirs,
        ),
    ]
