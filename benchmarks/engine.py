"""The engine alone: scripted decisions, with no prompt or journal."""

from functools import partial

from benchmarks import peers, workload
from benchmarks.harness import Figure, side_by_side
from cortiq.analysis.curve import equity_curve
from cortiq.engine.replay import Replay
from cortiq.market.candles import Candles
from cortiq.market.clock import HOUR, MINUTE
from cortiq.prompt.decision import Decision, Trigger
from cortiq.session.scenario import Scenario
from cortiq.trading.orders import Action

THREE_A_DAY = 8 * HOUR


def scenario(bars: Candles) -> Scenario:
    return Scenario(workload.session(), workload.SPEC, bars, workload.START, int(bars.time[-1]) + 1)


def play(scenario: Scenario, every: int = HOUR) -> int:
    replay, closes = Replay(scenario), scenario.bars[:].close.data
    scheduler = replay.symbols[workload.SYMBOL].scheduler
    trigger = Trigger(after_minutes=every // MINUTE)
    wait = Decision((), trigger)
    while replay.advance():
        if replay.portfolio.positions:
            replay.act(wait)
        else:
            bid = closes[scheduler.bar - 1]
            buy = Action("BUY", "MARKET", None, bid - workload.STOP, bid + workload.TARGET, 0.01)
            replay.act(Decision((buy,), trigger))
    equity_curve(replay)
    return len(replay.portfolio.trades)


def measure() -> list[Figure]:
    bars = workload.candles()
    ours, frame = scenario(bars), workload.frame(bars)
    figures = []
    for name, peer, every in (
        ("backtesting.py", peers.backtesting_py, HOUR),
        ("wickra-backtest", peers.wickra, HOUR),
        ("vectorbt", peers.vectorbt, HOUR),
        ("vectorbt", peers.vectorbt, THREE_A_DAY),
    ):
        # These first calls also let vectorbt compile.
        trades, their_trades = play(ours, every), peer(frame, every)
        mine, theirs = side_by_side(partial(play, ours, every), partial(peer, frame, every))
        pace = "hourly" if every == HOUR else "three decisions a day"
        figures.append(
            Figure(
                f"Engine alone, a year, {pace} ({trades:,} trades)",
                mine,
                peer=f"{name} ({their_trades:,} trades)",
                theirs=theirs,
            )
        )
    return figures
