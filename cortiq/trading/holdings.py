"""What the account holds in one symbol."""

from functools import cached_property

from cortiq.market.readings import Readings
from cortiq.session.scenario import Scenario
from cortiq.trading.blackout import NewsBlackout
from cortiq.trading.costs import Pricing
from cortiq.trading.feed import PriceFeed
from cortiq.trading.orders import LONG, Order
from cortiq.trading.positions import Position


class Holdings:
    """One symbol's positions and pending orders, valued at the bar at which its feed stands.
    Money is in the account's currency."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.symbol, self.spec = scenario, scenario.session.symbol, scenario.spec
        self.feed, self.pricing = PriceFeed(scenario), Pricing(scenario)
        self.positions: list[Position] = []
        self.pending: list[Order] = []
        # In cents: the net of its closed trades.
        self.realized = 0
        self.last_ticket = 0
        # The number of its latest cycle, which events are filed under.
        self.cycle = 0

    @cached_property
    def readings(self) -> Readings:
        return self.scenario.readings()

    @cached_property
    def news_blackout(self) -> NewsBlackout:
        return NewsBlackout(self.scenario)

    @property
    def flat(self) -> bool:
        """With no position, and nothing pending."""
        return not (self.positions or self.pending)

    def profit(self, position: Position, bid: int) -> float:
        """Before commission and swap."""
        price = bid if position.side == LONG else bid + self.feed.spread
        return self.pricing.profit(position, position.steps, self.feed.bar, price)

    def floating(self, bid: int) -> float:
        """Of all positions, with the commission and swap that they have paid so far."""
        total = 0.0
        for position in self.positions:
            total += self.profit(position, bid) + position.commission + position.swap
        return total

    def free_margin(self, bid: int) -> float:
        """What its positions add to the account's; mostly below 0."""
        return self.floating(bid) - sum(position.margin for position in self.positions)

    def worst_bid(self) -> int:
        """The bar's low or high. Rounded, so that a perfect hedge is a tie and takes the low."""
        return min(self.feed.low, self.feed.high, key=lambda bid: round(self.floating(bid), 6))
