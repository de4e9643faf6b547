"""Traders with habits but no skill, and one who can see ahead.

Distances are written for a market whose minutes span 10 points, and scale with the candles.
"""

from functools import lru_cache

from cortiq.engine.replay import Replay
from cortiq.market.conditions import read_condition, read_value
from cortiq.prompt.decision import Decision, Trigger
from cortiq.trading.management import Management, Target
from cortiq.trading.orders import Action


def trade(scenario, habit, random):
    """`habit` gives the actions at each cycle, and the minutes until the next."""
    replay = Replay(scenario)
    while replay.advance():
        actions, minutes = habit(replay, random)
        replay.act(Decision(tuple(actions), Trigger(after_minutes=minutes)))
    return replay


def order(replay, side, stop, target=None, lots=0.1, **fields):
    price = fields.get("price") or bid(replay)
    sl, tp = price - side * points(replay, stop), target and price + side * points(replay, target)
    return Action("BUY" if side > 0 else "SELL", sl=sl, tp=tp, lots=lots, **fields)


def points(replay, distance):
    return round(distance * _scale(replay))


@lru_cache(maxsize=1)
def _scale(replay):
    bars = replay.scenario.bars
    return float((bars.high - bars.low).mean()) / 10


def bid(replay):
    return replay.due[0].last_close


def coin(random):
    return random.choice((1, -1))


def gain(replay, position):
    return position.side * (bid(replay) - position.price)


def close(position, **fields):
    return Action("CLOSE", ticket=position.ticket, **fields)


def brackets(replay, random):
    return [] if replay.portfolio.positions else [order(replay, coin(random), 60, 120)], 30


def small_targets(replay, random):
    """Wins nine times in ten."""
    return [] if replay.portfolio.positions else [order(replay, coin(random), 220, 30)], 30


def tiny_targets(replay, random):
    """Often wins every time."""
    return [] if replay.portfolio.positions else [order(replay, coin(random), 900, 15)], 20


def widens_its_stop(replay, random):
    """Moves the stop away whenever the price comes near."""
    if not (held := replay.portfolio.positions):
        return [order(replay, coin(random), 70, 40, lots=0.01)], 3
    side, room = held[0].side, points(replay, 60)
    near = side * (bid(replay) - held[0].sl) < room
    return [Action("MOVE_SL", sl=bid(replay) - 2 * side * room)] if near else [], 3


def doubles_after_a_loss(replay, random):
    if replay.portfolio.positions:
        return [], 20
    last = replay.portfolio.trades[-1:]
    steps = 2 * last[0].steps if last and last[0].net < 0 and last[0].steps < 64 else 1
    return [order(replay, coin(random), 70, 80, lots=steps / 100)], 20


def averages_down(replay, random):
    """Adds to a loser, and closes all once they gain together."""
    if not (held := replay.portfolio.positions):
        return [order(replay, coin(random), 600)], 15
    if sum(gain(replay, position) for position in held) > points(replay, 15):
        return [*map(close, held)], 15
    behind = gain(replay, held[-1]) < -points(replay, 50) and len(held) < 3
    return [order(replay, held[0].side, 600)] if behind else [], 15


def waits_with_limits(replay, random):
    if replay.portfolio.positions or replay.portfolio.pending:
        return [], 20
    side = coin(random)
    limit = {"entry": "LIMIT", "price": bid(replay) - side * points(replay, 25)}
    return [order(replay, side, 80, 80, expires_in_minutes=39, **limit)], 20


def snatches_profits(replay, random):
    """Closes any gain by hand, and sits on losses."""
    if held := replay.portfolio.positions:
        return [close(held[0])] if gain(replay, held[0]) > 0 else [], 10
    return [order(replay, coin(random), 200)], 10


def trails(replay, random):
    if not (held := replay.portfolio.positions):
        return [order(replay, coin(random), 80)], 10
    level = bid(replay) - held[0].side * points(replay, 80)
    return [Action("MOVE_SL", sl=level)] if held[0].side * (level - held[0].sl) > 0 else [], 10


