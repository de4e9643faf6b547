"""Amounts as every face writes them."""

UNDEFINED = "n/a"


def number(value: float | None, form: str = ",.2f", unit: str = "") -> str:
    return UNDEFINED if value is None else f"{value:{form}}{unit}"


def money_tone(amount: float | None) -> str:
    """The name of its colour. Breaking even has none, as it is neither a win nor a loss."""
    return "" if not amount else "success" if amount > 0 else "danger"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"
