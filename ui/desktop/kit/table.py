"""A table over a list of objects."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from ui.desktop.kit.icons import icon
from ui.desktop.kit.text import plain_tip
from ui.desktop.kit.theming import tabular, theme

R = TypeVar("R")
Index = QModelIndex | QPersistentModelIndex
ROW_HEIGHT = 36
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
ROW_ROLE, SORT_ROLE = _Role.UserRole, _Role.UserRole + 1


@dataclass(frozen=True)
class Column(Generic[R]):
    """How a table shows, sorts and colours one field of its rows. `width` is in pixels."""

    title: str
    text: Callable[[R], str]
    # Default: the text. None sorts first.
    sort: Callable[[R], Any] | None = None
    # None shares the spare room.
    width: int | None = None
    right: bool = False
    # The name of a colour, or of a tone for a chip.
    tone: Callable[[R], str | None] | None = None
    chip: bool = False
    # The names of an icon and of its colour.
    icon: Callable[[R], tuple[str, str] | None] | None = None
    tip: Callable[[R], str] | None = None

    def sort_value(self, item: R) -> tuple[bool, Any]:
        value = self.sort(item) if self.sort else self.text(item).casefold()
        return value is not None, value


class ListModel(QAbstractTableModel, Generic[R]):
    """Sorts and filters itself: a proxy would call into Python for every comparison."""

    def __init__(self, columns: Sequence[Column[R]]) -> None:
        super().__init__()
        self.columns = columns
        self.rows: list[R] = []
        self._all: list[R] = []
        self._keep: Callable[[R], bool] | None = None
        self._order = -1, False

    def set_rows(self, rows: Iterable[R]) -> None:
        self._all = list(rows)
        self._arrange()

    def set_filter(self, keep: Callable[[R], bool] | None) -> None:
        self._keep = keep
        self._arrange()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = column, order == Qt.SortOrder.DescendingOrder
        self._arrange()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Horizontal:
            if role == _Role.DisplayRole:
                return self.columns[section].title
            if role == _Role.TextAlignmentRole:
                return _RIGHT if self.columns[section].right else _LEFT
        return None

    def data(self, index: Index, role: int = 0) -> Any:
        item, column = self.rows[index.row()], self.columns[index.column()]
        if role in (_Role.DisplayRole, _Role.AccessibleTextRole):
            return column.text(item)
        if role == _Role.ToolTipRole:
            return plain_tip((column.tip or column.text)(item))
        if role == SORT_ROLE:
            return column.sort_value(item)[1]
        return item if role == ROW_ROLE else None

    def _arrange(self) -> None:
        rows = list(filter(self._keep, self._all) if self._keep else self._all)
        by, descending = self._order
        if by >= 0:
            rows.sort(key=self.columns[by].sort_value, reverse=descending)
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()


class Table(QTableView, Generic[R]):
    """The selection follows `key` through new rows, sorting and filtering."""

    # By the user only, with the row's object.
    picked = Signal(object)
    opened = Signal(object)

    def __init__(
        self,
        columns: Sequence[Column[R]],
        key: Callable[[R], Hashable] = id,
        *,
        empty: str = "",
        sortable: bool = True,
    ) -> None:
        super().__init__()
        self.source, self.empty = ListModel(columns), empty
        self._key = key
        self._chosen: set[Hashable] = set()
        self._quiet = False
        self.source.setParent(self)
        self.setModel(self.source)
        self.setItemDelegate(_Cells(self))
        self.setFont(tabular(self.font()))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setMinimumSectionSize(24)
        for number, column in enumerate(columns):
            if column.width is None:
                header.setSectionResizeMode(number, QHeaderView.ResizeMode.Stretch)
            else:
                header.resizeSection(number, column.width)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(sortable)
        self.source.modelReset.connect(self._reselect)
        self.selectionModel().selectionChanged.connect(self._selected)
        self.doubleClicked.connect(self._open)

    @property
    def rows(self) -> list[R]:
        """As shown."""
        return self.source.rows

    def set_rows(self, rows: Iterable[R]) -> None:
        self.source.set_rows(rows)

    def set_filter(self, keep: Callable[[R], bool] | None) -> None:
        self.source.set_filter(keep)

    def current(self) -> R | None:
        chosen = self.selectionModel().selectedIndexes()
        return self.rows[chosen[0].row()] if chosen else None

    def all_selected(self) -> list[R]:
        return [self.rows[index.row()] for index in self.selectionModel().selectedRows()]

    def select(self, key: Hashable) -> None:
        """Select a row and scroll to it, emitting nothing. None selects no row."""
        self._chosen = set() if key is None else {key}
        self._reselect()
        if self.current() is not None:
            self.scrollTo(self.currentIndex())

    def fit_rows(self, most: int = 12) -> None:
        """Be as tall as the rows, for a table within a page that scrolls."""
        rows = min(len(self.rows), most) or 2
        self.ensurePolished()
        self.setFixedHeight(
            self.horizontalHeader().sizeHint().height()
            + rows * self.verticalHeader().defaultSectionSize()
            + 2
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.color("muted"))
                centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(
                    self.viewport().rect().adjusted(16, 0, -16, 0), centred, self.empty
                )

    def _reselect(self) -> None:
        self._quiet = True
        self.setAutoScroll(False)
        self.clearSelection()
        how = QItemSelectionModel.SelectionFlag.Select | QItemSelectionModel.SelectionFlag.Rows
        for number, key in enumerate(map(self._key, self.rows) if self._chosen else ()):
            if key in self._chosen:
                self.selectionModel().setCurrentIndex(self.source.index(number, 0), how)
        self.setAutoScroll(True)
        self._quiet = False

    def _selected(self) -> None:
        if not self._quiet and (item := self.current()) is not None:
            self._chosen = {*map(self._key, self.all_selected())}
            self.picked.emit(item)

    def _open(self) -> None:
        if (item := self.current()) is not None:
            self.opened.emit(item)


class _Cells(QStyledItemDelegate):
    """Paints a cell in one call, where Qt's own delegate would ask the model eight times."""

    def __init__(self, table: Table[Any]) -> None:
        super().__init__(table)
        self._model = table.source

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        item, column = self._model.rows[index.row()], self._model.columns[index.column()]
        cell, tone = option.rect, column.tone(item) if column.tone else None
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(cell, theme.color("accent_soft"))
        painter.fillRect(cell.x(), cell.bottom(), cell.width(), 1, theme.color("border"))
        area = cell.adjusted(10, 0, -10, 0)
        if look := column.icon and column.icon(item):
            _paint_mark(painter, QRect(area.x(), area.center().y() - 7, 16, 16), *look)
            area.setLeft(area.x() + 22)
        text = column.text(item)[:400].replace("\n", " ")
        if column.chip and text:
            _paint_chip(painter, area, text, tone or "neutral", option.font)
        else:
            painter.setFont(option.font)
            painter.setPen(theme.color(tone or "text"))
            shown = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width())
            painter.drawText(area, _RIGHT if column.right else _LEFT, shown)


def _paint_mark(painter: QPainter, place: QRect, name: str, color: str) -> None:
    dot = name == "dot"
    icon("circle-fill" if dot else name, color).paint(
        painter, place.adjusted(*(3, 3, -3, -3) if dot else (0,) * 4)
    )


def _paint_chip(painter: QPainter, area: QRect, text: str, tone: str, base: QFont) -> None:
    font = QFont(base)
    font.setPixelSize(11)
    font.setWeight(QFont.Weight.DemiBold)
    painter.save()
    painter.setFont(font)
    metrics = painter.fontMetrics()
    shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width() - 6)
    chip = QRect(area.x(), area.center().y() - 9, metrics.horizontalAdvance(shown) + 14, 20)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.color(f"{tone}_soft"))
    painter.drawRoundedRect(chip, 5, 5)
    painter.setPen(theme.color(tone))
    painter.drawText(chip, Qt.AlignmentFlag.AlignCenter, shown)
    painter.restore()
