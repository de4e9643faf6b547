"""Asking before money is spent. The first page loads this, so heavy modules are imported late."""

from typing import Any, NamedTuple

from PySide6.QtWidgets import QLineEdit, QWidget

from services.facade.runs import Run
from ui.desktop.kit import Dialog, Field, Label, confirm
from ui.desktop.kit.fields import read_number

_CAP_LABEL = "Spend at most (USD)"


class Agreed(NamedTuple):
    """A number that the user agreed to; None where it was left to the default."""

    value: float | None


def ask_to_spend(
    parent: QWidget, title: str, text: str, action: str, *more: QWidget
) -> Agreed | None:
    """A job's cap in USD, or None if the user declined."""
    from services.facade.spending import DEFAULT_MAX_COST, DEFAULT_MAX_TOKENS

    box = QLineEdit()
    box.setPlaceholderText(
        f"{DEFAULT_MAX_COST:g}, or {DEFAULT_MAX_TOKENS:,} tokens if no price is known"
    )
    field = Field(_CAP_LABEL, box)
    dialog = Dialog(parent, title, Label(text, "muted", wrap=True), *more, field)
    return _ask_number(dialog, action, field, box)


def agree_to_full_price(parent: QWidget) -> bool:
    text = (
        "The open batch is cancelled, and what it has answered is kept. The rest is asked for "
        "without waiting, at twice the price. The cap stays as it is."
    )
    return confirm(parent, "Finish at full price?", text, "Finish at full price")


def _ask_number(dialog: Dialog, action: str, field: Field, box: QLineEdit) -> Agreed | None:
    def valid() -> bool:
        left_to_default = box.placeholderText() and not box.text().strip()
        readable = bool(left_to_default) or read_number(box.text()) is not None
        field.set_error("" if readable else "Give a number, such as 5 or 0.50.")
        return readable

    dialog.add_cancel()
    dialog.add_checked(action, valid)
    return Agreed(read_number(box.text())) if dialog.ask() else None


def _ask_to_raise(
    parent: QWidget, title: str, text: str, label: str, offered: float
) -> float | None:
    box = QLineEdit(f"{offered:.12g}")
    field = Field(label, box)
    dialog = Dialog(parent, title, Label(text, "muted", wrap=True), field)
    agreed = _ask_number(dialog, "Resume", field, box)
    return agreed.value if agreed else None


def ask_longer_replies(parent: QWidget, why: str, limit: int) -> dict[str, Any] | None:
    """For a run whose replies were cut off: the argument to resume with, or None."""
    from cortiq.session.provider import MAX_OUTPUT_TOKENS

    offered = min(2 * limit, MAX_OUTPUT_TOKENS)
    tokens = _ask_to_raise(parent, "Allow longer replies?", why, "Longest reply (tokens)", offered)
    return None if tokens is None else {"max_output_tokens": int(tokens)}


def ask_higher_daily_cap(parent: QWidget, run: Run, max_daily_cost: float) -> dict[str, Any] | None:
    """For a forward test whose day's cap does not cover one call."""
    if run.cost is None:
        return ask_higher_cap(parent, run, run.max_cost, run.max_tokens)
    label, offered = "Cap for a day (USD)", 2 * max_daily_cost
    cap = _ask_to_raise(parent, "Raise the daily cap?", run.message or "", label, offered)
    return None if cap is None else {"max_daily_cost": cap}


def ask_higher_cap(
    parent: QWidget, run: Run, max_cost: float, max_tokens: int, why: str | None = None
) -> dict[str, Any] | None:
    """For a run that paused at its cap: the argument to resume with, or None."""
    text = f"{why or run.message} The new cap counts what is spent already."
    if run.cost is None:
        cap = _ask_to_raise(parent, "Raise the cap?", text, "Token cap", 2 * max_tokens)
        return None if cap is None else {"max_tokens": int(cap)}
    cap = _ask_to_raise(parent, "Raise the cap?", text, _CAP_LABEL, 2 * max_cost)
    return None if cap is None else {"max_cost": cap}
