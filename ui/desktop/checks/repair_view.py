"""A repair's attempts as they resolve, and its proposal in three groups."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QBoxLayout, QWidget

from cortiq.checks.changes import Group
from cortiq.wording import counted, dollars
from services.facade.checks import ChangeGroup, Repair, repair_sections
from services.facade.spending import describe_paid
from ui.desktop import kit
from ui.desktop.kit import STRETCH, Button, Label, column, row

# About as many as fit in a row of a diff before it wraps.
_ROW_CHARACTERS = 100
_TONES: dict[str | None, kit.Tone] = {None: "accent", "green": "success", "stopped": "neutral"}


def add_change(layout: QBoxLayout, reason: str, diff: str) -> None:
    """A change that a model proposes: its words, over the diff."""
    view = kit.DiffView(diff)
    rows = sum(1 + len(line) // _ROW_CHARACTERS for line in diff.splitlines())
    view.setFixedHeight(min(23 + 17 * rows, 260))
    kit.add(layout, Label(reason, wrap=True), view)


class RepairView(QWidget):
    """Shows a repair, and lets the user accept each group of changes or discard them all."""

    def __init__(self, accept: Callable[[Group], object], discard: Callable[[], object]) -> None:
        super().__init__()
        self._accept, self._content = accept, column()
        self._shown: Repair | None = None
        self._discard = Button("Discard", discard)
        self.headline = kit.Banner("", "accent", self._discard)
        self.groups: dict[Group, QWidget] = {}
        area = kit.scrolled(column(self._content, STRETCH, margins=(0, 0, 8, 0)))
        column(self.headline, (area, 1), on=self)

    def show_repair(self, repair: Repair) -> None:
        if repair == self._shown:
            return
        self._shown, weakened = repair, bool(repair.proposed and repair.proposed.checks_changed)
        tone = "warning" if weakened and repair.ending else _TONES.get(repair.ending, "danger")
        paid = describe_paid(repair.cost, repair.possibly_billed)
        spent = f"Spent {paid} of {dollars(repair.max_cost)}."
        cost = "The cost is unknown, as a model has no price." if repair.cost is None else spent
        self.headline.set(" ".join(filter(None, (repair.headline, repair.why, cost))), tone)
        self._discard.setEnabled(repair.ending is not None)
        kit.clear(self._content)
        for attempt in repair.attempts:
            words = Label(attempt.summary, wrap=True), Label(attempt.result, "muted", wrap=True)
            self._content.addLayout(
                column(Label(f"Attempt {attempt.number}", "strong"), *words, spacing=2)
            )
        for section in repair_sections(repair) if repair.ending else ():
            self._content.addWidget(self._card(section))

    def _card(self, section: ChangeGroup) -> kit.Card:
        details = column(spacing=6)
        body = self.groups[section.group] = kit.boxed(details)
        for change in section.changes:
            add_change(details, f"{change.subject}: {change.reason}".rstrip(": "), change.diff)
        # What Cortiq itself found is never folded away.
        card = kit.Card(
            section.title, *(kit.Banner(text, "warning") for text in section.findings), body
        )
        body.setVisible(section.group == "setup")
        if not section.changes:
            card.buttons.addWidget(Label("Nothing", "muted"))
            return card
        show = Button(f"Show {counted(len(section.changes), 'change')}", kind="ghost")
        show.setCheckable(True)
        show.setChecked(section.group == "setup")
        show.toggled.connect(body.setVisible)
        accept = Button(
            "Accepted" if section.accepted else "Accept", partial(self._accept, section.group)
        )
        accept.setAccessibleName(f"Accept {section.group}")
        accept.setEnabled(not section.accepted)
        card.buttons.addLayout(row(show, accept))
        return card
