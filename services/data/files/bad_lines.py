"""Lines that cannot be imported, and why."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from cortiq.errors import Notice, RefusedError
from cortiq.market.candles import Ints
from services.data.files.cells import Flags

SHOWN = 8


@dataclass(frozen=True, order=True)
class BadLine:
    """A line that cannot be imported, and why. Lines count from 1."""

    file: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.reason}."


@dataclass
class BadLines:
    """All are counted, and the first of each fault are kept to be shown."""

    count: int = 0
    _kept: list[BadLine] = field(default_factory=list)

    def check(self, file: str, lines: Ints, bad: Flags, reason: Callable[[int], str]) -> None:
        rows = np.flatnonzero(bad)
        self.add(
            len(rows), [BadLine(file, int(lines[row]), reason(row)) for row in rows[:3].tolist()]
        )

    def add(self, count: int, examples: list[BadLine]) -> None:
        self.count += count
        self._kept += examples

    @property
    def examples(self) -> list[BadLine]:
        return sorted(self._kept)[:SHOWN]

    def __str__(self) -> str:
        return "1 line is bad" if self.count == 1 else f"{self.count:,} lines are bad"

    def notices(self) -> list[Notice]:
        return [Notice("bad_line", str(line)) for line in self.examples]

    def refuse(self, skip: bool, good: int) -> None:
        """Stop the import, unless the user chose to go on and something is left to import."""
        if self.count and not good:
            summary = Notice("no_data", "No line can be imported.")
            raise RefusedError(*self.notices(), summary)
        if self.count and not skip:
            raise BadLinesQuestion(self)


class BadLinesQuestion(RefusedError):
    """Some lines are bad, and the user may choose to skip them."""

    def __init__(self, lines: BadLines) -> None:
        self.lines = lines
        remedy = "Correct the file, or pass --skip-bad-lines to import the rest."
        summary = Notice("bad_lines", f"{lines}, so nothing was imported.", remedy)
        super().__init__(*lines.notices(), summary)
