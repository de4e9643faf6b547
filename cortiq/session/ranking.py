"""Choosing among several symbols: which are looked at, and which entries are taken."""

from typing import Annotated, Literal

from pydantic import Field

from cortiq.records import UserConfig
from cortiq.session.fields import AnyCase, Name


class Rank(UserConfig):
    """How the entries of one minute, on several symbols, are ordered. The best is admitted
    first."""

    by: Annotated[Literal["score", "screen_rank"], AnyCase] = "score"
    max_new_positions: int | None = Field(None, ge=1, description="Of one minute's candidates.")
    min_score: float | None = Field(None, description="An entry with less, or none, is dropped.")


class Screen(UserConfig):
    """Orders the symbols by one value as each trading day begins."""

    by: Name = Field("H1 ADX(14)", description="A value, as in a condition.")
    lowest_first: bool = False
    top: int | None = Field(None, ge=1, description="Outside it, a flat symbol is not consulted.")
