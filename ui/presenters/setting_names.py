"""The fields of a session, a playbook or a data package, in words."""

from collections.abc import Iterator, Mapping
from difflib import unified_diff
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cortiq.records import UserConfig

_NAMES = {
    "base_url": "address",
    "blind": "masking",
    "commission_bps": "commission (basis points)",
    "commission_per_lot": "commission a lot, each side",
    "when": "conditions",
}
_CAPITALS = {"adx", "atr", "cci", "ema", "macd", "rsi", "sar", "sl", "sma", "tp", "vwap"}
_VALUES = {"float": "number", "int": "whole number", "bool": "yes or no"}


def field_name(name: str) -> str:
    """`min_adx` reads "Min ADX", and `stop_out_pct` "Stop out (%)"."""
    words = _NAMES.get(name, name).replace("_pct", " (%)").replace("_", " ").split(" ")
    text = " ".join(word.upper() if word in _CAPITALS else word for word in words)
    return text[:1].upper() + text[1:]


def setting_name(path: str) -> str:
    """`playbooks.0.setup` reads "Playbook 1, Setup"."""
    names: list[str] = []
    for part in path.split("."):
        if part.isdecimal() and names:
            names[-1] = f"{names[-1].removesuffix('s')} {int(part) + 1}"
        else:
            names.append(field_name(part))
    return ", ".join(names)


def setting_value(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, list):
        return ", ".join(map(setting_value, value))
    return f"{value:,.10f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)


def overrides_in_words(overrides: Mapping[str, Any]) -> dict[str, str]:
    return {
        setting_name(path): "The default" if value in (None, "") else setting_value(value)
        for path, value in overrides.items()
    }


def document_lines(document: "UserConfig") -> list[str]:
    """A line for each field that has a value."""
    return [*_lines(document.model_dump(mode="json"), ())]


def changed_lines(before: "UserConfig", after: "UserConfig") -> list[str]:
    """Those that went, marked with -, and those that came, marked with +."""
    diff = list(unified_diff(document_lines(before), document_lines(after), n=0))
    # The first two lines of a diff name its files.
    return [line for line in diff[2:] if not line.startswith("@@")]


def _lines(value: Any, path: tuple[str, ...]) -> Iterator[str]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = {item.get("timeframe", str(place)): item for place, item in enumerate(value)}
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _lines(inner, (*path, name))
    elif value not in (None, "", []):
        text = _VALUES.get(value, value) if path[-1] == "type" else setting_value(value)
        yield f"{setting_name('.'.join(path))}: {' '.join(text.split())}"
