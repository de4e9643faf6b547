"""A date or a time, typed in local time or picked from a calendar."""

from PySide6.QtCore import QDate, Qt
from PySide6.QtGui import QTextCharFormat
from PySide6.QtWidgets import QCalendarWidget, QLineEdit, QMenu, QWidgetAction

from services.facade.times import format_time, parse_time
from ui.desktop.kit.icons import icon


class TimeInput(QLineEdit):
    """Text, so that the rules for skipped and repeated hours are those of the command line."""

    def __init__(self, name: str, *, end: bool = False) -> None:
        super().__init__()
        self._name, self._end = name, end
        self._given: tuple[str, int] | None = None
        self.setPlaceholderText("YYYY-MM-DD HH:MM")
        pick = self.addAction(icon("calendar-blank", "faint"), self.ActionPosition.TrailingPosition)
        pick.setToolTip("Pick a day")
        pick.triggered.connect(self._show_calendar)

    def value(self) -> int:
        """UTC seconds, or a refusal. A bare date that ends a period includes its day."""
        # In a repeated hour, the text alone does not say which pass was given.
        if self._given and self._given[0] == self.text():
            return self._given[1]
        return parse_time(self.text(), self._name, end=self._end)

    def set_value(self, seconds: int) -> None:
        self._given = format_time(seconds), seconds
        self.setText(self._given[0])

    def _show_calendar(self) -> None:
        menu, calendar = QMenu(self), QCalendarWidget()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        calendar.setFirstDayOfWeek(Qt.DayOfWeek.Monday)
        calendar.setVerticalHeaderFormat(QCalendarWidget.VerticalHeaderFormat.NoVerticalHeader)
        for day in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):
            calendar.setWeekdayTextFormat(day, QTextCharFormat())
        calendar.setSelectedDate(QDate.fromString(self.text()[:10], Qt.DateFormat.ISODate))
        calendar.clicked.connect(self._take_day)
        calendar.clicked.connect(menu.close)
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(calendar)
        menu.addAction(holder)
        menu.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _take_day(self, day: QDate) -> None:
        self.setText(day.toString(Qt.DateFormat.ISODate))
        self.editingFinished.emit()
