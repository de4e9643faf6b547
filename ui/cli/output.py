"""What commands share: consoles, JSON output and exit codes."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
from rich.table import Table

DONE, FAILED, REFUSED, PAUSED = 0, 1, 2, 3

_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class PlainConsole(Console):
    """Text from users and models is never markup, and never steers the terminal."""

    def __init__(self, *, stderr: bool = False) -> None:
        super().__init__(markup=False, highlight=False, emoji=False, stderr=stderr)

    def render(
        self, renderable: RenderableType, options: ConsoleOptions | None = None
    ) -> Iterator[Segment]:
        for text, style, control in super().render(renderable, options):
            yield Segment(text if control else _CONTROL_CODES.sub("", text), style, control)


out, err = PlainConsole(), PlainConsole(stderr=True)

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def figures_table(figures: dict[str, str]) -> Table:
    table = Table.grid(padding=(0, 2))
    for row in figures.items():
        table.add_row(*row)
    return table


def table_of(headings: tuple[str, ...], *rows: tuple[str, ...]) -> Table:
    """Labels on the left, and figures that are never cut short on the right."""
    table = Table(*headings, box=None, pad_edge=False)
    for index, column in enumerate(table.columns[1:], 1):
        column.justify = "right"
        column.min_width = max((len(row[index]) for row in rows), default=0)
    for row in rows:
        table.add_row(*row)
    return table
