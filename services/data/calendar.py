"""Importing economic calendars."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from cortiq.errors import Notice
from cortiq.market.calendar import CalendarEvent
from cortiq.market.clock import DAY, HOUR, MINUTE, clock, iso
from services.data.artifact_sources import record_missing_sources
from services.data.files.answers import Answers
from services.data.files.bad_lines import BadLine, BadLines
from services.data.files.calendar_file import CalendarFile
from services.data.files.clocks import CANDIDATES, ClockQuestion, best_clocks, named_clock
from services.data.files.sources import find_sources
from services.data.reports import tally
from services.data.symbols import CATALOGUE_LOCK
from services.store.home import Home
from services.store.market import load_events
from services.store.news import put_events

# These come out at 08:30 in New York, which gives a calendar's clock away.
_HALF_PAST_EIGHT = re.compile(
    r"(?i)^(\(united states\) )?(non-?.?farm|unemployment (claims|rate)|initial jobless"
    r"|(core )?(cpi|ppi|inflation rate|retail sales))"
)
_EVIDENCE = "the times of its US releases"

Key = tuple[int, str, str]


@dataclass
class CalendarReport:
    """How many events an import changed. `first` and `last` are in seconds in UTC."""

    first: int = 0
    last: int = 0
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    bad: BadLines = field(default_factory=BadLines)
    warnings: list[Notice] = field(default_factory=list)

    def facts(self) -> dict[str, Any]:
        return {
            "first": iso(self.first),
            "last": iso(self.last),
            "added": self.added,
            "replaced": self.replaced,
            "unchanged": self.unchanged,
            "skipped": self.bad.count,
            "warnings": [*map(vars, self.warnings)],
        }

    def lines(self) -> list[str]:
        counts = {"already there": self.unchanged, "bad lines skipped": self.bad.count}
        return [
            f"Calendar: {tally(self.added, self.replaced, 'events', counts)}",
            f"They run from {iso(self.first)[:10]} to {iso(self.last)[:10]}.",
        ]


def import_calendars(home: Home, paths: Iterable[Path], answers: Answers) -> CalendarReport:
    """All or nothing."""
    report, clocks = CalendarReport(), dict[str, str]()
    events: dict[Key, CalendarEvent] = {}
    for source in find_sources(paths):
        file = CalendarFile(source, answers.date_order)
        report.bad.add(file.bad.count, file.bad.examples)
        zone = _settle_clock(home, file, answers.zone_of(file.name), clocks, report)
        for entry in file.entries:
            event = entry.in_utc(clock(zone))
            earlier = events.setdefault(_key(event), event)
            if earlier.actual and event.actual and earlier.actual != event.actual:
                reason = f"it repeats {event.title!r} at the same time with another actual"
                report.bad.add(1, [BadLine(file.name, entry.line, reason)])
            elif event.actual:
                events[_key(event)] = event
    report.bad.refuse(answers.skip_bad_lines, len(events))
    report.warnings += report.bad.notices()
    report.first, report.last = min(events)[0], max(events)[0]
    with home.lock(CATALOGUE_LOCK):
        record_missing_sources(home)
        _store(home, events, report)
    for key, zone in clocks.items():
        home.set_setting(key, zone)
    return report


def _settle_clock(
    home: Home,
    file: CalendarFile,
    answer: str | None,
    clocks: dict[str, str],
    report: CalendarReport,
) -> str:
    answer = named_clock(answer).name if answer else None
    if file.zone or all(entry.zoned or not entry.timed for entry in file.entries):
        return file.zone or answer or "UTC"
    known = [e.event for e in file.entries if e.timed and not e.zoned and e.event.currency == "USD"]
    walls = np.array([e.time for e in known if _HALF_PAST_EIGHT.match(e.title)], np.int64)

    def on_time(zone: str) -> int:
        readings = clock("NY").walls(clock(zone).utcs(walls)) % DAY
        return int((readings == 8 * HOUR + 30 * MINUTE).sum())

    best = best_clocks((zone, on_time(zone)) for zone in CANDIDATES)
    fitting = best if 2 * on_time(best[0]) > len(walls) else ()
    key = f"clock of {file.source}"
    zone: str | None = answer or clocks.get(key) or home.setting(key)
    if zone and not (fitting and on_time(zone) < on_time(fitting[0])):
        clocks[key] = zone
        return zone
    if answer is None:
        raise ClockQuestion(file.name, fitting, _EVIDENCE)
    message = f"{file.name}: the time zone {answer} contradicts {_EVIDENCE}."
    remedy = f"These fit: {', '.join(fitting)}. Importing it again with one moves the events."
    report.warnings.append(Notice("timezone_contradicted", message, remedy))
    return answer


def _store(home: Home, events: dict[Key, CalendarEvent], report: CalendarReport) -> None:
    stored = {_key(e): e for e in load_events(home, report.first - DAY, report.last + DAY + 1)}
    # The same event at another hour has been moved, and its old copy could show an actual early.
    elsewhere: dict[tuple[str, str], list[CalendarEvent]] = defaultdict(list)
    for key in sorted(stored.keys() - events.keys()):
        elsewhere[key[1:]].append(stored[key])
    merged, moved = [], []
    for key, event in events.items():
        old = stored.get(key)
        if old is None:
            old = next((e for e in elsewhere[key[1:]] if abs(e.time - event.time) < DAY), None)
            if old:
                elsewhere[key[1:]].remove(old)
                moved.append(old)
        if old and not event.actual and event.time >= old.time:
            event = replace(event, actual=old.actual)
        if old is None:
            report.added += 1
        elif old == event:
            report.unchanged += 1
        else:
            report.replaced += 1
        merged.append(event)
    put_events(home, merged, removing=moved)


def _key(event: CalendarEvent) -> Key:
    return event.time, event.currency, event.title
