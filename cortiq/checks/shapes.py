"""The simple shapes that a case's candles are drawn from, such as `range 12` or `up 1 by 3`."""

import re
from typing import NamedTuple

MAX_CANDLES = 2000
MAX_SIZE = 1000

# Sizes are in units, and one unit is the height of an ordinary candle.
SHAPES = {
    "range": "candles that stay in a band of that height, touch both edges and end in the middle",
    "up": "candles that rise that far in all",
    "down": "candles that fall that far in all",
    "wick up": "a candle that reaches that far up and closes where it opened",
    "wick down": "a candle that reaches that far down and closes where it opened",
    "spike": "a candle whose first minute reaches that far both up and down",
    "gap up": "the next candle opens that much higher",
    "gap down": "the next candle opens that much lower",
    "missing": "that many candles are missing from the data",
}
_GRAMMAR = re.compile(rf"({'|'.join(SHAPES)})(?: (\d{{1,9}}))?(?: by (\d*\.?\d+))?")


class Shape(NamedTuple):
    """One stretch of a drawn market. `size` is in units, the height of an ordinary candle."""

    kind: str
    candles: int
    size: float

    def __str__(self) -> str:
        counted = self.kind in ("range", "up", "down", "missing") or self.candles > 1
        count = f" {self.candles}" if counted else ""
        return f"{self.kind}{count}" + ("" if self.kind == "missing" else f" by {self.size:g}")


def shape(text: str) -> Shape:
    found = _GRAMMAR.fullmatch(" ".join(text.lower().split()))
    if not found:
        raise ValueError(
            f'{text[:60]!r} is not a shape. Write its kind, candles and size, as in "up 3 by 2.5". '
            f"The kinds are {', '.join(SHAPES)}"
        )
    kind, count, size = found.groups()
    if count and not size and kind.startswith(("wick", "spike", "gap")):
        raise ValueError(f'Write "{kind} by {count}" to give its size')
    candles = int(count or 1)
    usual = round(0.6 * candles, 1) if kind in ("up", "down") else 2
    height = round(float(size or usual), 3)
    if not (1 <= candles <= MAX_CANDLES and 0 < height <= MAX_SIZE):
        raise ValueError(
            f"A shape has 1 to {MAX_CANDLES:,} candles and a size above 0, up to {MAX_SIZE:,}"
        )
    if kind.startswith("gap"):
        if candles > 1:
            raise ValueError(f'A gap has no candles. Write "{kind} by {height:g}"')
        candles = 0
    return Shape(kind, candles, height)
