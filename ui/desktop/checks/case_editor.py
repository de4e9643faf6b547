"""Writing a case, with its candles drawn as one types."""

from typing import Any, get_args

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from cortiq.checks.case import Case, Drawn, HeldTarget, News, Position
from cortiq.checks.categories import TITLES
from cortiq.checks.expect import ACTS, BOUNDED, TRIGGER_FIELDS, Expect
from cortiq.checks.shapes import SHAPES
from cortiq.session.session import Session
from cortiq.trading.orders import EntryType
from cortiq.trading.positions import ExitReason
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.checks.case_chart import CaseChart
from ui.desktop.forms.from_models import defaults, form_of, parts_of, validated
from ui.desktop.forms.groups import Form, Group, Items, laid_out
from ui.desktop.forms.parts import Choice, Line, Prose, Several, Span, Words
from ui.desktop.kit import STRETCH, Card, Label, column, row

_SHAPES = "\n".join(f"{kind}: {meaning}" for kind, meaning in SHAPES.items())
_YES_OR_NO = {None: "Not set", True: "Yes", False: "No"}
_TRIGGERS = {
    "afterMinutes": "Minutes",
    "candleClose": "Candle",
    "priceAbove": "Above",
    "priceBelow": "Below",
    "onTradeEvent": "Trade event",
    "when": "Condition",
}
_LEVELS = "Levels are in units from the last close, negative below it."


class CaseEditor(kit.Dialog):
    """The dialog in which a case is written or changed."""

    def __init__(
        self, ctx: AppContext, parent: QWidget, session: Session, case: Case, taken: set[str]
    ) -> None:
        self._session, self._taken, self.chart = session, taken, CaseChart(ctx)
        self.case: Case | None = case
        parts = parts_of(Case, _labels(session))
        self.form = Group(parts)
        self.form.load(case.model_dump(mode="json") | {"todo": ""})
        general = laid_out([parts[name] for name in ("name", "category", "enabled")], 2)
        drawn = Card("Candles", parts["candles"])
        cards = column(
            kit.Banner(case.todo),
            Card("", general),
            drawn,
            Card("Expected", parts["expect"], hint=_LEVELS),
            Card("Held as the model is asked", parts["positions"], parts["notes"]),
            Card("More", *(parts[name] for name in ("note", "parameters", "context", "news"))),
            STRETCH,
            margins=(0, 0, 8, 0),
        )
        drawn.setHidden(case.cut is not None)
        about = (
            "These are real candles, cut from a run."
            if case.cut
            else f"A shape is its kind, its candles and its size, as in “up 3 by 2.5”.\n{_SHAPES}"
        )
        beside = column((self.chart, 1), Label(about, "caption", wrap=True))
        super().__init__(
            parent, "Check case", (row((kit.scrolled(cards), 5), (beside, 4)), 1), self.form.problem
        )
        self.add_cancel()
        self.add_checked("Save", self._check)
        self.resize(1180, 680)
        self._timer = QTimer(self, interval=200, singleShot=True)
        self._timer.timeout.connect(self._check)
        self.form.changed.connect(self._timer.start)
        self._check()

    def _check(self) -> Case | None:
        self.case = validated(Case, self.form)
        if self.case and self.case.name in self._taken:
            self.form.show_errors({"name": "Another case has this name."})
            self.case = None
        if self.case:
            self.chart.show_case(self._session, self.case)
        return self.case


class _Texts(Form):
    """By name, and without those that are left empty."""

    def value(self) -> Any:
        return {name: text for name, text in super().value().items() if text != ""}


def _labels(session: Session) -> dict[str, Any]:
    before, after = Words("Before the decision"), Words("After it, unseen by the model")
    before.wide = after.wide = True
    candles = form_of(
        Drawn,
        before=before,
        after=after,
        history=Choice(
            "Earlier history", {k: k.capitalize() for k in ("range", "up", "down", "none")}
        ),
        time=Line("Time", empty="10:30, or end-15"),
        day="Day",
        timeframe="Timeframe",
        price="Price",
        unit="Unit",
    )
    expect = form_of(
        Expect,
        actions=Several(
            "Allowed actions",
            ACTS,
            lambda act: (
                act.replace("MOVE_", "Move ").title().replace("Sl", "SL").replace("Tp", "TP")
            ),
        ),
        entry=Several("Allowed entries", get_args(EntryType), str.title),
        exit=Words("Allowed exits", ", ".join(get_args(ExitReason))),
        result="Result",
        ambiguous=Choice("Ambiguous fill", _YES_OR_NO),
        trigger=Several("The trigger uses one of", TRIGGER_FIELDS, _TRIGGERS.__getitem__),
        **{name: Span(title[0].upper() + title[1:]) for name, title in BOUNDED.items()},
        exit_when=Choice("Has an exitWhen", _YES_OR_NO),
        oco=Choice("One OCO group", _YES_OR_NO),
        playbook=Line("Names the playbook", suggestions=(p.name for p in session.playbooks)),
        notes=Choice("Leaves notes", _YES_OR_NO),
        future_hidden="Other later candles must give the same prompt",
        consulted="The model is asked at this time",
    )

    def target() -> Form:
        return form_of(HeldTarget, 2, price="Level", fraction="Fraction")

    def position() -> Form:
        return form_of(
            Position,
            side="Side",
            price="Entry",
            pending="Pending",
            sl="SL",
            tp="TP",
            minutes_ago="Minutes ago",
            break_even_at_r="Break-even at R",
            trail="Trail",
            oco="OCO group",
            exit_when=Words("Exit when", empty="M15 close < -1.5"),
            targets=Items("Target", target, {"price": 2, "fraction": 0.5}),
        )

    def news() -> Form:
        return form_of(News, minutes="Minutes", currency="Currency", impact="Impact", title="Title")

    return {
        "name": "Name",
        "category": Choice("Category", TITLES),
        "enabled": "Enabled",
        "note": "Note",
        "notes": Prose("The model's notes", "As it left them in earlier replies."),
        "candles": candles,
        "expect": expect,
        "positions": Items("Position", position, defaults(Position, side="BUY", sl=-2, tp=4)),
        "news": Items("Event", news, defaults(News, minutes=30, title="Rate decision")),
        "parameters": _Texts(
            {p.name: Line(p.name, empty=str(p.default)) for p in session.parameters}
        ),
        "context": _Texts({package.name: Prose(package.name) for package in session.context}),
    }


def edit_case(
    ctx: AppContext, parent: QWidget, session: Session, case: Case, taken: set[str]
) -> Case | None:
    editor = CaseEditor(ctx, parent, session, case, taken)
    return editor.case if editor.ask() else None
