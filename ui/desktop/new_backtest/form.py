"""What is asked for: the session, the period, the values and the caps."""

import re
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from cortiq.errors import Notice, RefusedError, refusal
from cortiq.session.parameters import Parameter
from cortiq.session.session import Session
from services.facade.backtests import RunRequest, usual_capital
from services.facade.spending import DEFAULT_MAX_COST
from services.facade.studies import Design
from services.facade.times import local_zone_name, read_window
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.forms.parts import spelled
from ui.desktop.kit import Button, Card, Field, column, grid, row
from ui.desktop.kit.fields import read_number, with_decimal_point
from ui.desktop.new_backtest.overrides import OverridesPart
from ui.desktop.new_backtest.study_models import StudyModels
from ui.presenters.setting_names import field_name

_NUMBERS = {
    "capital": "Capital",
    "max_cost": "Cost cap (USD)",
    "max_tokens": "Token cap",
    "max_cycles": "Cycle cap",
    "concurrency": "Days at once",
    "batch_size": "Candles read at once",
}
_ADVANCED = ("max_cycles", "concurrency", "batch_size")
_USUAL_REPEATS = 3
_ABOUT_STUDIES = (
    "Every combination is run, under one cap. For several values of a parameter, use semicolons."
)


class RunForm(QWidget):
    """The inputs of a new run or study."""

    changed = Signal()

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self.session, self.symbol = kit.Select(), kit.Label("", "caption", wrap=True)
        self.start, self.end = kit.TimeInput("From"), kit.TimeInput("To", end=True)
        self.numbers = {name: QLineEdit() for name in _NUMBERS}
        self.parameters: dict[str, QLineEdit] = {}
        self.fresh = QCheckBox("Reuse no earlier replies")
        # The page shows it beside the estimate.
        self.economy = QCheckBox("Economy: half price, in batches")
        self.stop_early = QCheckBox("Stop early if it is losing too badly for a good verdict")
        self.open_holdout = QCheckBox("Final test: open the held-out period for this version")
        self.open_holdout.hide()
        self.is_study, self.control = (
            QCheckBox("Make it a study: compare models, values, symbols or periods"),
            QCheckBox("Run the baseline too, as a control"),
        )
        self.repeats, self.models, self.windows = QLineEdit(), StudyModels(ctx), QLineEdit()
        self.models.changed.connect(self.changed)
        self.symbols = QLineEdit()
        self.overrides = OverridesPart()
        self.overrides.changed.connect(self.changed)
        self._fields = {name: Field(_NUMBERS[name], box) for name, box in self.numbers.items()}
        self._ends = [Field(f"From ({local_zone_name()})", self.start), Field("To", self.end)]
        self._declared: object = None
        self._values, self.extras = column(), column()
        self._parameters_card = Card("Parameters", self._values)
        edit = Button("Edit", lambda: ctx.open_session(self.session.value()), icon="pencil-simple")
        which = Field("Session", kit.boxed(row((self.session, 1), edit)))
        fields = self._fields
        cap = kit.boxed(column(fields["max_cost"], fields["max_tokens"]))
        self._advanced = kit.Fold(
            "Advanced",
            Card(
                "",
                grid(*(fields[name] for name in _ADVANCED), columns=3),
                self.fresh,
                self.overrides,
            ),
        )
        column(
            Card(
                "",
                column(which, self.symbol, spacing=6),
                grid(*self._ends, fields["capital"], cap),
                self.open_holdout,
                self.stop_early,
            ),
            self.extras,
            self._parameters_card,
            self._study_card(),
            self._advanced,
            kit.STRETCH,
            margins=(0, 0, 8, 0),
            on=self,
        )
        self.numbers["max_cost"].setPlaceholderText(spelled(DEFAULT_MAX_COST))
        self.load(RunRequest("", 0, 0, usual_capital(ctx.home), stop_early=True))
        self.reset()
        self.show_priced(True)
        for box in self.findChildren(QLineEdit):
            box.textChanged.connect(self.changed)
        for switch in (
            self.economy,
            self.stop_early,
            self.fresh,
            self.open_holdout,
            self.is_study,
            self.control,
        ):
            switch.toggled.connect(self.changed)

    def load(self, request: RunRequest) -> None:
        for name, box in self.numbers.items():
            box.setText(spelled(getattr(request, name)))
        self.fresh.setChecked(request.fresh)
        self.economy.setChecked(request.economy)
        self.stop_early.setChecked(request.stop_early)
        self.overrides.load(request.overrides)
        unusual = any(getattr(request, name) != getattr(RunRequest, name) for name in _ADVANCED)
        self._advanced.set_open(unusual or request.fresh or bool(request.overrides))
        for name, value in request.parameters.items():
            if name in self.parameters:
                self.parameters[name].setText(spelled(value))
        if request.end:
            self.start.set_value(int(request.start))
            self.end.set_value(int(request.end))

    def reset(self) -> None:
        """Drop what was meant for one session. The capital and the caps on spending stay."""
        self._declared = None
        for name in _ADVANCED:
            self.numbers[name].setText(spelled(getattr(RunRequest, name)))
        self.overrides.load({})
        for box in (self.symbols, self.windows):
            box.clear()
        for switch in (self.is_study, self.fresh, self.open_holdout):
            switch.setChecked(False)
        self.control.setChecked(True)
        self.repeats.setText(str(_USUAL_REPEATS))
        self.models.reset()
        self._advanced.set_open(False)

    def input_for(self, notice: Notice) -> QWidget | None:
        """The input that a refusal is about, by the field that its message begins with."""
        inputs: dict[str, QWidget] = {
            **self.numbers,
            **{f.label.text(): f.input for f in (*self._ends, *self._fields.values())},
            **{f"Parameter {name} ": box for name, box in self.parameters.items()},
            "from": self.start,
            "to:": self.end,
            "override": self.overrides.pick,
            "Further periods": self.windows,
            "repeats": self.repeats,
            "The study has": self.repeats,
            "Models": self.models,
        }
        return next((box for name, box in inputs.items() if notice.message.startswith(name)), None)

    def cap_input(self, code: str) -> QLineEdit:
        """That of the cap which a warning with this code finds too low."""
        spending = "max_cost" if self._fields["max_tokens"].isHidden() else "max_tokens"
        return self.numbers["max_cycles" if code.startswith("cycle") else spending]

    def show_session(self, session: Session) -> None:
        """Values that were typed stay as long as the parameters are the same."""
        if self._declared != (declared := (session.name, session.parameters)):
            self._declared, self.parameters = declared, {}
            kit.clear(self._values)
            fields = []
            for parameter in session.parameters:
                box = self.parameters[parameter.name] = QLineEdit(spelled(parameter.default))
                box.textChanged.connect(self.changed)
                fields.append(Field(field_name(parameter.name), box, parameter.description))
            self._values.addLayout(grid(*fields, columns=3))
        self._parameters_card.setVisible(bool(session.parameters))
        # The baseline alone has no bill to cut.
        self.stop_early.setEnabled(session.provider.kind != "baseline" or self.is_study.isChecked())
        self.stop_early.setVisible(self.stop_early.isEnabled())
        self.models.offer(session.provider)

    def show_priced(self, priced: bool) -> None:
        # A cap in dollars is refused without a price, so it stays in sight to be cleared.
        self._fields["max_cost"].setVisible(priced or bool(self.numbers["max_cost"].text()))
        self._fields["max_tokens"].setVisible(not priced)

    def asked(self, session: Session, like: RunRequest | None = None) -> RunRequest | Design:
        """Refuses what cannot even be read, and marks those fields. What the form has no
        field for is as in `like`."""
        numbers: dict[str, Any] = {}
        for name, box in self.numbers.items():
            number, whole = read_number(box.text()), name not in ("capital", "max_cost")
            left_to_default = name == "max_cost" and not box.text().strip()
            wrong = not left_to_default if number is None else whole and number % 1
            remedy = "Give a whole number." if whole else "Give a number."
            self._fields[name].set_error(remedy if wrong else "")
            numbers[name] = int(number or 0) if whole else number
        window = []
        for field, box in zip(self._ends, (self.start, self.end), strict=True):
            try:
                window.append(box.value())
                field.set_error("")
            except RefusedError as error:
                field.set_error(str(error).partition(": ")[2] if box.text() else "Give a date.")
        for field in (*self._ends, *self._fields.values()):
            if field.error:
                raise refusal("invalid_field", f"{field.label.text()}: {field.error}")
        numbers["overrides"] = self.overrides.value()
        typed = [(each, self.parameters[each.name].text()) for each in session.parameters]
        numbers["economy"] = self.economy.isChecked()
        numbers["stop_early"] = self.stop_early.isEnabled() and self.stop_early.isChecked()
        if not self.is_study.isChecked():
            values = {each.name: _value(each, text) for each, text in typed}
            numbers |= {"parameters": values, "fresh": self.fresh.isChecked()}
            numbers["open_holdout"] = self.open_holdout.isChecked()
            like = like or RunRequest(session, 0, 0)
            return replace(like, start=window[0], end=window[1], **numbers)
        del numbers["batch_size"]
        if not (models := self.models.value()):
            raise refusal("invalid_field", "Models: tick at least one.")
        return Design.parse(
            numbers
            | {
                "session": session,
                "windows": [read_window(*window), *self._further_periods()],
                "models": models,
                "symbols": _listed(self.symbols.text()),
                "parameters": {each.name: _values(each, text) or [""] for each, text in typed},
                "repeats": self.repeats.text(),
                "control": self.control.isChecked(),
            }
        )

    def _further_periods(self) -> list[tuple[int, int]]:
        periods = [each.partition(" to ")[::2] for each in _listed(self.windows.text())]
        try:
            return [read_window(*each) for each in periods]
        except RefusedError as error:
            fault = str(error.refusals[0]).partition(": ")[2]
            raise refusal("invalid_field", f"Further periods: {fault}") from None

    def _study_card(self) -> Card:
        self.symbols.setPlaceholderText("The session's, or each alone: EURUSD, GBPUSD")
        self.windows.setPlaceholderText("2024-04-01 to 2024-04-30, 2024-05-01 to 2024-05-31")
        options = kit.boxed(
            column(
                kit.Label(_ABOUT_STUDIES, "muted", wrap=True),
                Field("Models", self.models),
                row(
                    (Field("Repeats", self.repeats), 1),
                    (Field("Symbols", self.symbols), 3),
                    spacing=16,
                ),
                Field("Further periods", self.windows),
                self.control,
            )
        )
        card = Card("", self.is_study, options)
        options.hide()
        self.is_study.toggled.connect(options.setVisible)
        return card


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _value(parameter: Parameter, text: str) -> str:
    if parameter.type not in ("int", "float"):
        return text
    return with_decimal_point(text, whole=parameter.type == "int", percent=True)


def _values(parameter: Parameter, text: str) -> list[str]:
    """Semicolons part them, and so do commas, except the decimal one of 3,5 or 1,5; 2."""
    parts: list[str] = []
    for part in re.split(r";|,\s", text):
        is_decimal = parameter.type == "float" and re.fullmatch(r"-?\d+,\d+ ?%?", part.strip())
        parts += [part.strip()] if is_decimal else _listed(part)
    return [_value(parameter, part) for part in parts]
