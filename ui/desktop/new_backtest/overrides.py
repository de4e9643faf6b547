"""The settings that are changed for one run alone."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from cortiq.records import UserConfig
from cortiq.session.challenge import Challenge
from cortiq.session.filter import Filter
from cortiq.session.hours import Hours
from cortiq.session.money import Account, Costs, Risk
from cortiq.session.overrides import override_text
from ui.desktop import kit
from ui.desktop.forms.from_models import parts_of
from ui.desktop.forms.parts import Choice, Leaf, Line, Part, Switch
from ui.presenters.setting_names import setting_name

_TABLES: dict[str, type[UserConfig]] = {
    "costs": Costs,
    "risk": Risk,
    "account": Account,
    "hours": Hours,
    "filter": Filter,
    "challenge": Challenge,
}
# Lists and tables are for the session's editor.
_NOT_OFFERED = ("account.rates", "hours.days", "filter.when")
_OFFERED = [
    path
    for table, model in _TABLES.items()
    for path in (f"{table}.{name}" for name in model.model_fields)
    if path not in _NOT_OFFERED
]


class OverridesPart(Part):
    """Its value is text by dotted path. A repeated run may bring paths that are not offered."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: dict[str, Part] = {}
        self._rows: dict[str, QWidget] = {}
        offered = {path: setting_name(path) for path in _OFFERED}
        self.pick = kit.Select({None: "Choose a setting…"} | offered)
        self.pick.currentIndexChanged.connect(self._picked)
        self._list = kit.column()
        kit.column(kit.Field("Change for this run alone", self.pick), self._list, on=self)

    def value(self) -> dict[str, str]:
        return {path: part.value() or "" for path, part in self.parts.items()}

    def load(self, value: Any) -> None:
        for path in [*self.parts]:
            self._remove(path)
        for path, given in value.items():
            self._add(path, override_text(given))

    def _picked(self) -> None:
        if path := self.pick.value():
            self.pick.setCurrentIndex(0)
            if path not in self.parts:
                self._add(path, "")
            part = self.parts[path]
            kit.reveal(part.field.input if isinstance(part, Leaf) else part)

    def _add(self, path: str, text: str) -> None:
        part = self.parts[path] = _part_for(path, text)
        part.load(text)
        part.changed.connect(self.changed)
        remove = kit.Button(
            "", partial(self._remove, path), kind="ghost", icon="trash", tip="Remove"
        )
        line = kit.row((part, 1), remove)
        line.setAlignment(remove, Qt.AlignmentFlag.AlignTop)
        self._rows[path] = kit.boxed(line)
        self._list.addWidget(self._rows[path])
        self.touch()

    def _remove(self, path: str) -> None:
        del self.parts[path]
        row = self._rows.pop(path)
        row.hide()
        row.deleteLater()
        self.touch()


def _part_for(path: str, text: str) -> Part:
    """The input that the session's editor has for it, if that can show the text."""
    table, _, name = path.partition(".")
    label = setting_name(path)
    if path not in _OFFERED:
        return Line(label)
    part = parts_of(_TABLES[table], {name: label})[name]
    if isinstance(part, Switch):
        part = Choice(label, {"true": "Yes", "false": "No"})
    part.load(text)
    return part if not text or part.value() == text else Line(label)
