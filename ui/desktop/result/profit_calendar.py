"""A month of daily profit and loss."""

from calendar import Calendar
from collections.abc import Sequence
from datetime import date
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from cortiq.analysis.breakdown import Group
from cortiq.market.clock import WEEKDAYS
from ui.desktop import kit
from ui.desktop.kit import STRETCH, Button, Label, column
from ui.presenters.amounts import money_tone
from ui.presenters.losses import result_of


class ProfitCalendar(QWidget):
    """Shows one month at a time, in weeks. A day with trades is a button."""

    # With the day's group.
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._days: dict[date, Group] = {}
        self.month, self._weeks = kit.Select(), column()
        self.month.setAccessibleName("Month")
        self.month.currentIndexChanged.connect(self._show_month)
        column(self.month, self._weeks, on=self)

    def set_days(self, days: Sequence[Group]) -> None:
        """At least one."""
        self._days = {date.fromisoformat(day.label): day for day in days}
        nets: dict[date, float] = {}
        for day, group in self._days.items():
            nets[day.replace(day=1)] = nets.get(day.replace(day=1), 0) + group.net
        self.month.set_options({m: f"{m:%B %Y}   {net:+z,.2f}" for m, net in nets.items()})
        self._show_month()

    def _show_month(self) -> None:
        first = self.month.value()
        weekdays = sorted({*range(5), *(day.weekday() for day in self._days)})
        cells: list[QWidget] = [_centred(WEEKDAYS[weekday][:3]) for weekday in weekdays]
        for week in Calendar().monthdatescalendar(first.year, first.month):
            days = [week[weekday] for weekday in weekdays]
            if any(day.month == first.month for day in days):
                cells += [self._cell(d) if d.month == first.month else _centred("") for d in days]
        weeks = kit.grid(*cells, columns=len(weekdays))
        weeks.setSpacing(4)
        kit.clear(self._weeks)
        kit.add(self._weeks, weeks, STRETCH)

    def _cell(self, day: date) -> QWidget:
        if not (group := self._days.get(day)):
            return _centred(f"{day.day}\n")
        amount = f"{group.net:+z,.{0 if abs(group.net) >= 100 else 2}f}"
        button = Button(
            f"{day.day}\n{amount}",
            partial(self.picked.emit, group),
            kind="day",
            tip=f"{group.label}: {result_of(group)}",
        )
        kit.restyle(button, tone=money_tone(group.net))
        return button


def _centred(text: str) -> Label:
    label = Label(text, "caption")
    label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return label
