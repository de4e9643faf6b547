"""A run's frozen settings, for reading."""

from collections.abc import Iterator
from typing import Any

from services.facade.results import RunSettings, rate_sources, swap_source


def frozen_settings(settings: RunSettings) -> dict[str, dict[str, str]]:
    """Labels and values, by group. Playbooks read as the model got them."""
    session = settings.session.with_parameters(settings.parameters)
    run = {
        "capital": f"{settings.capital:,.2f} {session.account.currency}",
        "cycle cap": f"{settings.max_cycles:,}",
        "batch size": f"{settings.batch_size:,}",
        "days asked for at once": settings.concurrency,
        "fresh replies": settings.fresh,
        "stop early": settings.stop_early,
        "masking": session.blind,
        "price offset": None if settings.other_symbols else _offset(settings),
        "broker clock": session.broker_clock,
        "checks": settings.gate and settings.gate["message"],
    }
    stored = session.model_dump(mode="json")
    package = session.package.model_dump(mode="json") if session.data_package else {}
    timeframes = {
        each["timeframe"]: ", ".join([f"{each['candles']} candles", *each["indicators"]])
        + (", with a chart image" if each.get("chart") else "")
        for each in package.pop("timeframes", ())
    }
    for each in package.pop("ranges", ()):
        hours = f"{each['start']} to {each['end']} {each['timezone'] or session.local.name}"
        package[f"range {each['name']}"] = hours
    for each in package.pop("references", ()):
        shown = (f"{frame['candles']} {frame['timeframe']} candles" for frame in each["timeframes"])
        package[f"reference {each['symbol']}"] = ", ".join(shown)
    alone = not settings.other_symbols
    swap = session.costs.swap and (not alone or f"Yes: {_swap(settings)}")
    groups = {
        "Run": run,
        "Provider": stored["provider"] if session.provider.model else {"kind": "baseline"},
        "Hours": stored["hours"] or {"hours": "Whenever there are candles"},
        "Filter": stored["filter"] | {"when": " or ".join(session.filter.when)},
        "Screen": stored["screen"] or {},
        "Rank": stored["rank"] or {},
        "Account": stored["account"] | {"conversion": rate_sources(settings) if alone else None},
        "Risk": stored["risk"],
        "Challenge": stored["challenge"] or {},
        "Costs": stored["costs"] | {"swap": swap},
        "Data package": timeframes | package,
        **{f"Symbol {name}": _symbol(settings, name) for name in session.all_symbols},
        "Instructions": {"instructions": session.instructions},
        **{f"Playbook {n}": each for n, each in enumerate(stored["playbooks"], 1)},
        **{f"Context package {n}": each for n, each in enumerate(stored["context"], 1)},
    }
    worded = {name: dict(_fields(fields)) for name, fields in groups.items()}
    changed = {
        k: "The default" if v in (None, "") else _value(v) for k, v in settings.overrides.items()
    }
    worded = {"Overrides": changed} | worded
    worded["Parameters"] = {name: _value(value) for name, value in settings.parameters.items()}
    return {name: fields for name, fields in worded.items() if fields}


def _symbol(settings: RunSettings, name: str) -> dict[str, Any]:
    """Of several, each also has what the run's own groups say of a lone one."""
    own = settings.on(name)
    fields = own.spec.model_dump(mode="json")
    if not settings.other_symbols:
        return fields
    swap = _swap(own) if own.session.costs.swap else None
    return fields | {"charged": swap, "conversion": rate_sources(own), "price offset": _offset(own)}


def _swap(settings: RunSettings) -> str:
    return swap_source(settings.session.all_symbols[0], settings.spec)


def _offset(settings: RunSettings) -> str | None:
    return settings.spec.text(settings.mask_offset) if settings.mask_offset else None


def _fields(fields: dict[str, Any], within: str = "") -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        label = f"{within} {name}".strip().replace("_pct", " (%)").replace("_", " ")
        if isinstance(value, dict):
            yield from _fields(value, label)
        elif value not in (None, "", []):
            yield label[0].upper() + label[1:], _value(value)


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, list):
        return ", ".join(map(_value, value))
    return f"{value:,.10f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
