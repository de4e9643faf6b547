"""Counts and costs in words, for the messages of every layer."""

from collections.abc import Iterable, Mapping


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def dollars(value: float | None) -> str:
    """A model's cost, which is often under a cent."""
    return "unknown" if value is None else f"${value:,.{4 if 0 < value < 0.095 else 2}f}"


def exact_dollars(value: float) -> str:
    """A cap as it was given: $10, $0.50 or $0.005."""
    return f"${value:.2f}" if value % 1 and round(value, 2) == value else f"${value:g}"


def versioned(session: str, version: int) -> str:
    """Version 0 is a variant that was never stored."""
    return f"{session} v{version}" if version else session


def changed_parts(overrides: Iterable[str]) -> str:
    """Such as "other costs and risk", for a run with those overridden. Empty for none."""
    parts = dict.fromkeys(path.partition(".")[0].replace("_", " ") for path in overrides)
    return f"other {' and '.join(parts)}" if parts else ""


def listed_values(parameters: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in parameters.items())
