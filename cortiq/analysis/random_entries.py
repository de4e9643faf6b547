"""Each bet made again at random moments and on both sides, booked by the simulator."""

from bisect import bisect_right
from dataclasses import replace
from statistics import median

import numpy as np
from msgspec import structs
from numpy.random import Generator

from cortiq.analysis.bets import Bet, by_symbol
from cortiq.analysis.copied_rules import Entry, copied
from cortiq.analysis.what_if import as_played
from cortiq.engine.days import trading_days
from cortiq.engine.replay import Replay
from cortiq.market.candles import Floats, Ints, first_true, in_batches
from cortiq.market.clock import DAY, HOUR, MINUTE
from cortiq.market.conditions import Condition
from cortiq.market.gaps import Flags
from cortiq.session.filter import Filter
from cortiq.session.money import Risk
from cortiq.session.scenario import Scenario
from cortiq.trading.blackout import NewsBlackout
from cortiq.trading.feed import PriceFeed
from cortiq.trading.management import Management
from cortiq.trading.orders import LONG, SHORT, Action, ActionResult
from cortiq.trading.simulator import Simulator

NO_LIMIT = 2**40
# A random entry has its bet's size, whatever the balance and the limits would say.
_DEEP_POCKETS = 10.0**12
_NO_RULES = Risk(risk_per_trade_pct=100, allow_no_stop_loss=True)
# A trader whose CLOSEs are gains this often goes by the gain, and not by the clock.
_SNATCHING = 0.8
# How long the copy of a stop order waits for its fill, before it enters at market.
_STOP_ORDER_BARS = 60


def random_entry_results(
    replay: Replay, bets: list[Bet], moments: int, random: Generator
) -> Floats:
    """Net money by bet, moment and side (long, short).

    The first moment is the bet's own, with its real result: a random trader may happen on it too.
    That keeps the test exact however few moments there are.
    """
    groups = by_symbol(bets)
    bars = np.empty((len(bets), moments), np.int64)
    for symbol, places in groups.items():
        own = [bets[place] for place in places]
        bars[places] = _moments(as_played(replay, symbol), own, moments, random)
    # The trader's habits are learnt from all of its bets, though points are a symbol's own.
    snatching = bool(snatched_gains(bets))
    limits = holding_limits(bets, moments, random, snatching=snatching).tolist()
    widenings = stop_widenings(bets, moments, random).tolist()
    sides = (LONG,) if replay.scenario.session.account.kind == "cash" else (LONG, SHORT)
    nets = np.empty((len(bets), moments, 2))
    for symbol, places in groups.items():
        snatched = _gains_by_hand([bets[place] for place in places]) if snatching else []
        gains = random.choice(snatched, (len(places), moments)).tolist() if snatched else None
        booker = _Booker(as_played(replay, symbol), snatching=bool(snatched))
        # In order of time, so that the candles are read once.
        for cell in bars[places].argsort(axis=None).tolist():
            row, moment = divmod(cell, moments)
            number = places[row]
            bet = copy = bets[number]
            if bet.stop and (widening := widenings[number][moment]) > 1:
                copy = copy._replace(stop=round(bet.stop * widening))
            if gains:
                gain = gains[row][moment]
                copy = copy._replace(target=min(gain, bet.target or gain))
            bar, limit = bars.item(number, moment), limits[number][moment]
            results = [
                bet.net if (moment, side) == (0, bet.side) else booker.book(copy, side, bar, limit)
                for side in sides
            ]
            nets[number, moment] = results[0], results[-1]
    return nets / 100


def _moments(scenario: Scenario, bets: list[Bet], count: int, random: Generator) -> Ints:
    """Bars in the same hour of the day as each bet's own, on any day that was played."""
    own = np.array([bet.bar for bet in bets])
    # A pending order can fill outside the session's hours.
    allowed = np.zeros(len(scenario.bars), bool)
    for day in trading_days(scenario):
        allowed[day.first : day.stop] = True
    _leave_out_barred(scenario, allowed)
    allowed[own] = True
    hours = np.empty(len(allowed), np.uint8)
    for first, times in in_batches(scenario.bars.time):
        hours[first : first + len(times)] = scenario.session.local.walls(times) % DAY // HOUR
    drawn = np.empty((len(bets), count), np.int64)
    for hour in np.unique(hours[own]):
        alike, rows = np.flatnonzero(hours == hour), hours[own] == hour
        alike = alike[allowed[alike]]
        drawn[rows] = random.choice(alike, (rows.sum(), count))
    drawn[:, 0] = own
    return drawn


