"""Economic calendars from files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar
from unicodedata import normalize

import numpy as np

from cortiq.errors import refusal
from cortiq.market.calendar import CalendarEvent, Impact
from cortiq.market.clock import Clock
from services.data.files.bad_lines import BadLine, BadLines
from services.data.files.dates import DateOrder
from services.data.files.sources import Source
from services.data.files.table import Block, open_table
from services.data.files.time_column import TIME_HEADINGS, TimeColumn

T = TypeVar("T")
MAX_EVENTS = 500_000
MAX_TITLE, MAX_FIGURE = 200, 40

HEADINGS = TIME_HEADINGS | {
    "time": (*TIME_HEADINGS["time"], "start"),
    "currency": ("currency", "cur", "ccy", "currencycode", "country"),
    "country": ("country", "zone", "region"),
    "impact": ("impact", "importance", "volatility", "priority", "imp"),
    "title": ("event", "title", "name", "eventname", "description", "news"),
    "actual": ("actual",),
    "forecast": ("forecast", "consensus", "expected", "estimate"),
    "previous": ("previous", "prior", "prev"),
}
_IMPACTS: dict[Impact, str] = {
    "High": r"\bhigh\b|\bred\b|^(3|h|\*{3})$",
    "Medium": r"\b(medium|moderate|med|orange)\b|^(2|m|\*{2})$",
    "Low": r"\b(low|yellow|none)\b|^(1|0|l|\*)$",
    "Holiday": r"holiday|non-?.?economic|\bgr[ae]y\b",
}
_EURO_AREA = "EU|EUR|EMU|EZ|EURO ?(ZONE|AREA)|EUROPEAN (MONETARY )?UNION"
_COUNTRIES = {
    "USD": "US|USA|UNITED STATES",
    "EUR": f"{_EURO_AREA}|DE|GERMANY|FR|FRANCE|IT|ITALY|ES|SPAIN",
    "GBP": "UK|GB|UNITED KINGDOM",
    "JPY": "JP|JAPAN",
    "CHF": "CH|SWITZERLAND",
    "CAD": "CA|CANADA",
    "AUD": "AU|AUSTRALIA",
    "NZD": "NZ|NEW ZEALAND",
    "CNY": "CN|CHINA",
}
_NO_TIME = re.compile(r"(?i)|all.?day|tentative|day \d|.* data|\d+\w\w\W+\d+\w\w")


@dataclass(frozen=True)
class CalendarRow:
    """An event on the file's own clock, unless it is `zoned`."""

    event: CalendarEvent
    line: int
    zoned: bool
    timed: bool
    midnight: bool

    def in_utc(self, on: Clock) -> CalendarEvent:
        time = self.event.time if self.zoned else on.utc(self.event.time)
        # With no time of release, there is no telling from when the actual was known.
        return replace(self.event, time=time, actual=self.event.actual if self.timed else "")


class CalendarFile:
    """A calendar's events as they are written, and its bad lines."""

    def __init__(self, source: Source, order: DateOrder | None) -> None:
        self._table = table = open_table(source, HEADINGS)
        self.name, self.bad = table.name, BadLines()
        if missing := [role for role in ("currency", "impact", "title") if role not in table.roles]:
            raise refusal(
                "unknown_layout",
                f"{self.name} has no {' or '.join(missing)} column.",
                "A calendar needs a header with date or time, currency, impact and title.",
            )
        if not table.sample:
            raise refusal("no_data", f"{self.name} has a header but no rows.")
        self._time = TimeColumn(table, order)
        self.zone = self._time.zone
        self.source = f"calendar {','.join(table.header).casefold()}"
        self.entries: list[CalendarRow] = []
        rows = 0
        for block in table.blocks([*self._time.columns, *table.roles.values()]):
            if (rows := rows + len(block)) > MAX_EVENTS:
                message = f"{self.name} has over {MAX_EVENTS:,} events, the limit for a calendar."
                raise refusal("file_too_large", message, "Import it in parts.")
            self.entries += self._read(block)
        # Few releases are at midnight. Where many are, it stands for a time that is not known.
        if sum(entry.midnight for entry in self.entries) > len(self.entries) / 100:
            self.entries = [replace(e, timed=False) if e.midnight else e for e in self.entries]

    def _read(self, block: Block) -> Iterator[CalendarRow]:
        texts = {role: self._table.texts(block, index) for role, index in self._table.roles.items()}
        clock_cells = block.cells[self._time.columns[-1]].to_pylist()
        times, dates = self._time.read(block), self._time.read_dates(block)
        seconds = np.where(times.valid, times.seconds, dates.seconds).tolist()
        for row, line in enumerate(block.lines.tolist()):
            cells = {role: column[row] for role, column in texts.items()}
            impact = _first_match(_IMPACTS.items(), cells["impact"].lower(), whole=False)
            timed = times.valid[row] and not times.date_only[row]
            # Investing.com gives a holiday its country, and neither a currency nor an impact.
            place = cells["currency"] or cells.get("country", "")
            holiday = not (timed or cells["impact"] or cells["currency"])
            impact = "Holiday" if holiday else impact
            if block.widths[row] > self._table.width:
                reason = f"it has {block.widths[row]} cells where {self._table.width} are expected"
            elif not (
                times.valid[row]
                or (dates.valid[row] and (holiday or _NO_TIME.fullmatch(clock_cells[row].strip())))
            ):
                reason = self._time.complaint(block, row)
            elif impact is None:
                reason = f"the impact {cells['impact'][:40]!r} is not Low, Medium, High or Holiday"
            elif not (cells["title"] and place):
                reason = "it has no title or no currency"
            else:
                place = normalize("NFKC", place).upper().rstrip(".")[:MAX_FIGURE]
                event = CalendarEvent(
                    seconds[row],
                    _first_match(_COUNTRIES.items(), place, whole=True) or place,
                    impact,
                    _title(cells)[:MAX_TITLE],
                    *(
                        cells.get(role, "")[:MAX_FIGURE]
                        for role in ("forecast", "previous", "actual")
                    ),
                )
                zoned = times.zoned[row] or times.unix[row]
                yield CalendarRow(event, line, *map(bool, (zoned, timed, times.midnight[row])))
                continue
            self.bad.add(1, [BadLine(self.name, line, reason)] if self.bad.count < 100 else [])


def _title(cells: dict[str, str]) -> str:
    """Many countries share the euro, and Belgium's CPI is neither Spain's nor the euro area's."""
    title, country = cells["title"], cells.get("country", "").title()
    member = cells["currency"].upper() == "EUR" and not re.fullmatch(_EURO_AREA, country.upper())
    return f"({country}) {title}" if member and country[:3] not in title else title


def _first_match(patterns: Iterable[tuple[T, str]], text: str, whole: bool) -> T | None:
    match = re.fullmatch if whole else re.search
    return next((name for name, pattern in patterns if match(pattern, text)), None)