def _managed(replay, random, stop, rules, target=None):
    """`rules` gives the entry's managed rules from its side."""
    if replay.portfolio.positions:
        return [], 10
    side = coin(random)
    return [order(replay, side, stop, target, management=rules(side))], 10


def orders_a_trail(replay, random):
    return _managed(replay, random, 80, lambda _: Management(trail=points(replay, 50)))


def breaks_even(replay, random):
    return _managed(replay, random, 70, lambda _: Management(break_even_at_r=0.5), target=140)


def takes_targets(replay, random):
    """Takes most off early, and trails the rest."""

    def rules(side):
        first = Target(bid(replay) + side * points(replay, 30), 0.7)
        return Management(0.3, points(replay, 60), (first,))

    return _managed(replay, random, 100, rules)


def exits_on_a_close(replay, random):
    def rules(side):
        level = replay.scenario.spec.text(bid(replay) + side * points(replay, 15))
        gained = read_condition(f"M5 close {'>' if side > 0 else '<'} {level}")
        return Management(exit_when=(gained,))

    return _managed(replay, random, 120, rules)


def rides_an_average(replay, random):
    """Enters on the side of the average that the price is on, and leaves as it crosses back."""
    if replay.portfolio.positions:
        return [], 5
    due, average = replay.due[0], "M5 EMA(20)"
    side = (
        1 if bid(replay) > due.held.readings.value(read_value(average), due.scheduler.bar) else -1
    )
    crossed = read_condition(f"M5 close {'<' if side > 0 else '>'} {average}")
    return [order(replay, side, 300, management=Management(exit_when=(crossed,)))], 5


def straddles(replay, random):
    """A stop order on each side, of which the first to fill cancels the other."""
    if replay.portfolio.positions or replay.portfolio.pending:
        return [], 10
    away = points(replay, random.randint(15, 35))
    stops = {side: {"entry": "STOP", "price": bid(replay) + side * away} for side in (1, -1)}
    return [order(replay, side, 60, 90, oco="both", **at) for side, at in stops.items()], 10


def triples(replay, random):
    """Makes every bet three times over."""
    return [*map(close, replay.portfolio.positions), *[order(replay, coin(random), 500)] * 3], 90


def scales_out(replay, random):
    if not (held := replay.portfolio.positions):
        return [order(replay, coin(random), 80, 160)], 15
    return [close(held[0], fraction=0.5)] if held[0].steps == 10 else [], 15


def tosses_hourly(replay, random):
    return [*map(close, replay.portfolio.positions), order(replay, coin(random), 500)], 60


def always_buys(replay, random):
    return [*map(close, replay.portfolio.positions), order(replay, 1, 500)], random.randint(40, 100)


def chases_wild_moments(replay, random):
    if replay.portfolio.positions:
        return [close(replay.portfolio.positions[0])], 10
    bars, now = replay.scenario.bars, replay.scenario.bars.index(replay.time)
    spans = bars.high[now - 10 : now] - bars.low[now - 10 : now]
    wild = now > 10 and spans.mean() > points(replay, 11)
    return [order(replay, coin(random), 800)] if wild else [], 10


def sees_ahead(accuracy, minutes=45):
    def habit(replay, random):
        opens, now = replay.scenario.bars.open, replay.scenario.bars.index(replay.time)
        right = 1 if opens[min(now + minutes, len(opens) - 1)] > opens[now] else -1
        side = right if random.random() < accuracy else -right
        return [*map(close, replay.portfolio.positions), order(replay, side, 500)], minutes

    return habit


WITHOUT_SKILL = [
    brackets,
    small_targets,
    snatches_profits,
    trails,
    triples,
    scales_out,
    always_buys,
    chases_wild_moments,
    tiny_targets,
    widens_its_stop,
    doubles_after_a_loss,
    averages_down,
    waits_with_limits,
]
WITH_MANAGED_ORDERS = [
    orders_a_trail,
    breaks_even,
    takes_targets,
    exits_on_a_close,
    rides_an_average,
    straddles,
]
