"""A forward test's cap on one day's spending, within its cap on the whole."""

import json

from cortiq.market.clock import DAY, Clock
from cortiq.wording import exact_dollars
from services.llm.budget import Budget
from services.runs.settings import Forward, RunSettings, settings_in
from services.store.charges import last_charge, spent_by
from services.store.home import Home, Transaction
from services.store.runs import Run, get_part_value, put_part

_PART = "day's first charge"


def daily_tokens(max_tokens: int) -> int:
    """What a model with no price may take of its cap on one day."""
    return round(max_tokens / 5)


def with_daily_caps(db: Transaction, run: Run, max_daily_cost: float | None) -> RunSettings:
    """A test's settings, stored with the caps that it is resumed with."""
    settings = settings_in(db, run.id).with_forward(max_daily_tokens=daily_tokens(run.max_tokens))
    if max_daily_cost is not None:
        settings = settings.with_forward(max_daily_cost=max_daily_cost)
    put_part(db, run.id, "settings", settings.model_dump_json())
    return settings


class DailyCap:
    """Lowers a run's budget to what is left of the broker's day. Times are UTC seconds."""

    def __init__(self, home: Home, run: Run, forward: Forward, broker: Clock) -> None:
        self._home, self._run, self._forward, self._broker = home, run, forward, broker
        with home.read() as db:
            max_cost = None if run.cost is None else run.max_cost
            self.budget = Budget(max_cost, run.max_tokens, spent_by(db, [run.id]))
        self.spent_any_today = False

    def begin_call(self, time: int) -> None:
        run, forward, spent = self._run, self._forward, self.budget.spent
        with self._home.write() as db:
            day, after_charge = get_part_value(db, run.id, _PART) or (0, 0)
            if day < self.day_end(time):
                after_charge = last_charge(db)
                put_part(db, run.id, _PART, json.dumps([self.day_end(time), after_charge]))
            today = spent_by(db, [run.id], after_charge)
        self.spent_any_today = bool(today.tokens)
        self.budget.max_cost = min(run.max_cost, spent.cost - today.cost + forward.max_daily_cost)
        before_today = spent.unpriced_tokens - today.unpriced_tokens
        self.budget.max_tokens = min(run.max_tokens, before_today + forward.max_daily_tokens)

    @property
    def binds(self) -> bool:
        """Whether the day has less left than the whole run."""
        if self._run.cost is None:
            return self.budget.max_tokens < self._run.max_tokens
        return self.budget.max_cost < self._run.max_cost

    def day_end(self, time: int) -> int:
        return self._broker.utc(self._broker.wall(time) // DAY * DAY + DAY)

    def __str__(self) -> str:
        if self._run.cost is None:
            return f"The daily cap of {self._forward.max_daily_tokens:,} tokens"
        return f"The daily cap of {exact_dollars(self._forward.max_daily_cost)}"
