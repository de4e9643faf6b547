"""The second engine's loop over minutes, for one symbol or several on one account.

It was written from the text of the rules and shares no code with the first.
"""

import math
from collections import Counter

from tests.calibration.second_account import Account, exact, period
from tests.calibration.second_engine import Dropped, trading_day_end


def is_entry(action):
    return action["type"] in ("BUY", "SELL")


class SecondDesk:
    """Each `SecondEngine` that is made with it adds itself to `engines`, in the session's order."""

    def __init__(self, session, capital):
        self.session, self.account = session, Account(session, capital)
        self.capital, self.engines, self.cycles, self.ambiguous = exact(capital), [], [], 0
        # For each minute: every symbol's profit so far, at the close and at the worst price.
        self.marks = {}
        self.screened_day, self.screen_order = None, []
        # How often each of the rarer rules has applied.
        self.reached = Counter()

    def run(self, start, end, max_cycles=math.inf):
        for time in sorted({time for each in self.engines for time in each.bars if time < end}):
            live = [each for each in self.engines if each.arrive(time) and time >= start]
            if time >= start:
                self.screen(time)
            if not live:
                continue
            self.account.start_periods(time)
            due = [each for each in live if each.wants_a_cycle()]
            if self.account.balance <= 0 and not (self.positions() or self.pending()):
                break
            if due and len(self.cycles) == max_cycles:
                break
            self.play(time, live, due[: min(max_cycles - len(self.cycles), len(due))], end)
        self.close_all([each for each in self.engines if each.bar], "END")
        return self

    def play(self, time, live, due, end):
        replies = {each: each.trader(each) for each in due}
        for step in ("begin", "roll_over", "the_open"):
            for each in live:
                getattr(each, step)()
        self.act(time, replies)
        for each in live:
            each.the_range()
        self.mark(time, live)
        for each in live:
            each.move_stops()
            each.due = each.due or each.triggered()
        if ending := [each for each in live if each.ends_its_day(end)]:
            self.close_all(ending, "SESSION_END")
            for each in ending:
                each.due, each.tickets = True, 0

    # The account

    def positions(self):
        return [order for each in self.engines for order in each.positions]

    def pending(self):
        return [order for each in self.engines for order in each.pending]

    def margin(self):
        return sum(order.margin_per_lot * order.lots for order in self.positions())

    def equity(self, bids):
        """A symbol that is not among `bids` stands at its latest price."""
        held = (each.open_profit(bids.get(each, each.latest)) for each in self.engines)
        return self.account.balance + sum(held)

    def mark(self, time, live):
        worst = {each: min((each.bar.low, each.bar.high), key=each.open_profit) for each in live}
        for each in live:
            each.latest = each.bar.close
        lowest = {each: each.profit(worst.get(each, each.latest)) for each in self.engines}
        level = exact(self.session["account"]["stop_out_pct"]) / 100
        on_margin = self.session["account"]["kind"] == "margin"
        while on_margin and self.equity(worst) <= level * self.margin():
            if not (held := [(each, order) for each in live for order in each.positions]):
                break
            each, order = min(held, key=lambda pair: pair[0].floating(pair[1], worst[pair[0]]))
            each.close(order, each.exit_price(order.side, worst[each]), "STOP_OUT")
        closes = {each: each.profit(each.latest) for each in self.engines}
        self.marks[time] = closes, lowest

    def close_all(self, engines, reason):
        """Each at its own last bar, which other symbols may have played beyond."""
        for each in engines:
            each.close_all(reason)
            for time, (closes, lowest) in self.marks.items():
                if time >= each.bar.time:
                    closes[each] = each.realized
                if time > each.bar.time:
                    lowest[each] = each.realized

    @property
    def curve(self):
        return [(time, self.capital + sum(each[0].values())) for time, each in self.marks.items()]

    @property
    def drawdown(self):
        peak = deepest = 0
        for closes, lowest in self.marks.values():
            deepest = max(deepest, peak - sum(min(closes[each], lowest[each]) for each in closes))
            peak = max(peak, sum(closes.values()))
        return deepest

    # The screen

    def screen(self, time):
        rules, hours = self.session["screen"], self.session["hours"]
        day = trading_day_end(hours, time) if hours else period("day", time)
        if not rules or not day or day == self.screened_day:
            return
        values = {each: each.screen_value(rules["by"], time) for each in self.engines}
        known = [each for each in self.engines if values[each] is not None]
        known.sort(key=lambda each: values[each] * (1 if rules["lowest_first"] else -1))
        self.screened_day = day
        self.screen_order = known + [each for each in self.engines if each not in known]

    def screened_out(self, engine):
        top = self.session["screen"] and self.session["screen"]["top"]
        out = bool(top) and engine not in self.screen_order[:top]
        self.reached["screened out"] += out
        return out

    # The actions of one minute

    def act(self, time, replies):
        asked = [
            (each, place, action)
            for each, reply in replies.items()
            for place, action in enumerate(reply["actions"] if reply else [])
        ]
        if len(self.engines) > 1 or self.session["rank"]:
            others = [row for row in asked if not is_entry(row[2])]
            asked = others + sorted((row for row in asked if is_entry(row[2])), key=self.merit)
        drops, admitted = {}, set()
        for each, place, action in asked:
            try:
                if is_entry(action):
                    pending = (action.get("entry") or "MARKET") != "MARKET"
                    group = each, (pending and action.get("oco")) or place
                    self.check_rank(action, admitted | {group})
                    each.enter(action)
                    admitted.add(group)
                else:
                    each.manage(action)
            except Dropped as why:
                drops[each, place] = str(why)
        for each, reply in replies.items():
            entries, others = [], []
            for place, action in enumerate(reply["actions"] if reply else []):
                (entries if is_entry(action) else others).append(drops.get((each, place)))
            self.cycles.append(each.end_cycle(time, reply, entries, others))

    def merit(self, row):
        engine, _, action = row
        if not (rank := self.session["rank"]):
            return 0
        if rank["by"] == "screen_rank":
            return self.screen_order.index(engine)
        return math.inf if action.get("score") is None else -action["score"]

    def check_rank(self, action, with_it):
        if not (rank := self.session["rank"]):
            return
        score, least = action.get("score"), rank["min_score"]
        if least is not None and (score is None or score < least):
            self.reached["under min_score"] += 1
            raise Dropped("[Rank] score")
        if len(with_it) > (rank["max_new_positions"] or math.inf):
            self.reached["ranked out"] += 1
            raise Dropped("[Rank] count")
