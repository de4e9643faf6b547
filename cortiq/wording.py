"""Counts and costs in words, for the messages of every layer."""

from collections.abc import Mapping


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def dollars(value: float | None) -> str:
    """A model's cost, which is often under a cent."""
    return "unknown" if value is None else f"${value:,.{4 if 0 < value < 0.095 else 2}f}"


def versioned(session: str, version: int) -> str:
    """Version 0 is a variant that was never stored."""
    return f"{session} v{version}" if version else session


def listed_values(parameters: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in parameters.items())
