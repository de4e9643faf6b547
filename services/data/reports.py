"""How an import or a download tells what it did."""

from collections.abc import Mapping
from typing import Any, Protocol

from cortiq.errors import Notice
from cortiq.market.clock import naive


class DataReport(Protocol):
    """What the faces need of any import's or download's result."""

    @property
    def warnings(self) -> list[Notice]: ...

    def lines(self) -> list[str]:
        """In words, the gist first, without the warnings."""

    def facts(self) -> dict[str, Any]:
        """As JSON."""


def tally(added: int, replaced: int, what: str, others: Mapping[str, int]) -> str:
    rest = "".join(f", {count:,} {fate}" for fate, count in others.items() if count)
    return f"{added:,} {what} added, {replaced:,} replaced{rest}."


def minute_text(time: int) -> str:
    return f"{naive(time):%Y-%m-%d %H:%M}"
