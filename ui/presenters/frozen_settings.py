"""A run's frozen settings, for reading."""

from collections.abc import Iterator
from typing import Any

from services.facade.results import RunSettings, rate_sources, swap_source
from ui.presenters.setting_names import field_name, overrides_in_words, setting_value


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
    worded = {"Overrides": overrides_in_words(settings.overrides)} | worded
    worded["Parameters"] = {k: setting_value(value) for k, value in settings.parameters.items()}
    return {name: fields for name, fields in worded.items() if fields}


def _symbol(settings: RunSettings, name: str) -> dict[str, Any]:
    """Of several, each also has what the run's own groups say of a lone one."""
    own = settings.on(name)
    fields = own.spec.model_dump(mode="json") | {"swap_mode": own.spec.swap_mode.replace("_", " ")}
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
        label = f"{within} {name}".strip()
        if isinstance(value, dict):
            yield from _fields(value, label)
        elif value not in (None, "", []):
            yield field_name(label), setting_value(value)
