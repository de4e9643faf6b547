"""A run's price and wait in economy mode, beside those at full price."""

import math
from typing import Self

from cortiq.records import Record
from services.llm import prices
from services.llm.budget import cost_cap
from services.runs.economy import first_lead, why_no_economy
from services.runs.preflight.forecast import Forecast, Range
from services.runs.preflight.request import RunRequest
from services.runs.settings import RunSettings

# Low, likely and high. Anthropic says that most batches end within an hour.
SECONDS_A_BATCH = (5 * 60, 30 * 60, 60 * 60)
# Days in step take as many rounds as the busiest has cycles: so many times the mean.
BUSIEST_DAY = 3


class Terms(Record):
    """A price in USD, which is None for an unpriced model, and a wait."""

    cost: Range | None
    seconds: Range

    def __add__(self, other: Self) -> "Terms":
        cost = self.cost and other.cost and self.cost + other.cost
        return Terms(cost=cost, seconds=self.seconds + other.seconds)


class EconomyOffer(Record):
    """Both ways to pay for a run or, in `reason`, why there is only one."""

    applies: bool
    reason: str | None = None
    chosen: bool = False
    full_price: Terms
    in_batches: Terms | None = None
    batches: Range | None = None

    @property
    def terms(self) -> Terms:
        """Those of the run as it is asked for."""
        return self.in_batches if self.chosen and self.in_batches else self.full_price


def economy_offer(
    figures: Forecast, settings: RunSettings, request: RunRequest, days: int
) -> EconomyOffer | None:
    """`figures` are at full price, for so many trading `days`."""
    if not (figures.cycles and figures.seconds):
        return None
    full_price = Terms(cost=figures.cost, seconds=figures.seconds)
    if reason := why_no_economy(settings.session):
        return EconomyOffer(applies=False, reason=reason, full_price=full_price)
    days, reused = max(days, 1), figures.reuse.cycles if figures.reuse else 0
    # Where the run may stop early, the days in step double from one stage to the next.
    stages = 1 + math.log2(days / first_lead(days, may_stop=settings.stop_early))
    room = _requests_under_cap(figures, settings, request)

    def rounds(cycles: float) -> int:
        calls = max(cycles - reused, 0)
        in_step = stages * BUSIEST_DAY * calls / days / len(settings.session.all_symbols)
        return math.ceil(min(max(in_step, calls / room), calls))

    batches = [rounds(cycles) for _, cycles in figures.cycles]
    seconds = Range.of(count * wait for count, wait in zip(batches, SECONDS_A_BATCH, strict=True))
    return EconomyOffer(
        applies=True,
        chosen=request.economy,
        full_price=full_price,
        in_batches=Terms(cost=_cost_in_batches(figures, settings), seconds=seconds),
        batches=Range.of(batches),
    )


def offer_for_all(offers: list[EconomyOffer]) -> EconomyOffer:
    """For runs that are played one after the other."""
    first, *rest = offers
    full_price = sum((each.full_price for each in rest), first.full_price)
    if reason := next((each.reason for each in offers if each.reason), None):
        return EconomyOffer(applies=False, reason=reason, full_price=full_price)
    terms = [each.in_batches for each in offers if each.in_batches]
    batches = [each.batches for each in offers if each.batches]
    return EconomyOffer(
        applies=True,
        chosen=first.chosen,
        full_price=full_price,
        in_batches=sum(terms[1:], terms[0]),
        batches=sum(batches[1:], batches[0]),
    )


def _cost_in_batches(figures: Forecast, settings: RunSettings) -> Range | None:
    """A batch is promised no cache hits, so the high figure has none."""
    price = prices.price_of(settings.session.provider)
    if not (price and figures.cost and figures.input_tokens and figures.output_tokens):
        return None
    reading = figures.input_tokens.high * max(price.input, price.cache_write or 0)
    uncached = (reading + figures.output_tokens.high * price.output) / 10**6
    costs = (figures.cost.low, figures.cost.likely, max(figures.cost.high, uncached))
    return Range.of((cost * prices.BATCH_SHARE for cost in costs), 6)


def _requests_under_cap(figures: Forecast, settings: RunSettings, request: RunRequest) -> float:
    """How many fit into a batch, each at the most that it can take."""
    provider, prompt = settings.session.provider, figures.prompt_tokens or 0
    most = prices.most_cost(provider, prompt, provider.max_output_tokens)
    if most is None:
        return max(request.max_tokens / (prompt + provider.max_output_tokens), 1)
    return max(cost_cap(request.max_cost) / (most * prices.BATCH_SHARE), 1) if most else math.inf
