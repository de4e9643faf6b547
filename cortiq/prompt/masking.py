"""Hiding which period a model is shown, so that it cannot trade on what it remembers."""

import math
from dataclasses import dataclass

from cortiq.market.calendar import CalendarEvent
from cortiq.market.conditions import Condition
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.giveaways import levels, undated
from cortiq.session.context import Artifact

# As shares of the price.
SMALLEST_OFFSET, USUAL_OFFSET, LARGEST_OFFSET = 0.05, 0.11, 0.20


@dataclass(frozen=True)
class Mask:
    """What a model sees in place of the real thing. Prices are higher by `offset` points, and
    whatever else would date the day is left out. With no offset it is false, and hides nothing."""

    spec: SymbolSpec
    offset: int = 0

    @staticmethod
    def for_price(spec: SymbolSpec, points: int) -> "Mask":
        """Its offset is a multiple of the largest power of ten that fits, such as 0.1 for EURUSD
        or 100 for gold at 2,000, so that round levels stay round."""
        price = spec.price(max(points, 1))
        unit = 10.0 ** math.floor(math.log10(LARGEST_OFFSET * price))
        offset = unit * max(round(USUAL_OFFSET * price / unit), 1)
        return Mask(spec, max(spec.points(offset), spec.tick))

    def suits(self, points: int) -> bool:
        """Whether the offset is round, and neither too small nor too large at a price."""
        is_round = len(str(self.offset).rstrip("0")) == 1
        in_bounds = SMALLEST_OFFSET * points <= self.offset <= LARGEST_OFFSET * points
        return (is_round and in_bounds) or self == Mask.for_price(self.spec, points)

    def __bool__(self) -> bool:
        return bool(self.offset)

    def price(self, points: int) -> str:
        return self.spec.text(points + self.offset)

    def condition(self, condition: Condition) -> str:
        shift = self.spec.price(self.offset)
        return str(condition.with_prices(lambda price: round(price + shift, 10)))

    def hides_money(self, account_currency: str) -> bool:
        """Where profit is converted, lots, points and money together give the real rate away."""
        return bool(self) and self.spec.currency_profit != account_currency

    def event(self, event: CalendarEvent) -> str:
        """A release in words. Its title and its figures would date the day at once."""
        if self:
            return ", ".join(filter(None, (event.category, event.surprise)))
        figures = {"actual": event.actual, "forecast": event.forecast, "previous": event.previous}
        return event.title + "".join(f", {name} {text}" for name, text in figures.items() if text)

    def prose(self, text: str, price_range: tuple[float, float], written_with: int = 0) -> str:
        """Free text about a market that really traded in `price_range`, whose levels are already
        shifted by `written_with` points."""
        low, high = (price + self.spec.price(written_with) for price in price_range)
        text = undated(text, low, high) if self else text
        shift = self.offset - written_with
        for found, value in reversed([*levels(text, low, high)] if shift else []):
            level = self.spec.text(value * self.spec.scale + shift)
            text = text[: found.start()] + level + text[found.end() :]
        return text

    def artifact(self, artifact: Artifact) -> Artifact:
        """A generated one, moved under this mask from its writer's. The user's own text stays."""
        if not artifact.price_range:
            return artifact
        text = self.prose(artifact.text, artifact.price_range, artifact.mask_offset)
        return artifact.model_copy(update={"text": text, "mask_offset": self.offset})

    def real_prices(self, text: str, near: float) -> dict[str, str]:
        """The prices in a model's words, each with the real one. `near` is any real price of
        about that time."""
        seen = near + self.spec.price(self.offset)
        return {
            found[0]: self.spec.text(value * self.spec.scale - self.offset)
            for found, value in (levels(text, seen, seen) if self else ())
        }
