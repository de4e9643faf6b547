"""Everything that a model is given for one call."""

import hashlib
import json
from dataclasses import astuple, dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel


@dataclass(frozen=True)
class Chart:
    """What a picture is drawn from: one label and one open, high, low, close for each candle."""

    title: str
    digits: int
    labels: tuple[str, ...]
    candles: tuple[tuple[int, int, int, int], ...]
    unfinished: bool = False
    lines: tuple[tuple[str, tuple[int | None, ...]], ...] = ()


@dataclass(frozen=True)
class Request:
    system: str
    user: str
    charts: tuple[Chart, ...] = ()
    # The reply's JSON Schema, as text. Without one the reply is prose.
    schema: str | None = None
    # A reply that could not be used, and what was wrong with it.
    correction: tuple[str, str] | None = None

    def digest(self) -> str:
        charts = [*map(astuple, self.charts)]
        parts = (self.system, self.user, self.schema or "", json.dumps([charts, self.correction]))
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()

    @property
    def text(self) -> str:
        """The prompt, for reading."""
        return f"{self.system}\n\n{self.user}"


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
            fields = {name: strict(field) for name, field in node["properties"].items()}
            kept |= {"properties": fields, "required": [*fields], "additionalProperties": False}
        return kept

    return json.dumps(strict(whole), separators=(",", ":"))
