"""Columns of text as arrays and numbers."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cortiq.market.candles import Floats

Column: TypeAlias = Any
Flags = NDArray[np.bool_]

_BLANK = r"(?i)^(|nan|na|n/a|null|none|-)$"
_GROUPING = "[ '’\u00a0\u202f{mark}]"


def column_of(texts: Sequence[str]) -> Column:
    return pa.array(texts, pa.string())


def flags(column: Column) -> Flags:
    return np.asarray(column, bool)


def is_blank(column: Column) -> Flags:
    """Empty, or one of the ways in which programs write that nothing is there."""
    return flags(pc.match_substring_regex(pc.utf8_trim_whitespace(column), _BLANK))


def has_decimal_commas(samples: Iterable[str]) -> bool:
    """Whether these prices are written as 1,0851 rather than 1.0851 or 1,085.10."""
    commas = points = unclear = 0
    for sample in samples:
        if last := re.search(r"([.,])(\d+)\s*$", sample):
            clear = len(last[2]) != 3 or not re.fullmatch(r"\s*[1-9]\d{0,2}.\d+\s*", sample)
            if clear and last[1] == ",":
                commas += 1
            elif clear:
                points += 1
            unclear += 1 if last[1] == "," else -1
    # 103,811 alone is taken as a fraction. Were it not, the symbol's digits would refuse it.
    return commas > points if commas or points else unclear > 0


def read_numbers(column: Column, decimal_comma: bool = False) -> Floats:
    """NaN stands for a cell that is blank or not a number."""
    plain = column
    if decimal_comma:
        plain = pc.replace_substring(pc.replace_substring(column, ".", "_"), ",", ".")
    try:
        numbers = np.asarray(plain.cast(pa.float64()))
    except pa.ArrowInvalid:
        numbers = _read_untidy(pc.utf8_trim_whitespace(plain), "_" if decimal_comma else ",")
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _read_untidy(column: Column, mark: str) -> Floats:
    grouping = _GROUPING.format(mark=mark)
    whole = rf"(\d+|\d{{1,3}}({grouping}\d{{3}})+)"
    pattern = rf"^[+-]?({whole}(\.\d*)?|\.\d+)([eE][+-]?\d{{1,3}})?$"
    readable = np.flatnonzero(flags(pc.match_substring_regex(column, pattern)))
    bare = pc.replace_substring_regex(column.take(readable), grouping, "")
    numbers = np.full(len(column), np.nan)
    numbers[readable] = bare.cast(pa.float64())
    return numbers


def without_float32_noise(prices: dict[str, Floats]) -> dict[str, Floats]:
    """Yahoo keeps prices in 32 bits and writes them in 64: 201.35 as 201.35000610351562."""

    def is_narrow(numbers: Floats) -> bool:
        # A spreadsheet keeps ten digits or more, and 32 bits hold about seven.
        return bool(np.allclose(numbers.astype(np.float32), numbers, rtol=1e-9, atol=0))

    first = np.concatenate([column[:200] for column in prices.values()])
    if not is_narrow(first) or (np.round(first, 6) == first).all():
        return prices
    # Bonds move in exact binary fractions such as 1/128, which leave the last bits empty.
    exact = not (first.astype(np.float32).view(np.uint32) & 0xF).any()
    if exact or not all(map(is_narrow, prices.values())):
        return prices
    # As text, a 32-bit number is the shortest decimal that it stands for.
    texts = {name: pa.array(p.astype(np.float32)).cast(pa.string()) for name, p in prices.items()}
    return {name: read_numbers(text) for name, text in texts.items()}
