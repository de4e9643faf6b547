"""The cap on what a run or another job may spend."""

import math
import threading
from collections.abc import Iterable

from cortiq.errors import Notice, refusal
from cortiq.session.provider import Provider
from cortiq.wording import counted, dollars, exact_dollars
from services.llm.prices import price_of
from services.llm.providers.answer import HaltedError
from services.store.charges import Charge, Spending

DEFAULT_MAX_COST = 10.0
# For models with no known price.
DEFAULT_MAX_TOKENS = 5_000_000


class Budget:
    """Holds a job's tries to a cap in USD, or in tokens where a model has no known price.

    Without a `max_cost` the default applies. With one, a model with no known price is refused.
    Tries in flight count at the most they can cost, so threads cannot overspend together.
    """

    def __init__(
        self,
        max_cost: float | None = None,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        spent: Spending | None = None,
    ) -> None:
        check_cap("max_cost", max_cost)
        self.max_cost, self.max_tokens = cost_cap(max_cost), max_tokens
        self.spent = spent or Spending()
        self._asked_cap = max_cost
        self._in_flight: list[Charge] = []
        # The share of the cap that the tries charged here took, and their number.
        self._taken, self._calls = 0.0, 0
        self._changed = threading.Condition()

    def admit(self, provider: Provider) -> None:
        """Refuse a model that this cap cannot hold."""
        if notice := unpriced_under_cap(provider, self._asked_cap):
            raise refusal(notice.code, notice.message, notice.remedy)

    def reserve(self, most: Charge, share: float = 1.0) -> None:
        """Set aside the most that a try can take, within a share of the cap, until `release`."""
        with self._changed:
            while not self._covers(most, share):
                if not self._in_flight or share < 1:
                    raise HaltedError("max_cost", self._shortfall(most))
                self._changed.wait()
            self._in_flight.append(most)

    def release(self, most: Charge, billed: Charge | None) -> None:
        """End a reservation. Where nobody knows what was `billed`, all of it counts as spent."""
        charge = billed or most
        with self._changed:
            self._in_flight.remove(most)
            self.spent = self.spent.plus(charge, settled=billed is not None)
            if charge.cost is None:
                self._taken += charge.tokens / self.max_tokens if self.max_tokens else 0
            else:
                self._taken += charge.cost / self.max_cost if self.max_cost else 0
            self._calls += bool(charge.tokens)
            self._changed.notify_all()

    def first_that_fit(self, tries: Iterable[Charge]) -> list[Charge]:
        """As many of these tries as the cap covers together, and at least one. It is for a job
        with nothing in flight, which then stores their charges and calls `recount`."""
        fitting, total = list[Charge](), Charge(0.0, 0)
        for most in tries:
            cost = None if most.cost is None else most.cost + (total.cost or 0)
            if not self._covers(total := Charge(cost, total.tokens + most.tokens), 1):
                if fitting:
                    break
                raise HaltedError("max_cost", self._shortfall(most))
            fitting.append(most)
        return fitting

    def recount(self, spent: Spending) -> None:
        """Take over the job's sum from the ledger, where batches are reserved and settled."""
        with self._changed:
            self.spent = spent

    def calls_in_all(self) -> float:
        """How many calls the whole cap pays for, at the mean so far."""
        return self._calls / self._taken if self._taken else math.inf

    def _covers(self, most: Charge, share: float) -> bool:
        held = [most, *self._in_flight]
        if most.cost is None:
            tokens = sum(each.tokens for each in held if each.cost is None)
            return self.spent.unpriced_tokens + tokens <= self.max_tokens * share
        return self.spent.cost + sum(each.cost or 0 for each in held) <= self.max_cost * share

    def _shortfall(self, most: Charge) -> str:
        if most.cost is None:
            return (
                f"The cap of {self.max_tokens:,} tokens does not cover the next call: "
                f"{self.spent.unpriced_tokens:,} are used, and it may take {most.tokens:,}."
            )
        return (
            f"The cost cap of {exact_dollars(self.max_cost)} does not cover the next call, "
            f"which may cost {dollars(most.cost)}. Spent: {describe(self.spent)}."
        )


def cost_cap(max_cost: float | None) -> float:
    return DEFAULT_MAX_COST if max_cost is None else max_cost


def check_cap(name: str, cap: float | None) -> None:
    if cap is not None and not 0 <= cap <= 10**12:
        raise refusal("invalid_field", f"{name}: {cap} is not a cap.", "Give 0 or more.")


def unpriced_under_cap(provider: Provider, max_cost: float | None) -> Notice | None:
    """Why a cap in dollars cannot be kept, if the provider has no price."""
    if max_cost is None or price_of(provider):
        return None
    return Notice(
        "unpriced_cap",
        f"No price is known for {provider.model}, so a cap of {exact_dollars(max_cost)} "
        "cannot be kept.",
        "Give its price in the session or in Settings (0 if it is free). "
        "With no cap in dollars, it is capped in tokens.",
    )


def cap_in_words(provider: Provider, max_cost: float | None) -> str:
    in_tokens = max_cost is None and not price_of(provider)
    return counted(DEFAULT_MAX_TOKENS, "token") if in_tokens else exact_dollars(cost_cap(max_cost))


def paid(cost: float | None, possibly_billed: float) -> str:
    """Such as "$0.94 ($0.48 of it possibly billed)"."""
    doubt = f" ({dollars(possibly_billed)} of it possibly billed)"
    return dollars(cost) + (doubt if cost and possibly_billed else "")


def describe(spent: Spending) -> str:
    """What was paid in words, with tokens for what has no price."""
    doubtful = spent.possibly_billed_cost
    priced = paid(spent.cost, doubtful)
    if not spent.unpriced_tokens:
        return priced
    unpriced = f"{counted(spent.unpriced_tokens, 'token')} at an unknown price"
    if spent.possibly_billed_calls and not doubtful:
        unpriced += f" ({counted(spent.possibly_billed_calls, 'call')} possibly billed)"
    return f"{priced} and {unpriced}" if spent.cost else unpriced
