"""Asking what an import cannot decide."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from PySide6.QtWidgets import QWidget

from cortiq.errors import CortiqError
from cortiq.market.clock import zone_names
from cortiq.market.symbol import SymbolSpec
from services.facade.data import SPEC_LABELS
from services.facade.imports import (
    NAMED_CLOCKS,
    Answers,
    BadLinesQuestion,
    ClockQuestion,
    DateOrderQuestion,
    DigitsQuestion,
    ReplaceQuestion,
    SpecQuestion,
    StampsQuestion,
    describe_clock,
)
from ui.desktop.app_context import AppContext
from ui.desktop.forms.from_models import defaults, form_of, validated
from ui.desktop.kit import Dialog, Field, Label, Select, choose, confirm

T = TypeVar("T")


def asking(
    ctx: AppContext,
    parent: QWidget,
    work: Callable[[Answers], T],
    done: Callable[[T], object],
    answers: Answers | None = None,
    ended: Callable[[], object] = lambda: None,
    **options: Any,
) -> None:
    """Do the work in the background, and again with each answer that it needs."""
    given = answers or Answers()

    def succeeded(outcome: T) -> None:
        ended()
        done(outcome)

    def failed(error: CortiqError) -> None:
        changes = _ask(parent, error, given)
        if changes:
            return asking(ctx, parent, work, done, replace(given, **changes), ended, **options)
        ended()
        return ctx.show_error(error) if changes is None else None

    ctx.call(lambda: work(given), succeeded, failed, owner=parent, **options)


def clock_options(fitting: tuple[str, ...]) -> dict[str | None, str]:
    """No clock is chosen for the user."""
    options: dict[str | None, str] = {None: "Choose the clock…"}
    for name in dict.fromkeys([*fitting, *NAMED_CLOCKS, *zone_names()]):
        mark = "✓ " if name in fitting else ""
        about = describe_clock(name)
        options[name] = f"{mark}{name}{about and f' ({about})'}"
    return options


def edit_spec(parent: QWidget, name: str, spec: SymbolSpec | None, note: str) -> SymbolSpec | None:
    form = form_of(SymbolSpec, 4, **SPEC_LABELS)
    form.load(spec.model_dump() if spec else defaults(SymbolSpec))
    dialog = Dialog(parent, f"The spec of {name}", Label(note, "muted", wrap=True), form, width=800)
    dialog.add_cancel()
    dialog.add_checked("Save", lambda: validated(SymbolSpec, form))
    return validated(SymbolSpec, form) if dialog.ask() else None


def _ask(parent: QWidget, error: CortiqError, answers: Answers) -> dict[str, Any] | None:
    """The answers that change: none if the user declines, and None where this is no question."""
    match error:
        case ClockQuestion():
            zone = _ask_clock(parent, error)
            return {"zones": {**answers.zones, error.file: zone}} if zone else {}
        case SpecQuestion():
            note = f"{error.refusals[0].message} MetaTrader shows it under Specification."
            spec = edit_spec(parent, error.name, None, note)
            return {"spec": spec} if spec else {}
        case DateOrderQuestion():
            text = error.refusals[0].message
            order = choose(
                parent, "Which comes first?", text, {"Day": "default", "Month": "default"}
            )
            return {"date_order": f"{order.lower()}-first"} if order else {}
        case StampsQuestion():
            title, text = "Is a bar's time its start or its end?", error.refusals[0].message
            stamps = choose(parent, title, text, {"Start": "default", "End": "default"})
            if not stamps:
                return {}
            return {"file_stamps": {**answers.file_stamps, error.file: stamps.lower()}}
        case DigitsQuestion():
            keep = f"Use {error.needed} digits"
            choices: Any = {"Round them": "default", keep: "primary"}
            choice = choose(
                parent, "The prices are finer than the symbol", str(error.example), choices
            )
            if not choice:
                return {}
            return {"digits": error.needed} if choice == keep else {"round_prices": True}
        case ReplaceQuestion():
            title, text = "Are the new candles the right ones?", error.refusals[0].message
            agreed = confirm(parent, title, text, "Use the new ones", danger=True)
            return {"replace": True} if agreed else {}
        case BadLinesQuestion():
            text = "\n".join(map(str, error.lines.examples))
            skip = confirm(parent, str(error.lines), text, "Skip them and import the rest")
            return {"skip_bad_lines": True} if skip else {}
    return None


def _ask_clock(parent: QWidget, question: ClockQuestion) -> str | None:
    select = Select(clock_options(question.fitting))
    dialog = Dialog(parent, "Which clock?", Label(question.question, wrap=True), Field("", select))
    dialog.add_cancel()
    use = dialog.add_choice("Use this clock", "primary")
    use.setEnabled(False)
    select.currentIndexChanged.connect(lambda: use.setEnabled(select.value() is not None))
    return str(select.value()) if dialog.ask() else None
