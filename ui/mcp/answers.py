"""Keeping answers small: an agent pays for every character, and its context is finite."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any

Answer = dict[str, Any]

LIST_ITEMS = 15
# Mappings that are cut as lists are.
_BY_SYMBOL = ("symbols", "coverage_by_symbol")
PAGE_ROWS, PAGE_CHARACTERS = 20, 20_000


def shortened(value: Any) -> Any:
    """With each long list cut, and beside it `NAME_left_out`, the number of items that went."""
    if isinstance(value, list):
        return [*map(shortened, value)]
    if not isinstance(value, dict):
        return value
    short = {}
    for name, item in value.items():
        listed = isinstance(item, list) or (name in _BY_SYMBOL and isinstance(item, dict))
        too_long = listed and len(item) > LIST_ITEMS
        short[name] = shortened(_first_items(item) if too_long else item)
        if too_long:
            short[f"{name}_left_out"] = len(item) - LIST_ITEMS
    return short


def _first_items(items: list[Any] | Answer) -> list[Any] | Answer:
    return (
        items[:LIST_ITEMS] if isinstance(items, list) else dict(islice(items.items(), LIST_ITEMS))
    )


def page(name: str, rows: Iterable[Answer], offset: int, limit: int | None, total: int) -> Answer:
    """`rows` begin at `offset`. With no `limit`, a page takes as many as stay small, or one."""
    taken: list[Answer] = []
    characters = 0
    for row in islice(rows, limit or PAGE_ROWS):
        characters += len(json.dumps(row))
        if taken and not limit and characters > PAGE_CHARACTERS:
            break
        taken.append(row)
    following = offset + len(taken)
    return {name: taken, "total": total, "next_offset": following if following < total else None}
