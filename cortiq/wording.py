"""Counts and costs in words, for the messages of every layer."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def dollars(value: float | None) -> str:
    """A model's cost, which is often under a cent."""
    return "unknown" if value is None else f"${value:,.{4 if 0 < value < 0.095 else 2}f}"
