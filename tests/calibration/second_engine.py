"""A second engine: the fill rules for one symbol, bar by bar.

It was written from the text of the rules and shares no code with the first. Keep it slow and
obvious.
"""

import math
from collections import namedtuple
from dataclasses import replace
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import pairwise
from zoneinfo import ZoneInfo

from tests.calibration.second_account import DAYS, Contract, Order, exact
from tests.calibration.second_conditions import MINUTES, Conditions, candle

Bar = namedtuple("Bar", "time open high low close spread")


class Dropped(Exception):
    pass


def trading_day_end(hours, time):
    """When the trading day that holds this time ends, or None outside the hours."""
    zone = ZoneInfo(hours["timezone"])
    start, end = (
        timedelta(hours=int(hours[edge][:2]), minutes=int(hours[edge][3:]))
        for edge in ("start", "end")
    )
    end += timedelta(days=end <= start)
    today = datetime.fromtimestamp(time, zone).replace(hour=0, minute=0)
    for day in (today, today - timedelta(days=1)):
        opens, closes = (day + start).timestamp(), (day + end).timestamp()
        if DAYS[day.weekday()] in hours["days"] and opens <= time < closes:
            return closes
    return None


class SecondEngine:
    """`symbol` and `session` are dictionaries, and `trader(engine)` gives a cycle's reply.
    `news` are the times of high-impact events."""

    def __init__(self, desk, symbol, bars, trader, news=()):
        self.desk, self.session, self.account = desk, desk.session, desk.account
        self.symbol, self.trader, self.reached = symbol, trader, desk.reached
        desk.engines.append(self)
        session, self.contract = self.session, Contract(symbol, self.session)
        self.tick = round(exact(symbol["tick_size"]) / self.contract.point)
        self.slip = session["costs"]["slippage_points"]
        self.bars = {bar[0]: self.with_spread(Bar(*bar)) for bar in bars}
        self.next_time = dict(pairwise(self.bars))
        self.pending, self.positions, self.tickets, self.realized = [], [], 0, 0
        self.due, self.trigger, self.asked = True, {}, None
        # The bar being played, and the bid that its positions stand at.
        self.bar = self.previous = self.latest = None
        zone = ZoneInfo(session["hours"]["timezone"] if session["hours"] else "UTC")
        self.conditions, self.news = Conditions(self.snap, zone), news
        self.filter_tests = {}

    def arrive(self, time):
        """True if it has a bar at this time, and an earlier one."""
        if time not in self.bars:
            return False
        self.conditions.open(self.bars[time])
        self.previous, hours = self.conditions.previous, self.session["hours"]
        for text in self.session["filter"]["when"] if self.previous else ():
            if (holds := self.conditions.holds(text)) is not None:
                self.filter_tests[text] = holds
        self.day_end = trading_day_end(hours, time) if hours else math.inf
        return bool(self.previous)

    def wants_a_cycle(self):
        time = self.conditions.bar.time
        self.due = self.due or self.time_is_up(time)
        if not (self.due and self.day_end):
            return False
        if self.positions or self.pending:
            return True
        allowance = self.session["risk"]["max_daily_trades"] or math.inf
        if self.account.halted or self.account.entries_today >= allowance:
            return False
        return self.filter_holds(time, self.previous.spread) and not self.desk.screened_out(self)

    def begin(self):
        self.bar, self.event = self.conditions.bar, False
        self.latest = self.bar.open

    def ends_its_day(self, end):
        hours, following = self.session["hours"], min(self.next_time.get(self.bar.time, end), end)
        return hours and hours["close_at_end"] and self.day_end and following >= self.day_end

    def screen_value(self, text, time):
        """As a price, read at its first bar at or after that time."""
        seen = Conditions(self.snap, self.conditions.zone)
        for bar in self.bars.values():
            seen.open(bar)
            if bar.time >= time:
                return (value := seen.value(text)) and value * self.contract.point
        return None

    # The filter

    def filter_holds(self, time, last_spread):
        fails = bool(self.session["filter"]["when"]) and not any(self.filter_tests.values())
        why = "condition" if fails else self.entries_barred(time, last_spread)
        self.reached[f"filter {why}"] += bool(why)
        return not why

    def entries_barred(self, time, spread):
        minutes, widest = (self.session["filter"][n] for n in ("news_minutes", "max_spread_points"))
        if minutes and any(abs(time - event) <= 60 * minutes for event in self.news):
            return "news"
        return "spread" if widest is not None and spread > widest else None

    # Prices

    def with_spread(self, bar):
        costs = self.session["costs"]
        typical = max(bar.spread, self.symbol["spread"])
        spread = {"typical": typical, "recorded": bar.spread, "none": 0}[costs["spread"]]
        return bar._replace(spread=spread + costs["extra_spread_points"])

    def snap(self, price):
        if price is None:
            return None
        return (
            math.floor(exact(price) / self.contract.point / self.tick + Fraction(1, 2)) * self.tick
        )

    def entry_price(self, side, bid):
        return bid + self.bar.spread if side > 0 else bid

    def exit_price(self, side, bid):
        return bid if side > 0 else bid + self.bar.spread

    def reaches_entry(self, order, bid):
        beyond = order.side * (self.entry_price(order.side, bid) - order.price)
        return beyond <= 0 if order.kind == "LIMIT" else beyond >= 0

    def reaches_sl(self, order, bid):
        price = self.exit_price(order.side, bid)
        return order.sl is not None and order.side * (price - order.sl) <= 0

    def profits_reached(self, order, bid):
        """Its targets and its TP, which has no fraction, nearest first."""
        price = self.exit_price(order.side, bid)
        levels = order.targets + [(order.tp, None)] * (order.tp is not None)
        reached = [level for level in levels if order.side * (price - level[0]) >= 0]
        return sorted(reached, key=lambda level: order.side * level[0])

    def floating(self, order, bid):
        return self.contract.floating(order, self.exit_price(order.side, bid))

    def open_profit(self, bid):
        return sum(self.floating(order, bid) for order in self.positions)

    def profit(self, bid):
        return self.realized + self.open_profit(bid)

    def affordable(self, lots, price, bid):
        free = self.desk.equity({self: bid}) - self.desk.margin()
        return self.contract.margin_per_lot(price) * lots <= free

    # Fills

    def open(self, order, price):
        order.price, order.opened = price, self.bar.time
        order.first_lots = order.lots
        order.one_r = None if order.sl is None else abs(price - order.sl)
        order.margin_per_lot = self.contract.margin_per_lot(price)
        order.commission_per_lot = self.contract.commission(order.lots, price) / order.lots
        self.positions.append(order)
        self.account.entries_today += 1

    def fill_pending(self, order, price):
        self.pending.remove(order)
        bid = price - self.entry_price(order.side, 0)
        price += order.side * self.slip if order.kind == "STOP" else 0
        if self.affordable(order.lots, price, bid):
            self.open(order, price)
            self.event = True
            self.pending = [each for each in self.pending if not order.oco or each.oco != order.oco]

    def fill_entries(self, reached, at_open):
        """In the order in which they were placed; of a group, the nearest to the open first."""
        for order in reached:
            while order in self.pending:
                group = [o for o in reached if o is order or (o.oco and o.oco == order.oco)]
                group = [each for each in group if each in self.pending]
                first = min(group, key=lambda each: abs(each.price - self.bar.open))
                price = self.entry_price(first.side, self.bar.open) if at_open else first.price
                self.fill_pending(first, price)
                if first.opened and len(group) > 1:
                    self.reached["OCO at the open" if at_open else "OCO in the range"] += 1
                    # Prices on one side of the open are passed in a known order.
                    ways = {self.reaches_entry(each, math.inf) for each in group}
                    first.unsure = not at_open and len(ways) > 1

    def take_profits(self, order, levels, price=None):
        for level, fraction in levels:
            if order in self.positions:
                lots = None
                if fraction:
                    order.targets.remove((level, fraction))
                    lots = self.part_to_close(order, self.whole_steps(order.first_lots * fraction))
                    self.reached["target" if lots < order.lots else "target closes all"] += 1
                self.close(order, price or level, "TP", lots)

    def part_to_close(self, order, lots):
        too_small = min(lots, order.lots - lots) < exact(self.symbol["volume_min"])
        return order.lots if too_small else lots

    def close(self, order, price, reason, lots=None):
        lots = lots or order.lots
        price -= 0 if reason == "TP" else order.side * self.slip
        self.realized += self.account.book(self.contract, order, lots, price, self.bar.time, reason)
        order.lots -= lots
        if not order.lots:
            self.positions.remove(order)
        self.event = self.event or (not order.lots and reason in ("SL", "TP", "STOP_OUT"))
        for each in self.desk.engines if self.account.halted else ():
            each.pending.clear()

    def close_all(self, reason):
        self.pending.clear()
        for order in list(self.positions):
            self.close(order, self.exit_price(order.side, self.bar.close), reason)

    # One bar, in order

    def roll_over(self):
        if nights := self.contract.nights(self.previous.time, self.bar.time):
            for order in self.positions:
                swap = self.contract.swap_per_night(order, self.bar.open)
                order.swap_per_lot += nights * swap
        for order in list(self.pending):
            if order.expires <= self.bar.time:
                self.pending.remove(order)
                self.event = True

    def the_open(self):
        bid = self.bar.open
        self.fill_entries([o for o in self.pending if self.reaches_entry(o, bid)], at_open=True)
        for order in list(self.positions):
            if self.reaches_sl(order, bid):
                self.close(order, self.exit_price(order.side, bid), "SL")
            else:
                price = self.exit_price(order.side, bid)
                self.take_profits(order, self.profits_reached(order, bid), price)
        for order in list(self.positions):
            if order.opened < self.bar.time and self.conditions.any_holds(order.exit_when):
                self.close(order, self.exit_price(order.side, bid), "CLOSE")
                self.event = True
                self.reached["exitWhen"] += 1

    def the_range(self):
        bar, fresh = self.bar, list(self.pending)
        reached = [o for o in fresh if any(self.reaches_entry(o, at) for at in (bar.high, bar.low))]
        self.fill_entries(reached, at_open=False)
        for order in list(self.positions):
            sl = self.reaches_sl(order, bar.high) or self.reaches_sl(order, bar.low)
            tp = self.profits_reached(order, bar.high if order.side > 0 else bar.low)
            unsure = (sl and bool(tp)) or (order in fresh and order.unsure)
            if order in fresh and order.kind == "LIMIT" and tp:
                touched, tp = tp, self.profits_reached(order, bar.close)
                unsure = unsure or tp != touched
            if order in fresh and order.kind == "STOP" and sl:
                unsure = unsure or not self.reaches_sl(order, bar.close)
            self.desk.ambiguous += unsure
            if sl:
                self.close(order, order.sl, "SL")
            else:
                self.take_profits(order, tp)
        self.filled_in_range = fresh

    def move_stops(self):
        for order in self.positions:
            side, bar = order.side, self.bar
            extreme = bar.high if side > 0 else bar.low
            quote = self.exit_price(side, bar.close if order in self.filled_in_range else extreme)
            if order.best is None or side * (quote - order.best) > 0:
                order.best = quote
            stops, ahead = {}, side * (order.best - order.price)
            if order.break_even_at_r and ahead >= order.break_even_at_r * order.one_r:
                stops["break-even"] = order.price
            if order.trail and (stops or not order.break_even_at_r):
                stops["trail"] = order.best - side * order.trail
            for rule, sl in stops.items():
                if order.sl is None or side * (sl - order.sl) > 0:
                    order.sl = sl
                    self.reached[rule] += 1

    # Triggers

    def time_is_up(self, now):
        asked, trigger = self.asked, self.trigger
        if now >= asked + 60 * min(trigger.get("afterMinutes", 1440), 1440):
            return True
        if self.conditions.any_holds(trigger.get("when", ())):
            self.reached["when"] += 1
            return True
        timeframes = [trigger.get("candleClose"), trigger.get("unfilled")]
        return any(candle(each, now) != candle(each, asked) for each in timeframes if each)

    def triggered(self):
        return (
            self.bar.high >= self.trigger.get("priceAbove", math.inf)
            or self.bar.low <= self.trigger.get("priceBelow", -math.inf)
            or (self.event and "onTradeEvent" in self.trigger)
        )

    def set_trigger(self, asked, entry_dropped):
        trigger = {name: value for name, value in asked.items() if value}
        for name, side in (("priceAbove", 1), ("priceBelow", -1)):
            if name in trigger:
                trigger[name] = self.snap(trigger[name])
                if side * (self.previous.close - trigger[name]) >= 0:
                    del trigger[name]
        frames = [frame["timeframe"] for frame in self.session["data_package"]["timeframes"]]
        self.trigger = trigger or {"candleClose": min(frames, key=MINUTES.get)}
        if entry_dropped and "onTradeEvent" in trigger:
            trigger["unfilled"] = min(frames, key=MINUTES.get)
        self.due = False

    # The cycle's actions

    def end_cycle(self, time, reply, entries, others):
        """Its record. For each action there is why it was dropped, or None."""
        if entries:
            outcome = "Opened" if None in entries else "IntendedNotOpened"
        elif None in others:
            outcome = "Managed"
        else:
            outcome = "Error" if others or not reply else "Wait"
        drops = [why for why in entries + others if why]
        self.asked = time
        self.set_trigger(reply["nextTrigger"] if reply else {}, any(entries))
        return {"time": time, "outcome": outcome, "drops": drops}

    def check_levels(self, side, sl, tp, pending_price=None, targets=()):
        nearest = max(self.symbol["stops_level"], 1)
        below = pending_price or self.exit_price(side, self.bar.open)
        above = pending_price or self.entry_price(side, self.bar.open)
        if sl is not None and side * (below - sl) < nearest:
            raise Dropped("SL")
        if tp is not None and side * (tp - above) < nearest:
            raise Dropped("TP")
        if any(side * (price - above) < nearest for price, _ in targets):
            self.reached["target dropped"] += 1
            raise Dropped("target")

    def enter(self, action):
        account, risk = self.account, self.session["risk"]
        side, kind = 1 if action["type"] == "BUY" else -1, action.get("entry") or "MARKET"
        price, sl, tp = (self.snap(action.get(name)) for name in ("price", "sl", "tp"))
        order = Order(self.tickets + 1, side, kind, price, sl, tp, Fraction(0))
        order.break_even_at_r = exact(action.get("breakEvenAtR") or 0)
        order.trail, order.exit_when = self.snap(action.get("trail")), action.get("exitWhen", [])
        for target in action.get("targets", ()):
            order.targets.append((self.snap(target["price"]), exact(target["fraction"])))
        order.oco = None if kind == "MARKET" else action.get("oco")
        if account.halted:
            raise Dropped("[Risk halt]")
        if kind == "MARKET":
            self.check_levels(side, sl, tp, None, order.targets)
            price = self.entry_price(side, self.bar.open) + side * self.slip
        elif price is None or self.reaches_entry(order, self.bar.open):
            raise Dropped("price")
        else:
            self.check_levels(side, sl, tp, price, order.targets)
        if order.break_even_at_r and sl is None:
            raise Dropped("break-even with no SL")
        if side < 0 and self.session["account"]["kind"] == "cash":
            raise Dropped("[Risk] short")
        wanted = {"both", "long" if side > 0 else "short"}
        if not any(playbook["direction"] in wanted for playbook in self.session["playbooks"]):
            raise Dropped("[Risk] direction")
        if why := self.entries_barred(self.bar.time, self.bar.spread):
            self.reached[f"entry {why}"] += 1
            raise Dropped(f"[Risk] {why}")
        orders = [(each, one) for each in self.desk.engines for one in each.pending]
        waiting = len({(each, one.oco or one.ticket) for each, one in [*orders, (self, order)]})
        if len(self.desk.positions()) + waiting > risk["max_open_positions"]:
            raise Dropped("[Risk] positions")
        if account.entries_today + waiting > (risk["max_daily_trades"] or math.inf):
            raise Dropped("[Risk] trades")
        order.lots = self.size(action.get("lots"), side, price, sl)
        if not self.affordable(order.lots, price, self.bar.open):
            raise Dropped("[Risk] margin")
        self.tickets += 1
        if kind == "MARKET":
            self.open(order, price)
        else:
            order.expires = self.bar.time + 60 * (action.get("expiresInMinutes") or math.inf)
            self.pending.append(order)

    def whole_steps(self, lots):
        step = exact(self.symbol["volume_step"])
        return lots // step * step

    def loss(self, lots, side, price, sl):
        if sl is None:
            return math.inf
        contract, out = self.contract, sl - side * self.slip
        fees = contract.commission(lots, price) + contract.commission(lots, out)
        return contract.worth(side * (price - out), out) * lots + fees

    def allowed_loss(self):
        return self.account.balance * exact(self.session["risk"]["risk_per_trade_pct"]) / 100

    def size(self, given, side, price, sl):
        least, most = exact(self.symbol["volume_min"]), exact(self.symbol["volume_max"])
        if sl is None and not self.session["risk"]["allow_no_stop_loss"]:
            raise Dropped("[Risk] no SL")
        lots = self.whole_steps(exact(given) if given else least)
        if sl is not None and not given:
            lots, stride = 0, exact(self.symbol["volume_step"]) * 2**15
            while stride >= exact(self.symbol["volume_step"]):
                more = lots + stride
                if more <= most and self.loss(more, side, price, sl) <= self.allowed_loss():
                    lots = more
                stride /= 2
        too_risky = sl is not None and self.loss(lots, side, price, sl) > self.allowed_loss()
        if too_risky or not least <= lots <= most:
            raise Dropped("[Risk] size")
        return lots

    def manage(self, action):
        kind, ticket = action["type"], action.get("ticket")
        orders = self.pending if kind == "CANCEL" else self.positions
        if ticket is not None:
            orders = orders + self.pending if kind.startswith("MOVE") else orders
            orders = [order for order in orders if order.ticket == ticket]
        if len(orders) != 1:
            raise Dropped("ticket")
        order = orders[0]
        if kind == "CANCEL":
            self.pending.remove(order)
        elif kind == "CLOSE":
            least = exact(self.symbol["volume_min"])
            lots = self.whole_steps(order.lots * exact(action.get("fraction") or 1))
            if action.get("lots") and (lots := self.whole_steps(exact(action["lots"]))) < least:
                raise Dropped("lots")
            lots = self.part_to_close(order, lots)
            self.close(order, self.exit_price(order.side, self.bar.open), "CLOSE", lots)
        else:
            self.move(order, action)

    def move(self, order, action):
        price, sl, tp = (self.snap(action.get(name)) for name in ("price", "sl", "tp"))
        moved = replace(order, sl=sl or order.sl, tp=tp or order.tp)
        if not order.opened and price and price != order.price:
            moved.price = price
            if self.reaches_entry(moved, self.bar.open):
                raise Dropped("price")
            self.check_levels(order.side, moved.sl, moved.tp, price, order.targets)
        elif (sl if action["type"] == "MOVE_SL" else tp) is None:
            raise Dropped("level")
        else:
            self.check_levels(order.side, sl, tp, not order.opened and order.price)
        before, after = (self.loss(o.lots, o.side, o.price, o.sl) for o in (order, moved))
        if after > before and after > self.allowed_loss():
            raise Dropped("[Risk] wider")
        order.price, order.sl, order.tp = moved.price, moved.sl, moved.tp
