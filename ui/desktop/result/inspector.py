"""The selection in full: why the model was woken, what it saw and said, and what came of it."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QStackedWidget

from services.facade.results import read_prompt
from services.facade.times import format_time
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.checks.from_run import save_as_case
from ui.desktop.kit import STRETCH, Button, Label, column, row
from ui.desktop.prompt_view import PromptView
from ui.desktop.result.lists import CHIP_TONES
from ui.presenters import inspector
from ui.presenters.story import Selection, Story

_HINT = "Pick a candle, a trade or a cycle to see the reasoning behind it."


class Inspector(QFrame):
    """The panel that tells the selected cycle or trade, with its prompt and reply."""

    cycle_asked = Signal(int)

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setMinimumWidth(300)
        self._ctx = ctx
        self._shown: object = None
        self._cycle: tuple[str, int] | None = None
        self.chip, self.title = kit.Chip(), kit.ElidedLabel("", "heading")
        self.prompt, self.reply, self._lines = PromptView(), kit.TextView(), column(spacing=10)
        self.views, self._stack = (
            kit.Segmented({0: "Decision", 1: "Prompt", 2: "Reply"}),
            QStackedWidget(),
        )
        self._save = Button("Save as a check case", self._save_case, kind="link")
        for page in (
            kit.scrolled(column(self._lines, self._save, STRETCH, margins=(0, 0, 6, 0))),
            self.prompt,
            self.reply,
        ):
            self._stack.addWidget(page)
        top = row(self.chip, self.title, STRETCH)
        column(
            top,
            self.views,
            (self._stack, 1),
            spacing=8,
            margins=(14, 12, 8, 12),
            on=self,
        )
        self.views.changed.connect(self._stack.setCurrentIndex)

    def show_selection(self, story: Story, selection: Selection | None) -> None:
        number = selection.cycle if selection else None
        sections = [*inspector.sections(story, selection)] if selection else []
        if self._shown == (shown := (story.run.id, number, sections)):
            return None
        self._shown, self._cycle = shown, (story.run.id, number) if number else None
        kit.clear(self._lines)
        for section in sections:
            self._lines.addLayout(
                column(Label(section.title, "caption"), *self._labels(section), spacing=2)
            )
        if not sections:
            self._lines.addWidget(Label(_HINT, "muted", wrap=True))
        self.chip.setVisible(bool(number))
        self._save.setVisible(bool(number))
        self.prompt.show_request(None)
        if not number:
            self.title.setText("Nothing selected")
            return self.reply.setPlainText("")
        chip, entry = story.chips[number - 1], story.entries[number - 1]
        self.chip.set(chip, CHIP_TONES[chip])
        symbol, time = entry.cycle.symbol, format_time(entry.cycle.time)
        several = story.settings.other_symbols
        self.title.setText(f"{symbol} · {time}" if several else f"Cycle {number:,} · {time}")
        self.reply.setPlainText(
            "\n\n(Unreadable, so it was asked again:)\n\n".join(r.text for r in entry.replies)
        )
        read = partial(read_prompt, self._ctx.home, story.run.id, number)
        return self._ctx.call(read, self.prompt.show_request, owner=self, latest="prompt")

    def _labels(self, section: inspector.Section) -> Iterator[Label | Button]:
        for text, tone in section.lines:
            yield Label(text, tone=tone, wrap=True, selectable=True)
        for number in section.cycles:
            yield Button(
                f"Go to cycle {number:,}", partial(self.cycle_asked.emit, number), kind="link"
            )

    def _save_case(self) -> None:
        if self._cycle:
            save_as_case(self._ctx, self, *self._cycle)
