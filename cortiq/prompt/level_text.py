"""Levels as the model is shown them, under the names that conditions use."""

from collections.abc import Iterable
from itertools import groupby

from cortiq.market.levels import SWING_CANDLES, Level
from cortiq.prompt.masking import Mask
from cortiq.prompt.view import ShownLevel
from cortiq.session.session import Session


def holds_all_day(level: Level) -> bool:
    return level.kind in ("last week", "yesterday", "pivot")


def level_section(title: str, levels: Iterable[ShownLevel], mask: Mask) -> str:
    """A row for each family, such as `yesterday high 1.10, yesterday low 1.09`."""
    rows = [
        ", ".join(
            f"{level} {' '.join(map(mask.price, prices)) or 'unavailable'}"
            for level, prices in family
        )
        for _, family in groupby(levels, key=lambda shown: (shown[0].kind, shown[0].of))
    ]
    return "\n".join([f"# {title}", *rows]) if rows else ""


def level_legend(session: Session) -> list[str]:
    package, facts = session.package, []
    for each in package.ranges:
        zone = f" {each.timezone}" if each.timezone not in (None, session.local.name) else ""
        facts.append(f"The {each.name} range runs from {each.start} to {each.end}{zone}.")
    if package.ranges:
        facts.append("A range's levels grow while it runs, and stand until it next begins.")
    if "pivots" in package.levels:
        facts.append("Pivots are the classic ones, from yesterday.")
    if package.swings:
        facts.append(
            f"A swing stands out from {SWING_CANDLES} candles on each side. They are listed "
            "oldest first, and a condition uses the last."
        )
    return facts
