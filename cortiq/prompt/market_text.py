"""Prices, times, candles and events as the model is shown them."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import starmap
from typing import Any

from cortiq.market.calendar import CalendarEvent
from cortiq.market.candles import Candles
from cortiq.market.clock import DAY, HOUR, MINUTE, WEEKDAYS, naive, weekday
from cortiq.market.history import Candle, Frame, Line
from cortiq.market.symbol import EPSILON, SymbolSpec
from cortiq.market.timeframes import SECONDS, Timeframe
from cortiq.prompt.masking import Mask
from cortiq.prompt.request import Chart, Mark
from cortiq.session.data_package import TimeframeData
from cortiq.session.session import Session

_NO_CALENDAR = "Calendar data is missing for this time, so news may come without notice."
_TIMES_OF_DAY = [f"{minute // 60:02}:{minute % 60:02}" for minute in range(DAY // MINUTE)]


def candle_legend(spec: SymbolSpec) -> str:
    # Tokenizers spend two tokens on a decimal point, which would be a quarter of a whole prompt.
    example = int("123456789012"[: spec.digits + 1])
    in_points = (
        f" Candle rows alone leave out the decimal point: {example} means {spec.text(example)}. "
        "Write it in every price of yours."
    )
    return (
        "Candle rows are bid prices, oldest first: opening time, open, high, low, close, and "
        f"volume if known.{in_points if spec.digits else ''} "
        "Indicator values are for the last closed candles, oldest first."
    )


class MarketText:
    """Writes a symbol's prices and a session's times, each through the mask."""

    def __init__(self, session: Session, mask: Mask) -> None:
        self._symbol, self._local, self._broker = session.symbol, session.local, session.broker
        self._mask, self._digits, self._scale = mask, mask.spec.digits, mask.spec.scale
        self._dated = not mask
        # Each timeframe's last table, and its times, days and rows, which the next mostly repeats.
        self._tables: dict[Timeframe, tuple[int, str]] = {}
        self._rows: dict[Timeframe, tuple[list[int], list[str], list[str]]] = {}

    def price(self, points: int | None) -> str:
        return "none" if points is None else self._mask.price(points)

    def day(self, wall: int) -> str:
        return _day(wall // DAY, self._dated)

    def moment(self, time: int, *, dated: bool = False) -> str:
        wall = self._local.wall(time)
        day = _day(wall // DAY, dated and self._dated)
        return f"{day} {_TIMES_OF_DAY[wall % DAY // MINUTE]}"

    def table(self, frame: Frame, shown: TimeframeData) -> str:
        """The closed candles and their indicators."""
        last = frame.closed.time.item(-1) if len(frame.closed) else 0
        cached = self._tables.get(frame.timeframe)
        if not cached or cached[0] != last:
            lines = [f"# {frame.timeframe} candles", *self._candle_rows(frame, shown.candles)]
            lines += [self._indicator(line, shown.indicator_values) for line in frame.lines]
            cached = self._tables[frame.timeframe] = (last, "\n".join(lines))
        return cached[1]

    def unfinished(self, frames: Iterable[Frame]) -> str:
        rows = [
            f"{frame.timeframe} {self._row(frame.timeframe, *frame.unfinished)[1]}"
            for frame in frames
            if frame.unfinished
        ]
        return "\n".join(["# Unfinished candles", *rows]) if rows else ""

    def calendar(self, events: Iterable[CalendarEvent]) -> str:
        listed = [(event.time, self._event(event)) for event in events]
        # The number and order of a minute's releases would help to tell which they are.
        rows = [row for _, row in (sorted(set(listed)) if self._mask else listed)]
        return "\n".join(["# Economic calendar", *(rows or ["No events listed."])])

    def chart(self, frame: Frame, shown: TimeframeData, marks: Iterable[Mark] = ()) -> Chart:
        candles = [*starmap(Candle, _last(frame.closed, shown.candles))]
        candles += [frame.unfinished] if frame.unfinished else []
        shift = self._mask.offset
        lines = []
        for line in frame.lines:
            if line.unit == "price":
                values = line.values[-shown.candles :].tolist()
                points = [round(v + EPSILON) + shift if v == v else None for v in values]
                lines.append((line.label, (*points, *[None] * bool(frame.unfinished))))
        daily = SECONDS[frame.timeframe] >= DAY
        return Chart(
            title=f"{self._symbol} {frame.timeframe}",
            digits=self._digits,
            labels=tuple(
                self._broker_day(c.time) if daily else self.moment(c.time) for c in candles
            ),
            candles=tuple(
                (c.open + shift, c.high + shift, c.low + shift, c.close + shift) for c in candles
            ),
            unfinished=bool(frame.unfinished),
            lines=tuple(lines),
            marks=tuple(mark._replace(price=mark.price + shift) for mark in marks),
        )

    def _event(self, event: CalendarEvent) -> str:
        if event.is_gap:
            return _NO_CALENDAR
        said = self._mask.event(event)
        return f"{self.moment(event.time)} {event.currency} {event.impact}: {said}"

    def _candle_rows(self, frame: Frame, count: int) -> list[str]:
        timeframe, times = frame.timeframe, frame.closed.time[-count:].tolist()
        if not times:
            return ["None yet."]
        known = self._rows.get(timeframe, ([], [], []))
        first = known[0].index(times[0]) if times[0] in known[0] else len(known[0])
        days, rows = (column[first : first + len(times)] for column in known[1:])
        for new in _last(frame.closed, len(times) - len(rows)):
            day, row = self._row(timeframe, *new)
            rows.append(f"{day}\n{row}" if days and day != days[-1] else row)
            days.append(day)
        self._rows[timeframe] = (times, days, rows)
        # The first row stands under its day, whether or not it began that day.
        return [*filter(None, days[:1]), rows[0].rpartition("\n")[2], *rows[1:]]

    def _row(
        self,
        timeframe: Timeframe,
        time: int,
        open: int,
        high: int,
        low: int,
        close: int,
        volume: float,
    ) -> tuple[str, str]:
        """The day that a row stands under (none where it names its own), and the row."""
        if SECONDS[timeframe] >= DAY:
            day, label = "", self._broker_day(time)
        else:
            wall = self._local.wall(time)
            day, label = self.day(wall), _TIMES_OF_DAY[wall % DAY // MINUTE]
        shift = self._mask.offset
        row = f"{label} {open + shift} {high + shift} {low + shift} {close + shift}"
        if volume:
            row += f" {volume:.0f}" if volume >= 100 else f" {volume:.3g}"
        return day, row

    def _broker_day(self, time: int) -> str:
        # The hour keeps the day right where daylight saving moves the broker's midnight.
        return self.day(self._broker.wall(time) + HOUR)

    def _indicator(self, line: Line, count: int) -> str:
        # The epsilon keeps an exact half from rounding by the noise of where the series began.
        values = [value + EPSILON for value in line.values[-count:].tolist() if value == value]
        if not values:
            return f"{line.label}: unavailable"
        if line.unit == "price":
            return f"{line.label}: {' '.join([self.price(round(value)) for value in values])}"
        if line.unit == "percent":
            return f"{line.label}: {' '.join([f'{value:.2f}' for value in values])}"
        digits = f"z.{self._digits + line.label.startswith('MACD')}f"
        return f"{line.label}: {' '.join([format(v / self._scale, digits) for v in values])}"


@lru_cache(maxsize=1024)
def _day(number: int, dated: bool) -> str:
    name = WEEKDAYS[weekday(number * DAY)][:3]
    return f"{name} {naive(number * DAY).date()}" if dated else name


def _last(c: Candles, count: int) -> Iterable[tuple[Any, ...]]:
    first = max(len(c) - count, 0)
    columns = (c.time, c.open, c.high, c.low, c.close, c.volume)
    return zip(*[column[first:].tolist() for column in columns], strict=True)
