"""From a file's rows to candles in UTC and in the symbol's points."""

from dataclasses import dataclass

import numpy as np

from cortiq.errors import Notice, RefusedError, refusal
from cortiq.market.candles import PRICES, Floats
from cortiq.market.clock import clock, iso
from cortiq.market.presets import Preset
from cortiq.market.symbol import SymbolSpec
from services.data.files.bad_lines import BadLine, BadLines
from services.data.files.candle_file import CandleFile
from services.data.files.cells import Flags
from services.data.files.clocks import to_utc
from services.data.files.file_clocks import FileClock
from services.data.files.ticks import Rows, join_pieces

# In points: more than the noise of binary fractions, less than two further digits.
_NOISE = 0.009
_MAX_DIGITS = 10


class DigitsQuestion(RefusedError):
    """Prices are finer than the symbol's digits. The user may raise those, or round."""

    def __init__(self, example: BadLine, needed: int) -> None:
        self.example, self.needed = example, needed
        remedy = f"Check the symbol. Then pass --digits {needed} to keep them, or --round."
        super().__init__(Notice("prices_too_fine", str(example), remedy))


@dataclass
class Series:
    """One file's rows in UTC. Checks clear `keep`, and leave the file as it was read."""

    file: CandleFile
    rows: Rows
    keep: Flags
    bad: BadLines
    # The symbol's points in one of the points in which the file counts its spreads.
    spread_factor: float = 1

    @staticmethod
    def in_utc(file: CandleFile, found: FileClock, bad: BadLines, lateness: int = 0) -> "Series":
        """`lateness` is the seconds from a bar's start to the time that it is stamped with."""
        walls, zoned = file.rows["time"], file.rows["zoned"]
        times, skipped = to_utc(walls, clock(found.zone or "UTC"))
        if found.basis == "written" or not zoned.all():
            times, skipped = np.where(zoned, walls, times), skipped & ~zoned
        bad.check(
            file.name,
            file.rows["line"],
            skipped,
            lambda row: f"{iso(int(walls[row]))[:16]} does not exist in {found.zone}",
        )
        rows = file.rows | {"time": times - lateness}
        if file.layout.has_ticks:
            rows = join_pieces({name: column[~skipped] for name, column in rows.items()})
            return Series(file, rows, np.ones(len(rows["time"]), bool), bad)
        return Series(file, rows, ~skipped, bad)

    def reject(self, rows: Flags, reason: str) -> None:
        self.bad.check(self.file.name, self.rows["line"], rows & self.keep, lambda _: reason)
        self.keep &= ~rows

    def reject_other_prices(self, preset: Preset) -> None:
        low, high = preset.prices
        outside = (self.rows["low"] < low) | (self.rows["high"] > high)
        if 2 * outside.sum() > len(outside):
            row = outside.argmax()
            raise refusal(
                "other_instrument",
                f"{self.file.name}, line {self.rows['line'][row]}: {self.rows['close'][row]:.10g} "
                f"is not a price of {preset.name}, so the file is of another instrument.",
                "Check the symbol. If it is right, give it a spec of your own.",
            )
        self.reject(outside, f"its prices are far from any that {preset.name} has had")

    def finer_than(self, digits: int) -> Flags:
        finer = np.zeros(len(self.keep), bool)
        for name in PRICES:
            finer |= _is_finer(self.rows[name], digits)
        return finer & self.keep

    def reject_finer_prices(self, name: str, digits: int) -> None:
        """A stray line is a bad line; more are a matter of the symbol's spec."""
        finer = self.finer_than(digits)
        reason = f"a price has more decimals than the {digits} of {name}"
        if finer.sum() > max(1, len(finer) / 100):
            line = int(self.rows["line"][finer.argmax()])
            raise DigitsQuestion(BadLine(self.file.name, line, reason), self.digits_from(digits))
        self.reject(finer, reason)

    def digits_from(self, fewest: int) -> int:
        """The digits that hold all of the prices."""
        enough = (d for d in range(fewest, _MAX_DIGITS) if not self.finer_than(d).any())
        return next(enough, _MAX_DIGITS)

    def settle_spreads(self, spec: SymbolSpec, finest: int) -> Notice | None:
        """Brokers count spreads in their own last digit, which may not be the symbol's."""
        if not self.rows["spread"].any():
            return None
        if self.file.layout.has_ticks or self._spread_is_a_price():
            self.spread_factor = spec.scale
            return None
        if (own := self._own_digits(spec, finest)) == spec.digits:
            return None
        self.spread_factor = 10.0 ** (spec.digits - own)
        return Notice(
            "spreads_converted",
            f"{self.file.name} has {own} digits and the symbol {spec.digits}, so its spreads "
            f"were read in points of {10.0**-own:.{own}f} and converted.",
        )

    def column(self, name: str, spec: SymbolSpec) -> np.ndarray:
        values = self.rows[name] if self.keep.all() else self.rows[name][self.keep]
        if name in PRICES or name == "spread":
            factor = self.spread_factor if name == "spread" else spec.scale
            values = np.rint(values * factor).astype(np.int64)
        return values

    def _own_digits(self, spec: SymbolSpec, finest: int) -> int:
        closes = np.unique(self.rows["close"][:: max(len(self.keep) // 5000, 1)])
        needed = next(
            (d for d in range(_MAX_DIGITS) if _is_finer(closes, d).mean() < 0.05), spec.digits
        )
        padded = self.file.layout.decimals
        own = max(needed, padded if padded <= max(finest, spec.digits) else 0)
        # A few round prices prove nothing, and nor do prices that move in ticks of many points.
        by_chance = len(closes) < 100 or 10.0 ** (spec.digits - own) <= spec.tick
        return spec.digits if own < spec.digits and by_chance else own

    def _spread_is_a_price(self) -> bool:
        """MetaTrader writes whole points, and scripts that subtract bid from ask a fraction."""
        spreads = self.rows["spread"]
        fractions = spreads[spreads != np.rint(spreads)]
        if 2 * len(fractions) <= np.count_nonzero(spreads):
            return False
        return bool(np.median(fractions) < self.rows["close"][0] / 500)


def _is_finer(prices: Floats, digits: int) -> Flags:
    points = prices * 10.0**digits
    points -= np.rint(points)
    return np.abs(points, out=points) > _NOISE