def _leave_out_barred(scenario: Scenario, allowed: Flags) -> None:
    """The run never met the news, or paid the spreads, that its filter kept it from."""
    limits, feed = scenario.session.filter, PriceFeed(scenario)
    if limits.news_minutes:
        allowed &= ~NewsBlackout(scenario).covers(scenario.bars.time)
    if limits.max_spread_points is not None:
        spreads = [batch.spread[rows] for batch, rows in feed.batches(feed.first, feed.end)]
        allowed[feed.first : feed.end] &= np.concatenate(spreads) <= limits.max_spread_points


def snatched_gains(bets: list[Bet]) -> list[int]:
    """For a trader who takes gains by hand and sits on losses, those gains in points.

    They are its real targets. Entries that closed by the clock would have none of its long runs of
    small wins, and a run that happened to escape the large losses would look like skill.
    """
    closes = [bet.closed_at for bet in bets if bet.closed_at is not None]
    gains = _gains_by_hand(bets)
    if len(gains) < max(_SNATCHING * len(closes), len(bets) / 2):
        return []
    # One who is simply right most of the time holds its losers no longer than its winners.
    winners = [bet.parts[-1].bars for bet in bets if (bet.closed_at or 0) > 0]
    losers = [bet.parts[-1].bars for bet in bets if (bet.closed_at or 0) <= 0]
    return gains if losers and median(losers) > 2 * median(winners) else []


def _gains_by_hand(bets: list[Bet]) -> list[int]:
    return [bet.closed_at for bet in bets if bet.closed_at is not None and bet.closed_at > 0]


def holding_limits(bets: list[Bet], count: int, random: Generator, *, snatching: bool) -> Ints:
    """The bars after which each entry is closed, if its stop or target has not come first.

    Where the market ended a bet, the trader's own limit is only known to be later. Cutting the
    entry short there would make random traders swing less than the run, and luck look like skill.
    So that limit is drawn from the run's later exits, by the Kaplan-Meier estimate.
    """
    held = np.array([bet.parts[-1].bars for bet in bets])
    chosen = np.array([bet.parts[-1].chosen for bet in bets])
    if snatching:
        chosen &= [(bet.closed_at or 0) <= 0 for bet in bets]
    order = np.lexsort((~chosen, held))
    surviving = np.cumprod(1 - chosen[order] / np.arange(len(bets), 0, -1))
    levels = surviving[order.argsort()][:, None] * random.random((len(bets), count))
    later = np.append(held[order], NO_LIMIT)[(-surviving).searchsorted(-levels, "right")]
    return np.where(chosen[:, None], held[:, None], later)


def stop_widenings(bets: list[Bet], count: int, random: Generator) -> Floats:
    """How far away each entry's stop stands, as a multiple of its bet's first stop.

    A trader who gives way as the price nears its stop risks more than the first stop shows, also
    on the bets that won without need of it. So those draw from the bets whose stop was put to the
    test. One that was widened and never hit might have gone on, and counts as the run's widest.
    """
    own = np.array([bet.widened for bet in bets])
    stopped = np.array([bet.stopped for bet in bets])
    if own.max() == 1:
        return np.ones((len(bets), count))
    tested = np.where(stopped, own, own.max())[stopped | (own > 1)]
    drawn = np.maximum(random.choice(tested, (len(bets), count)), own[:, None])
    return np.where(stopped[:, None], own[:, None], drawn)


