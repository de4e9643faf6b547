"""The manual, which ships with the app and is read in a window of its own."""

import re
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QTextBlock, QTextCursor, QTextTable
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from resources import RESOURCES
from ui.desktop import kit
from ui.desktop.kit import STRETCH, Button, column, row

MANUAL = RESOURCES.parent / "docs"
FIRST_PAGE = "first-backtest.md"


class ManualWindow(QDialog):
    """Shows one page at a time, beside the app. Only a link to the web leaves it."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Cortiq's manual")
        self.resize(860, 640)
        self._visited: list[str] = []
        titles = {path.name: _title(path) for path in MANUAL.glob("*.md")}
        order = sorted(titles, key=lambda name: (name != FIRST_PAGE, titles[name]))
        self.pages, self.text = kit.Select({name: titles[name] for name in order}), QTextBrowser()
        self.pages.setAccessibleName("Page")
        self.pages.setMinimumWidth(280)
        self.pages.activated.connect(lambda: self.read(self.pages.value()))
        self.text.setOpenLinks(False)
        self.text.setSearchPaths([str(MANUAL)])
        self.text.document().setDocumentMargin(18)
        self.text.anchorClicked.connect(self.follow)
        self._back = Button("", self._go_back, kind="ghost", icon="arrow-left", tip="Back")
        column(row(self._back, self.pages, STRETCH), (self.text, 1), margins=14, on=self)
        kit.theme.changed.connect(self._show)

    def read(self, place: str) -> None:
        """A page and perhaps a heading, as in `running.md#caps`."""
        if self._visited[-1:] != [place]:
            self._visited.append(place)
        self.show()
        self.raise_()
        self.activateWindow()
        self._show()

    def follow(self, link: QUrl) -> None:
        page = link.path() or self.pages.value()
        if not link.isRelative():
            QDesktopServices.openUrl(link)
        elif (MANUAL / page).is_file():
            self.read(f"{page}#{link.fragment()}")

    def _go_back(self) -> None:
        self._visited.pop()
        self._show()

    def _show(self) -> None:
        page, _, anchor = self._visited[-1].partition("#")
        source = (MANUAL / page).read_text("utf-8")
        self.text.setMarkdown(source if page.endswith(".md") else f"```\n{source}\n```")
        self.pages.set_value(page)
        self._back.setEnabled(len(self._visited) > 1)
        self._style()
        self.text.setFocus()
        headings = {_anchor(b.text()): b for b in self._blocks() if b.blockFormat().headingLevel()}
        heading, layout = headings.get(anchor), self.text.document().documentLayout()
        # Asking for the size lays the whole page out, so that there is room to scroll.
        layout.documentSize()
        top = layout.blockBoundingRect(heading).top() if heading else 0
        self.text.verticalScrollBar().setValue(int(top))

    def _blocks(self) -> Iterator[QTextBlock]:
        block = self.text.document().begin()
        while block.isValid():
            yield block
            block = block.next()

    def _style(self) -> None:
        """Qt applies no style sheet to Markdown."""
        whole = QTextCursor(self.text.document())
        whole.beginEditBlock()
        for block in self._blocks():
            look = block.blockFormat()
            if look.headingLevel():
                look.setTopMargin(20 if block.position() else 0)
                look.setBottomMargin(8)
            elif look.hasProperty(look.Property.BlockCodeFence):
                look.setBackground(kit.theme.color("hover"))
                look.setNonBreakableLines(False)
            elif block.text() and not QTextCursor(block).currentTable():
                look.setTopMargin(4 if block.textList() else 10)
                look.setBottomMargin(4 if block.textList() else 10)
            QTextCursor(block).setBlockFormat(look)
        for table in self.text.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                grid = table.format()
                grid.setCellPadding(5)
                grid.setCellSpacing(0)
                grid.setTopMargin(8)
                grid.setBorderCollapse(False)
                grid.setBorderStyle(grid.BorderStyle.BorderStyle_Solid)
                grid.setBorderBrush(kit.theme.color("border"))
                table.setFormat(grid)
        whole.endEditBlock()


def _title(page: Path) -> str:
    return page.read_text("utf-8").partition("\n")[0].removeprefix("# ")


def _anchor(heading: str) -> str:
    """As GitHub spells it, and so the manual's links."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
