"""A second engine: the fill rules as a plain loop over every bar.

It was written from the text of the rules and shares no code with the first. Keep it slow and
obvious.
"""

import math
from collections import namedtuple
from dataclasses import replace
from datetime import datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

from tests.calibration.second_account import DAYS, Account, Order, broker_time, exact, period

Bar = namedtuple("Bar", "time open high low close spread")
MINUTES = {"M1": 1, "M5": 5, "M15": 15, "M30": 30, "H1": 60, "H4": 240, "D1": 1440, "W1": 10080}


class Dropped(Exception):
    pass


def candle(timeframe, time):
    """Something that is the same for all the minutes of one candle."""
    if timeframe in ("D1", "W1"):
        return period("day" if timeframe == "D1" else "week", time)
    if timeframe == "H4":
        return period("day", time), broker_time(time).hour // 4
    return time // (60 * MINUTES[timeframe])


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
    """`symbol` and `session` are dictionaries, and `trader(engine)` gives a cycle's reply."""

    def __init__(self, symbol, session, capital, trader):
        self.symbol, self.session, self.trader = symbol, session, trader
        self.account = Account(symbol, session, capital)
        self.tick = round(exact(symbol["tick_size"]) / self.account.point)
        self.slip = session["costs"]["slippage_points"]
        self.pending, self.positions, self.cycles, self.curve = [], [], [], []
        self.tickets = self.ambiguous = 0
        self.peak, self.drawdown = self.account.balance, 0
        self.due, self.trigger = True, {}
        self.bar = self.previous = None

    def run(self, bars, start, end, max_cycles=None):
        hours = self.session["hours"]
        bars = [self.with_spread(Bar(*bar)) for bar in bars if bar[0] < end]
        for number, bar in enumerate(bars):
            if bar.time < start or number == 0:
                continue
            day_end = trading_day_end(hours, bar.time) if hours else math.inf
            self.account.start_periods(bar.time)
            self.due = self.due or self.time_is_up(bar.time)
            flat = not (self.positions or self.pending)
            allowance = self.session["risk"]["max_daily_trades"] or math.inf
            may_enter = not self.account.halted and self.account.entries_today < allowance
            consult = bool(self.due and day_end and (may_enter or not flat))
            if consult and flat and self.account.balance <= 0:
                break
            if consult and len(self.cycles) == max_cycles:
                break
            self.previous, self.bar, self.event = bars[number - 1], bar, False
            self.roll_over()
            self.the_open()
            if consult:
                self.cycle()
            self.the_range()
            self.mark()
            self.due = self.due or self.triggered()
            following = bars[number + 1].time if number + 1 < len(bars) else end
            if hours and hours["close_at_end"] and day_end and following >= day_end:
                self.close_all("SESSION_END")
                self.due, self.tickets = True, 0
        if self.bar:
            self.close_all("END")
        return self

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
            math.floor(exact(price) / self.account.point / self.tick + Fraction(1, 2)) * self.tick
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

    def reaches_tp(self, order, bid):
        price = self.exit_price(order.side, bid)
        return order.tp is not None and order.side * (price - order.tp) >= 0

    def floating(self, order, bid):
        return self.account.floating(order, self.exit_price(order.side, bid))

    def equity(self, bid):
        return self.account.balance + sum(self.floating(order, bid) for order in self.positions)

    def margin(self):
        return sum(order.margin_per_lot * order.lots for order in self.positions)

    def affordable(self, lots, price, bid):
        free = self.equity(bid) - self.margin()
        return self.account.margin_per_lot(price) * lots <= free

    # Fills

    def open(self, order, price):
        order.price, order.opened = price, self.bar.time
        order.margin_per_lot = self.account.margin_per_lot(price)
        order.commission_per_lot = self.account.commission(order.lots, price) / order.lots
        self.positions.append(order)
        self.account.entries_today += 1

    def fill_pending(self, order, price):
        self.pending.remove(order)
        bid = price - self.entry_price(order.side, 0)
        price += order.side * self.slip if order.kind == "STOP" else 0
        if self.affordable(order.lots, price, bid):
            self.open(order, price)
            self.event = True

    def close(self, order, price, reason, lots=None):
        lots = lots or order.lots
        price -= 0 if reason == "TP" else order.side * self.slip
        self.account.book(order, lots, price, self.bar.time, reason)
        order.lots -= lots
        if not order.lots:
            self.positions.remove(order)
        self.event = self.event or reason in ("SL", "TP", "STOP_OUT")
        if self.account.halted:
            self.pending.clear()

    def close_all(self, reason):
        self.pending.clear()
        for order in list(self.positions):
            self.close(order, self.exit_price(order.side, self.bar.close), reason)
        self.curve[-1] = (self.bar.time, self.account.balance)
        self.peak = max(self.peak_before, self.account.balance)
        self.drawdown = max(self.drawdown, self.peak - self.account.balance)

    # One bar, in order

    def roll_over(self):
        if nights := self.account.nights(self.previous.time, self.bar.time):
            for order in self.positions:
                swap = self.account.swap_per_night(order, self.bar.open)
                order.swap_per_lot += nights * swap
        for order in list(self.pending):
            if order.expires <= self.bar.time:
                self.pending.remove(order)
                self.event = True

    def the_open(self):
        bid = self.bar.open
        for order in list(self.pending):
            if self.reaches_entry(order, bid):
                self.fill_pending(order, self.entry_price(order.side, bid))
        for order in list(self.positions):
            if self.reaches_sl(order, bid):
                self.close(order, self.exit_price(order.side, bid), "SL")
            elif self.reaches_tp(order, bid):
                self.close(order, self.exit_price(order.side, bid), "TP")

    def the_range(self):
        bar, fresh = self.bar, list(self.pending)
        for order in fresh:
            if self.reaches_entry(order, bar.high) or self.reaches_entry(order, bar.low):
                self.fill_pending(order, order.price)
        for order in list(self.positions):
            sl = self.reaches_sl(order, bar.high) or self.reaches_sl(order, bar.low)
            tp = self.reaches_tp(order, bar.high) or self.reaches_tp(order, bar.low)
            unsure = sl and tp
            if order in fresh and order.kind == "LIMIT" and tp:
                tp = self.reaches_tp(order, bar.close)
                unsure = unsure or not tp
            if order in fresh and order.kind == "STOP" and sl:
                unsure = unsure or not self.reaches_sl(order, bar.close)
            self.ambiguous += unsure
            if sl:
                self.close(order, order.sl, "SL")
            elif tp:
                self.close(order, order.tp, "TP")

    def mark(self):
        bar = self.bar
        worst = min((bar.low, bar.high), key=self.equity)
        self.drawdown = max(self.drawdown, self.peak - self.equity(worst))
        level = exact(self.session["account"]["stop_out_pct"]) / 100
        while self.positions and self.equity(worst) <= level * self.margin():
            order = min(self.positions, key=lambda order: self.floating(order, worst))
            self.close(order, self.exit_price(order.side, worst), "STOP_OUT")
        equity = self.equity(bar.close)
        self.curve.append((bar.time, equity))
        self.peak_before, self.peak = self.peak, max(self.peak, equity)
        self.drawdown = max(self.drawdown, self.peak - equity)

    # Triggers

    def time_is_up(self, now):
        asked, trigger = self.cycles[-1]["time"], self.trigger
        if now >= asked + 60 * min(trigger.get("afterMinutes", 1440), 1440):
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

    def cycle(self):
        reply = self.trader(self)
        entries, others = [], []
        for action in reply["actions"] if reply else []:
            is_entry = action["type"] in ("BUY", "SELL")
            try:
                (self.enter if is_entry else self.manage)(action)
                dropped = None
            except Dropped as why:
                dropped = str(why)
            (entries if is_entry else others).append(dropped)
        if entries:
            outcome = "Opened" if None in entries else "IntendedNotOpened"
        elif None in others:
            outcome = "Managed"
        else:
            outcome = "Error" if others or not reply else "Wait"
        drops = [why for why in entries + others if why]
        self.cycles.append({"time": self.bar.time, "outcome": outcome, "drops": drops})
        self.set_trigger(reply["nextTrigger"] if reply else {}, any(entries))

    def check_levels(self, side, sl, tp, pending_price=None):
        nearest = max(self.symbol["stops_level"], 1)
        below = pending_price or self.exit_price(side, self.bar.open)
        above = pending_price or self.entry_price(side, self.bar.open)
        if sl is not None and side * (below - sl) < nearest:
            raise Dropped("SL")
        if tp is not None and side * (tp - above) < nearest:
            raise Dropped("TP")

    def enter(self, action):
        account, risk = self.account, self.session["risk"]
        side, kind = 1 if action["type"] == "BUY" else -1, action.get("entry") or "MARKET"
        price, sl, tp = (self.snap(action.get(name)) for name in ("price", "sl", "tp"))
        order = Order(self.tickets + 1, side, kind, price, sl, tp, Fraction(0))
        if account.halted:
            raise Dropped("[Risk halt]")
        if kind == "MARKET":
            self.check_levels(side, sl, tp)
            price = self.entry_price(side, self.bar.open) + side * self.slip
        elif price is None or self.reaches_entry(order, self.bar.open):
            raise Dropped("price")
        else:
            self.check_levels(side, sl, tp, price)
        if side < 0 and account.terms["kind"] == "cash":
            raise Dropped("[Risk] short")
        wanted = {"both", "long" if side > 0 else "short"}
        if not any(playbook["direction"] in wanted for playbook in self.session["playbooks"]):
            raise Dropped("[Risk] direction")
        if len(self.positions) + len(self.pending) >= risk["max_open_positions"]:
            raise Dropped("[Risk] positions")
        if account.entries_today + len(self.pending) >= (risk["max_daily_trades"] or math.inf):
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
        account, out = self.account, sl - side * self.slip
        fees = account.commission(lots, price) + account.commission(lots, out)
        return account.worth(side * (price - out), out) * lots + fees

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
            if min(lots, order.lots - lots) < least:
                lots = order.lots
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
            self.check_levels(order.side, moved.sl, moved.tp, price)
        elif (sl if action["type"] == "MOVE_SL" else tp) is None:
            raise Dropped("level")
        else:
            self.check_levels(order.side, sl, tp, not order.opened and order.price)
        before, after = (self.loss(o.lots, o.side, o.price, o.sl) for o in (order, moved))
        if after > before and after > self.allowed_loss():
            raise Dropped("[Risk] wider")
        order.price, order.sl, order.tp = moved.price, moved.sl, moved.tp
