"""Everything that a model is given for one call."""

import hashlib
import json
from dataclasses import astuple, dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel


class Mark(NamedTuple):
    """A price in points that is ruled across a chart."""

    kind: Literal["level", "entry", "sl", "tp"]
    label: str
    price: int


@dataclass(frozen=True)
class Chart:
    """What a picture is drawn from: one label and one open, high, low, close for each candle."""

    title: str
    digits: int
    labels: tuple[str, ...]
    candles: tuple[tuple[int, int, int, int], ...]
    unfinished: bool = False
    lines: tuple[tuple[str, tuple[int | None, ...]], ...] = ()
    marks: tuple[Mark, ...] = ()


@dataclass(frozen=True)
class Request:
    """All that one call sends to a model, whatever the provider."""

    system: str
    user: str
    charts: tuple[Chart, ...] = ()
    # The reply's JSON Schema, as text. Without one the reply is prose.
    schema: str | None = None
    # A reply that could not be used, and what was wrong with it.
    correction: tuple[str, str] | None = None
    # Where a provider may cache the prompt up to, as offsets into `user`: 0 is the end of the
    # system text. They change the bill, and never the reply.
    breakpoints: tuple[int, ...] = field(default=(0,), compare=False)

    def digest(self) -> str:
        # As in every digest, a field at its default makes no difference.
        charts = [astuple(chart)[: None if chart.marks else -1] for chart in self.charts]
        parts = (self.system, self.user, self.schema or "", json.dumps([charts, self.correction]))
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()

    @property
    def text(self) -> str:
        """The prompt, for reading."""
        return f"{self.system}\n\n{self.user}"


def closed_object(fields: dict[str, Any]) -> dict[str, Any]:
    """The schema of an object that has all of these fields, and no others."""
    return {
        "type": "object",
        "properties": fields,
        "required": [*fields],
        "additionalProperties": False,
    }


@cache
def strict_schema(model: type[BaseModel]) -> str:
    """A model's JSON Schema in the subset that every provider enforces: all fields required,
    no other fields, no bounds and no references."""
    whole = model.model_json_schema()

    def strict(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return strict(whole["$defs"][node["$ref"].rpartition("/")[2]])
        if "anyOf" in node:
            return {"anyOf": [*map(strict, node["anyOf"])]}
        kept: dict[str, Any] = {key: node[key] for key in ("type", "enum") if key in node}
        if "items" in node:
            kept["items"] = strict(node["items"])
        if "properties" in node:
            kept |= closed_object({name: strict(each) for name, each in node["properties"].items()})
        return kept

    return json.dumps(strict(whole), separators=(",", ":"))
