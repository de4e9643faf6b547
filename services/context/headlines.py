"""Importing and removing the news headlines on which sentiment draws."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from cortiq.errors import refusal
from cortiq.market.clock import DAY, HOUR, MINUTE
from cortiq.prompt.context_prompt import Headline
from services.data.artifact_sources import record_missing_sources
from services.data.files.answers import Answers
from services.data.local_time import parse_time
from services.store.home import Home
from services.store.market import END_OF_TIME
from services.store.news import delete_headlines, load_headlines, put_headlines

MAX_HEADLINE = 500
# Clocks differ by quarters of an hour. The same words about a day later are a daily column.
CLOCK_STEP, LARGEST_CLOCK_ERROR = 15 * MINUTE, 20 * HOUR


class HeadlineImport(NamedTuple):
    """How many headlines were new, and how many copies on another clock gave way."""

    added: int
    moved: int

    def __str__(self) -> str:
        moved = f" Moved from another clock: {self.moved:,}." if self.moved else ""
        return f"Headlines added: {self.added:,}.{moved}"


def import_headlines(home: Home, paths: Iterable[Path], answers: Answers) -> HeadlineImport:
    """All or nothing."""
    from services.data.files.timed_texts import read_timed_texts

    # One with a date alone may have come out at any hour of that day.
    given = {
        Headline(row.time + DAY if row.date_only else row.time, row.text[:MAX_HEADLINE])
        for row in read_timed_texts(paths, answers)
    }
    stored = set(load_headlines(home, min(given).time - DAY, max(given).time + DAY))
    moved = _on_another_clock(stored - given, given)
    new = given - stored
    record_missing_sources(home)
    put_headlines(home, new, removing=moved)
    return HeadlineImport(len(new - set(moved.values())), len(moved))


def read_period(start: str | None, end: str | None) -> tuple[int, int]:
    """As the user typed it; an end that is left out is open."""
    first = parse_time(start, "from") if start else 0
    stop = parse_time(end, "to", end=True) if end else END_OF_TIME
    if first >= stop:
        raise refusal("dates_out_of_order", "to: it is not after from.", "Choose a later end.")
    return first, stop


def remove_headlines(home: Home, start: int = 0, end: int = END_OF_TIME) -> int:
    """Returns how many. Sentiment that was generated from them no longer counts."""
    record_missing_sources(home)
    return delete_headlines(home, start, end)


def _on_another_clock(others: set[Headline], given: set[Headline]) -> dict[Headline, Headline]:
    """Stored copies of the given headlines, each with the nearest one that it is a copy of."""
    texts = {each.text for each in others}
    times = defaultdict[str, set[int]](set)
    for time, text in given:
        if text in texts:
            times[text].add(time)
    errors = sorted(range(-LARGEST_CLOCK_ERROR, LARGEST_CLOCK_ERROR + 1, CLOCK_STEP), key=abs)
    moved = {}
    for old in others:
        if own := times.get(old.text):
            error = next((error for error in errors if old.time + error in own), None)
            if error is not None:
                moved[old] = old._replace(time=old.time + error)
    return moved
