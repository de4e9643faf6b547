"""What some calls would cost, to be shown before they are made."""

from collections.abc import Sequence
from typing import NamedTuple

from cortiq.prompt.request import Request
from cortiq.prompt.tokens import likely_tokens
from cortiq.session.provider import Provider
from cortiq.wording import counted, dollars
from services.llm import prices
from services.llm.providers.answer import Usage
from services.llm.track_record import track_record
from services.store.home import Home


class Quote(NamedTuple):
    """What some calls would cost, in USD. None for a model with no known price."""

    calls: int = 0
    reused: int = 0
    likely: float | None = 0.0
    most: float | None = 0.0

    def plus(self, other: "Quote") -> "Quote":
        sums = (None if a is None or b is None else a + b for a, b in zip(self, other, strict=True))
        return Quote._make(sums)

    def scaled_to(self, calls: int) -> "Quote":
        if not self.calls:
            return self
        likely, most = (cost and cost * calls / self.calls for cost in (self.likely, self.most))
        return Quote(calls, self.reused, likely, most)

    def in_batches(self) -> "Quote":
        likely, most = (cost and cost * prices.BATCH_SHARE for cost in (self.likely, self.most))
        return self._replace(likely=likely, most=most)

    def __str__(self) -> str:
        if not self.calls:
            return "Free: no paid call is needed."
        calls = counted(self.calls, "call")
        free = f" {self.reused} unchanged, and free." if self.reused else ""
        if self.likely is None:
            return f"{calls} to a model with no known price.{free}"
        return f"{calls}: about {dollars(self.likely)}, at most {dollars(self.most)}.{free}"


def quote_for(
    home: Home, provider: Provider, requests: Sequence[Request], reply_tokens: int = 300
) -> Quote:
    if provider.kind == "baseline":
        return Quote()
    provider = prices.with_user_price(home, provider)
    if not prices.price_of(provider):
        return Quote(len(requests), 0, None, None)
    reply_tokens = min(reply_tokens, provider.max_output_tokens)
    likely = (prices.cost(provider, Usage(likely_tokens(r), reply_tokens)) or 0 for r in requests)
    record = track_record(home, provider)
    most = (record.most(provider, request).cost or 0 for request in requests)
    return Quote(len(requests), 0, sum(likely), sum(most))
