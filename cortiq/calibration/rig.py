"""What the calibrations share: one instrument, plain traders, and a way to fail."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cortiq.engine.replay import Replay
from cortiq.engine.trader import Prompter
from cortiq.errors import CortiqError
from cortiq.market.candles import Candles
from cortiq.market.clock import MINUTE, from_iso
from cortiq.market.generated import random_walk
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.decision import Decision, Trigger
from cortiq.prompt.view import View
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from cortiq.trading.orders import Action

START = from_iso("2024-03-04T00:00Z")
PRICE = 100_000
# One point on one lot is one dollar, and so 100 cents.
SPEC = SymbolSpec(digits=2, tick_size=0.01, tick_value=1, contract_size=100)
Rule = Callable[[View], Decision]


class MiscalibratedError(CortiqError):
    """The engine gave another answer than the known one."""


def expect(actual: object, known: object, what: str) -> None:
    if actual != known:
        raise MiscalibratedError(f"{what}: expected {known!s:.200}, but got {actual!s:.200}.")


def path(closes: ArrayLike, spread: int = 0) -> Candles:
    """Each bar runs straight from the last close to its own."""
    close = PRICE + np.asarray(closes)
    opens = np.concatenate((close[:1], close[:-1]))
    return Candles.of(
        time=START + MINUTE * np.arange(len(close)),
        open=opens,
        high=np.maximum(opens, close),
        low=np.minimum(opens, close),
        close=close,
        spread=np.full(len(close), spread),
    )


def walk(seed: int, count: int = 600, spread: int = 0) -> Candles:
    return random_walk(START + MINUTE * np.arange(count), seed, PRICE, spread=spread)


def scenario(bars: Candles, capital: float = 10**6, **costs: Any) -> Scenario:
    frames = [
        {"timeframe": "H1", "candles": 4, "indicators": ["ATR(3)"], "chart": True},
        {"timeframe": "M5", "candles": 8, "indicators": ["EMA(5)", "RSI(5)"]},
    ]
    session = {
        "name": "Calibration",
        "symbol": "KNOWN",
        "provider": {"kind": "baseline"},
        "playbooks": [{"name": "None"}],
        "data_package": {"timeframes": frames, "account": True, "trade_history": 3},
        "risk": {"risk_per_trade_pct": 100, "allow_no_stop_loss": True},
        "costs": {"swap": False} | costs,
    }
    end = bars.time.item(-1) + MINUTE
    return Scenario(Session.parse(session), SPEC, bars, START, end, capital)


class RuleTrader:
    """Decides by a rule. Given `prompts`, it adds the digest of each cycle's prompt to them."""

    def __init__(self, scenario: Scenario, rule: Rule, prompts: list[str] | None = None) -> None:
        self._prompter, self._rule, self._prompts = Prompter([scenario]), rule, prompts

    def decide(self, view: View) -> Decision:
        if self._prompts is not None:
            self._prompts.append(self._prompter.request(view).digest())
        return self._rule(view)


def trade(scenario: Scenario, rule: Rule, prompts: list[str] | None = None) -> Replay:
    return Replay(scenario).run(RuleTrader(scenario, rule, prompts))


def bar_of(time: int) -> int:
    """Every series here has a bar each minute from START."""
    return (time - START) // MINUTE


def market(side: int, **fields: Any) -> Action:
    return Action("BUY" if side > 0 else "SELL", lots=1, **fields)


def keeps_to_sides(sides: Sequence[int]) -> Rule:
    """Holds one lot on the side that is given for each bar, or nothing for 0."""

    def trader(view: View) -> Decision:
        held, wanted = sum(each.position.side for each in view.positions), sides[bar_of(view.time)]
        actions = [Action("CLOSE")] if held else []
        if wanted:
            actions.append(market(wanted))
        return Decision(tuple(actions) if held != wanted else (), Trigger(after_minutes=1))

    return trader


def random_sides(seed: int, count: int = 600) -> list[int]:
    dice = random.Random(seed)
    return [side for _ in range(count) for side in [dice.choice((1, 0, -1))] * dice.randint(1, 20)]


def bracketing(seed: int, scale: int = 1) -> Rule:
    """Places market, limit and stop orders with an SL and a TP, from the last close alone."""

    def trader(view: View) -> Decision:
        dice, last = random.Random(seed * 1_000_003 + bar_of(view.time)), view.bid
        side, away, stop, target = dice.choice((1, -1)), *dice.sample(range(8, 40), 3)
        entry, way = dice.choice((("MARKET", 0), ("LIMIT", -1), ("STOP", 1)))
        price = last + way * side * away * scale
        levels = {"sl": price - side * stop * scale, "tp": price + side * target * scale}
        order = market(side, entry=entry, price=price, expires_in_minutes=30, **levels)
        return Decision((order,), Trigger(dice.randint(5, 40), on_trade_event=dice.random() < 0.5))

    return trader


def gross(replay: Replay) -> int:
    """In points."""
    return sum(trade.gross for trade in replay.portfolio.trades) // 100


def net(replay: Replay) -> float:
    return sum(trade.net for trade in replay.portfolio.trades) / 100
