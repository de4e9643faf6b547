"""Which days of a window each pinned package covers."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from cortiq.analysis.rows import Time
from cortiq.errors import Notice
from cortiq.market.candles import Ints, first_true
from cortiq.market.clock import WEEKDAYS, naive, weekday
from cortiq.records import Record
from cortiq.session.context import Artifact, ContextKind, ContextPackage
from cortiq.session.hours import Hours
from cortiq.session.session import Session
from services.context.artifacts import pinned_artifacts
from services.store.home import Home
from services.store.market import get_symbol, load_candles

# Covered: an artifact is in force at every bar of the day. Closed: no cycle can fall on it.
Cell = Literal["covered", "missing", "closed"]
DATES_LISTED = 5


class Day(Record):
    """The session's hours on one date of its clock; without hours, a day in UTC."""

    date: str
    opens: Time
    closes: Time


class Layer(Record):
    """One pinned package's coverage, with a cell for each day of the window."""

    package: str
    kind: ContextKind
    required: bool
    cells: list[Cell]

    @property
    def summary(self) -> str:
        needed = len(self.cells) - self.cells.count("closed")
        need = "required" if self.required else "optional"
        return f"{self.package} ({need}): {self.cells.count('covered'):,} of {needed:,} days"


class Coverage(Record):
    """The days of a window, and which of them each pinned package has an artifact for."""

    days: list[Day]
    layers: list[Layer]

    def missing(self, layer: Layer) -> list[Day]:
        return [day for day, cell in zip(self.days, layer.cells, strict=True) if cell == "missing"]


class Schedule:
    """A session's days in a window, and the bars at `times` on which a cycle can fall."""

    def __init__(self, session: Session, times: Ints, start: int, end: int) -> None:
        self._session, self._times = session, times
        hours = session.hours or Hours()
        self.days: list[Day] = []
        self._bars: list[slice] = []
        for opens, closes in hours.replace(days=WEEKDAYS).spans(start, end):
            wall = session.local.wall(opens)
            first, stop = times.searchsorted([max(opens, start), min(closes, end)]).tolist()
            self.days.append(Day(date=str(naive(wall).date()), opens=opens, closes=closes))
            self._bars.append(
                slice(first, stop if WEEKDAYS[weekday(wall)] in hours.days else first)
            )

    @property
    def open_days(self) -> list[Day]:
        pairs = zip(self.days, self._bars, strict=True)
        return [day for day, bars in pairs if bars.start < bars.stop]

    def coverage(self, artifacts: Sequence[Artifact]) -> Coverage:
        layers = []
        for package in self._session.context:
            bare = self._uncovered(a for a in artifacts if a.package == package.name)
            cells: list[Cell] = [_cell(bare[bars]) for bars in self._bars]
            required = self._session.requires(package.kind)
            layers.append(
                Layer(package=package.name, kind=package.kind, required=required, cells=cells)
            )
        return Coverage(days=self.days, layers=layers)

    def due(
        self, package: ContextPackage, artifacts: Sequence[Artifact], dates: Iterable[str]
    ) -> Iterator[tuple[Day, int]]:
        """The effective times of the fewest artifacts that cover some dates. Each is a day's
        opening or, for a layer that does not last the day, a whole number of lifetimes later."""
        artifacts = [each for each in artifacts if each.package == package.name]
        bare, wanted = self._uncovered(artifacts), set(dates)
        existing = np.array([artifact.effective for artifact in artifacts], np.int64)
        for day, bars in zip(self.days, self._bars, strict=True):
            while day.date in wanted and (hole := first_true(bare[bars])) >= 0:
                needed = self._times.item(bars.start + hole)
                effective = needed - (needed - day.opens) % package.lifetime
                # Text that the user wrote for a part of the day is not overridden.
                if ((existing >= effective) & (existing <= needed)).any():
                    effective = needed
                bare[self._span(effective, effective + package.lifetime)] = False
                yield day, effective

    def _uncovered(self, artifacts: Iterable[Artifact]) -> NDArray[np.bool_]:
        bare = np.ones(len(self._times), bool)
        for artifact in artifacts:
            bare[self._span(artifact.effective, artifact.expires)] = False
        return bare

    def _span(self, start: int, end: int) -> slice:
        return slice(*self._times.searchsorted([start, end]))


def read_coverage(home: Home, session: Session, start: int, end: int) -> Coverage:
    symbol = get_symbol(home, session.symbol)
    times = load_candles(home, symbol, start, end).time
    pinned = pinned_artifacts(home, session, start, end)
    return Schedule(session, times, start, end).coverage([each.artifact for each in pinned])


def unpinned(session: Session) -> Iterator[Notice]:
    pinned = {package.kind for package in session.context}
    for kind in get_args(ContextKind):
        if session.requires(kind) and kind not in pinned:
            yield Notice(
                "missing_context",
                f"context: a playbook requires a {kind} layer, and the session has none pinned.",
                "Pin one, or mark the layer optional.",
            )


def refusals(coverage: Coverage) -> Iterator[Notice]:
    for layer in coverage.layers:
        if layer.required and (days := coverage.missing(layer)):
            yield Notice(
                "missing_context",
                f"context: {layer.package!r} is required, and {_lacking(days)}.",
                "Generate it in the coverage grid or with `cortiq context generate`, "
                "or mark the layer optional.",
            )


def warnings(coverage: Coverage) -> Iterator[Notice]:
    for layer in coverage.layers:
        if not layer.required and (days := coverage.missing(layer)):
            yield Notice(
                "optional_context_missing",
                f"The optional layer {layer.package!r} {_lacking(days)}.",
                "It is left out wherever no artifact is in force.",
            )


def list_dates(dates: Sequence[str]) -> str:
    more = f" and {len(dates) - DATES_LISTED:,} more" if len(dates) > DATES_LISTED else ""
    return ", ".join(dates[:DATES_LISTED]) + more


def _lacking(days: list[Day]) -> str:
    return f"does not cover {list_dates([day.date for day in days])}"


def _cell(uncovered: NDArray[np.bool_]) -> Cell:
    """For a day, given which of its bars have no artifact."""
    if not len(uncovered):
        return "closed"
    return "missing" if uncovered.any() else "covered"
