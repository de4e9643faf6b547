"""A run's warnings, and the settings that it was frozen with."""

from PySide6.QtWidgets import QWidget

from cortiq.errors import Notice
from cortiq.session.context import in_force
from services.facade.context import Coverage, Day
from ui.desktop import kit
from ui.desktop.context_layers.coverage import frozen_coverage
from ui.desktop.kit import STRETCH, Column, column, row
from ui.desktop.wording import plain
from ui.presenters.decisions import mask_note
from ui.presenters.frozen_settings import frozen_settings
from ui.presenters.story import Story


def _worded(warning: Notice | None) -> str:
    return plain(str(warning or ""))


class WarningsTab(QWidget):
    """The result's tab that lists the run's warnings."""

    def __init__(self) -> None:
        super().__init__()
        self.table: kit.Table[Notice] = kit.Table(
            [
                Column(
                    "Kind",
                    lambda n: n.code.replace("_", " ").capitalize(),
                    width=210,
                    icon=lambda _: ("warning", "warning"),
                ),
                Column("What happened", _worded),
            ],
            lambda notice: notice,
            empty="There are no warnings.",
        )
        self._whole = kit.Banner("", "neutral")
        self.table.picked.connect(lambda notice: self._whole.set(_worded(notice)))
        column((self.table, 1), self._whole, on=self)

    def show_story(self, story: Story) -> None:
        self.table.set_rows(story.report.warnings)
        self._whole.set(_worded(self.table.current()))


class SettingsTab(QWidget):
    """The result's tab that lists the run's frozen settings."""

    def __init__(self) -> None:
        super().__init__()
        self._run_id, self._top, self._columns = "", column(), (column(), column())
        sides = row(*((column(each, STRETCH), 1) for each in self._columns), spacing=12)
        column(kit.scrolled(column(self._top, sides, margins=(0, 0, 8, 0))), on=self)

    def show_story(self, story: Story) -> None:
        if story.run.id == self._run_id:
            return
        self._run_id, settings = story.run.id, story.settings

        def read(symbol: str, package: str, day: Day) -> str:
            own = [each for each in settings.on(symbol).artifacts if each.package == package]
            found = dict.fromkeys(in_force(own, t) for t in range(day.opens, day.closes, 60))
            return "\n\n".join(
                [*(each.text for each in found if each), mask_note(settings.on(symbol))]
            )

        for layout in (self._top, *self._columns):
            kit.clear(layout)
        if frozen := story.report.coverage_by_symbol:
            covered = {name: Coverage.model_validate(each) for name, each in frozen.items()}
            self._top.addWidget(frozen_coverage(self, covered, read))
        heights = [0, 0]
        for title, fields in frozen_settings(settings).items():
            facts, side = kit.Facts(), heights.index(min(heights))
            facts.set(fields)
            heights[side] += 3 + sum(1 + len(text) // 45 for text in fields.values())
            self._columns[side].addWidget(kit.Card(title, facts))
