"""A position's managed rules, carried over to an entry at another price or on the other side."""

from dataclasses import replace
from typing import NamedTuple

from cortiq.market.conditions import CandleValue, Comparison, Condition, Operator, Value
from cortiq.market.symbol import SymbolSpec
from cortiq.trading.management import Management, Target

_TURNED: dict[Operator, Operator] = {">": "<", "<": ">", ">=": "<=", "<=": ">="}
_PAIRS = {"high": "low", "upper": "lower", "+DI": "-DI", "R1": "S1", "R2": "S2", "R3": "S3"}
_OPPOSITES = _PAIRS | {second: first for first, second in _PAIRS.items()}
# The values that oscillators swing around. Other indicators that are no prices have no direction.
_CENTRES = {"RSI": 50, "Stochastic": 50, "CCI": 0, "MACD": 0}


class Entry(NamedTuple):
    """Where a position began, in points: its fill, and the bid as it filled."""

    side: int
    price: int
    bid: int


def copied(rules: Management, own: Entry, other: Entry, spec: SymbolSpec) -> Management:
    """Every price keeps its distance from the entry. For the other side, all is upside down."""
    way, nearest = own.side * other.side, max(spec.stops_level, 1)

    def moved(price: float) -> float:
        return spec.price(other.bid + way * (spec.points(price) - own.bid))

    targets = (
        Target(other.price + other.side * max(own.side * (price - own.price), nearest), fraction)
        for price, fraction in rules.targets
    )
    conditions = (each if way > 0 else _upside_down(each) for each in rules.exit_when)
    return rules._replace(
        targets=tuple(target for target in targets if target.price > 0),
        exit_when=tuple(each.with_prices(moved) for each in conditions),
    )


def _upside_down(condition: Condition) -> Condition:
    """`close < Asia low` becomes `close > Asia high`, and `RSI > 70` becomes `RSI < 30`."""
    return replace(condition, comparisons=tuple(map(_turned, condition.comparisons)))


def _turned(comparison: Comparison) -> Comparison:
    sides = (comparison.left, comparison.right)
    left, right = map(_opposite, sides)
    if comparison.unit == "price":
        return Comparison(left, _TURNED[comparison.operator], right, "price")
    names = [s.indicator.name for s in sides if isinstance(s, CandleValue) and s.indicator]
    if not set(names) <= _CENTRES.keys():
        return replace(comparison, left=left, right=right)
    left, right = (2 * _CENTRES[names[0]] - s if isinstance(s, float) else s for s in (left, right))
    return Comparison(left, _TURNED[comparison.operator], right, comparison.unit)


def _opposite(value: Value) -> Value:
    if isinstance(value, float):
        return value
    return replace(value, part=_OPPOSITES.get(value.part, value.part))
