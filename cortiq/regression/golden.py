"""A report as a test pins it, and how two of them differ."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from pydantic import Field

from cortiq.analysis.curve import equity_curve
from cortiq.analysis.metrics import measure
from cortiq.analysis.results import trade_rows
from cortiq.analysis.warnings import warnings_of
from cortiq.engine.replay import Replay
from cortiq.market.clock import iso
from cortiq.records import UserConfig


class Tolerance(UserConfig):
    """How far a number may be from the pinned one. It passes if it is within either limit."""

    abs: float = Field(0, ge=0)
    rel: float = Field(0, ge=0, description="A share of the expected value.")


def pinned_report(replay: Replay) -> dict[str, Any]:
    """What the candles and the replies decide. Costs and times of calls are left out."""
    paid = {"model_cost", "net_after_model_cost"}
    return {
        "stop_reason": replay.stop_reason,
        "metrics": measure(replay, equity_curve(replay)).model_dump(exclude=paid),
        "trades": [trade.model_dump(mode="json") for trade in trade_rows(replay)],
        "cycles": [
            {
                "time": iso(cycle.time),
                "outcome": cycle.outcome,
                "drop_reason": cycle.drop_reason,
                "rationale": cycle.decision.rationale,
                "symbol": cycle.symbol,
            }
            for cycle in replay.cycles
        ],
        "warnings": [{"code": each.code, "message": each.message} for each in warnings_of(replay)],
    }


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Every value by its path, such as `trades.0.net`."""
    if isinstance(value, dict | list):
        for key, item in _items(value).items():
            yield from leaves(item, f"{path}.{key}".lstrip("."))
    else:
        yield path, value


def differences(
    expected: Any, actual: Any, tolerances: Mapping[str, Tolerance], path: str = ""
) -> Iterator[tuple[str, str, Any, Any]]:
    """Each field that `changed`, `vanished` or `appeared`, with its path and both values."""
    if expected == actual:
        return
    if isinstance(expected, dict | list) and type(expected) is type(actual):
        old, new = _items(expected), _items(actual)
        for key in old | new:
            inner = f"{path}.{key}".lstrip(".")
            if key in old and key in new:
                yield from differences(old[key], new[key], tolerances, inner)
            else:
                yield "vanished" if key in old else "appeared", inner, old.get(key), new.get(key)
    elif not _tolerated(expected, actual, tolerances, path):
        yield "changed", path, expected, actual


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _items(value: dict[str, Any] | list[Any]) -> dict[Any, Any]:
    return value if isinstance(value, dict) else dict(enumerate(value))


def _tolerated(expected: Any, actual: Any, tolerances: Mapping[str, Tolerance], path: str) -> bool:
    patterns = [pattern for pattern in tolerances if fnmatchcase(path, pattern)]
    if not (patterns and is_number(expected) and is_number(actual)):
        return False
    # The pattern that spells out most of the path wins, so `*` is the default.
    allowed = tolerances[max(patterns, key=lambda pattern: len(pattern.replace("*", "")))]
    return bool(round(abs(actual - expected), 10) <= max(allowed.abs, allowed.rel * abs(expected)))


def in_terms_of(expected: Mapping[str, Any], report: dict[str, Any]) -> dict[str, Any]:
    """The report as the version that pinned `expected` would have put it: without the fields and
    kinds of warning that are newer, and with that version's words for a warning or a reason."""
    pinned = expected.get("warnings")
    codes = (
        [w.get("code") for w in pinned if isinstance(w, dict)] if isinstance(pinned, list) else []
    )
    warnings = [warning for warning in report["warnings"] if warning["code"] in codes]
    narrowed: dict[str, Any] = _narrowed(expected, report | {"warnings": warnings})
    return narrowed


def _narrowed(old: Any, new: Any, field: str = "") -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _narrowed(old[key], value, key) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list):
        return [*map(_narrowed, old, new), *new[len(old) :]]
    return old if field in ("message", "drop_reason") and old and new else new