class _Booker:
    """Books one random entry at a time, on an account of its own."""

    def __init__(self, scenario: Scenario, *, snatching: bool) -> None:
        rules = {"risk": _NO_RULES, "filter": Filter()}
        session = scenario.session.model_copy(
            update=rules | dict.fromkeys(("rank", "screen", "challenge"))
        )
        free = replace(scenario, session=session, capital=_DEEP_POCKETS)
        self._simulator = Simulator([free], stop_outs=False)
        (self._engine,) = self._simulator.engines
        self._feed, self._snatching = self._engine.feed, snatching
        self._bars = scenario.bars
        self._spec, self._slippage = scenario.spec, session.costs.slippage_points
        days = trading_days(scenario) if session.ends_days_flat else []
        self._stops = [*(day.stop for day in days), self._feed.end]

    def book(self, bet: Bet, side: int, bar: int, limit: int) -> float:
        """Its net, in cents."""
        simulator, portfolio, times = self._simulator, self._simulator.portfolio, self._feed.times
        before, left = portfolio.balance, bet.steps
        stop = self._stops[bisect_right(self._stops, bar)]
        away = max(bet.past_open - self._slippage, 0)
        if away:
            bar, away = self._stop_order_fill(side, away, bar, min(bar + _STOP_ORDER_BARS, stop))
        simulator.start_over_at(times[bar])
        action = self._entry(bet, side, bar, away)
        if (rules := action.management) and (met := self._met_already(rules, bar)):
            # The trader would not have entered against its own exit. Leaving at once would make
            # random traders swing less than the run, so this one stays as long as the bet did.
            unmet = tuple(each for each in rules.exit_when if each not in met)
            action = structs.replace(action, management=rules._replace(exit_when=unmet))
            limit = bet.parts[-1].bars if bet.ended_by_condition else limit
        entry, played = self._act(bar, action), bar + 1
        for part in bet.parts:
            if not part.chosen and part.steps < left:
                # A target, which the simulator takes if this entry comes so far.
                left -= part.steps
                continue
            due = min(max(bar + (limit if part.steps == left else part.bars), played), stop)
            simulator.play_until(times[due - 1] + MINUTE)
            if not portfolio.positions or due == stop:
                break
            self._act(due, Action("CLOSE", fraction=part.steps / left))
            left, played = left - part.steps, due + 1
        simulator.close_all(self._engine, "END")
        if not entry.price:
            return 0
        return portfolio.balance - before + self._correction(bet, bar, entry.price)

    def _stop_order_fill(self, side: int, away: int, first: int, stop: int) -> tuple[int, int]:
        """The bar that fills a stop order which is put so far `away` from each open, and that
        distance, or else the last bar and 0.

        Such an order gets its level though the price jumps past it. That gain is no skill, so
        random traders get it too.
        """
        bars = self._bars[first : stop - 1]
        moves = bars.high - bars.open if side == LONG else bars.open - bars.low
        return (first + hit, away) if (hit := first_true(moves >= away)) >= 0 else (stop - 1, 0)

    def _met_already(self, rules: Management, bar: int) -> list[Condition]:
        holding = self._engine.held.readings.holding
        return [each for each in rules.exit_when if holding(each, bar, bar + 1)[0]]

    def _act(self, bar: int, action: Action) -> ActionResult:
        submission = (self._engine, bar, (action,))
        return self._simulator.play_minute(self._feed.times[bar], (submission,))[0][0]

    def _correction(self, bet: Bet, bar: int, price: int) -> float:
        """In cents, for where the simulator's fills are not the ones that the bet would get."""
        feed, point_value, money = self._feed, self._engine.held.pricing.point_value, 0.0
        if bet.by_limit:
            # A random entry is at market, but a limit order does not slip.
            money += self._slippage * bet.steps * point_value(bar, price)
        if self._snatching and (last := self._simulator.portfolio.trades[-1]).reason == "TP":
            # A gain that is taken by hand gets the market's price, not the level's.
            feed.seek_time(last.close_time)
            quote = feed.close + feed.spread if last.side == SHORT else feed.close
            beyond = last.side * (quote - last.close_price) - self._slippage
            money += beyond * last.steps * point_value(feed.bar, quote)
        return 100 * money

    def _entry(self, bet: Bet, side: int, bar: int, away: int) -> Action:
        """At market, or else by a stop order so many points `away` from the open."""
        self._feed.seek(bar)
        bid = self._feed.open + side * away
        ask = bid + self._feed.spread
        enters, exits = (ask, bid) if side == LONG else (bid, ask)
        fill = enters + (0 if bet.by_limit else side * self._slippage)
        # Where the spread is wider than it was for the bet, a level moves out to be accepted.
        nearest = max(self._spec.stops_level, 1)
        sl = tp = 0
        if bet.stop is not None:
            sl = fill - side * max(bet.stop, side * (fill - exits) + nearest)
        if bet.target is not None:
            tp = fill + side * max(bet.target, nearest)
        rules = None
        if bet.managed:
            rules = copied(*bet.managed, Entry(side, fill, fill - enters + bid), self._spec)
            rules = rules if sl > 0 else rules._replace(break_even_at_r=None)
        return Action(
            "BUY" if side == LONG else "SELL",
            "STOP" if away else "MARKET",
            enters if away else None,
            sl if sl > 0 else None,
            tp if tp > 0 else None,
            self._spec.lots(bet.steps),
            management=rules,
        )
