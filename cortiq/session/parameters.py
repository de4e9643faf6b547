"""Declared values that the prose refers to as `{name}` and each run may set."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from cortiq.errors import Notice, RefusedError
from cortiq.records import UserConfig
from cortiq.session.fields import AnyCase

Value = bool | int | float | str
PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_EXPECTED = {"int": "a whole number", "float": "a number", "bool": "true or false", "text": "text"}


class ParameterError(ValueError):
    """A parameter's name or value is wrong. `code` is that of the refusal."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Parameter(UserConfig):
    """A named value that the session's texts refer to, and that a run or a study can set."""

    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*$", max_length=60)]
    type: Annotated[Literal["int", "float", "bool", "text"], AnyCase]
    default: Value
    min: float | None = None
    max: float | None = None
    choices: tuple[str, ...] = Field((), description="For text: the values allowed.")
    description: str = ""

    @model_validator(mode="after")
    def _default_fits(self) -> Self:
        self.read(self.default)
        return self

    def read(self, given: Any) -> Value:
        """A value of this parameter, from that value or its text."""
        try:
            value = self._typed(str(given).strip())
        except (KeyError, ValueError):
            message = f"{self.name} must be {_EXPECTED[self.type]}, not {given!r}"
            raise ParameterError("parameter_type", message) from None
        if bound := self._broken_bound(value):
            raise ParameterError("parameter_bounds", f"{self.name} must be {bound}, not {given!r}")
        return value

    def _typed(self, text: str) -> Value:
        if self.type == "text":
            return text
        if self.type == "bool":
            return _BOOLEANS[text.lower()]
        number = float(text)
        if not math.isfinite(number) or (self.type == "int" and not number.is_integer()):
            raise ValueError(text)
        return int(number) if self.type == "int" else number

    def _broken_bound(self, value: Value) -> str | None:
        if isinstance(value, str):
            allowed = not self.choices or value in self.choices
            return None if allowed else f"one of {', '.join(self.choices)}"
        if self.min is not None and value < self.min:
            return f"at least {self.min:g}"
        if self.max is not None and value > self.max:
            return f"at most {self.max:g}"
        return None


def resolve(declared: tuple[Parameter, ...], given: Mapping[str, Any]) -> dict[str, Value]:
    """Every parameter's value for a run, or a refusal that lists all that is wrong."""
    names = [parameter.name for parameter in declared]
    remedy = f"Use one of: {', '.join(names)}." if names else "Declare it in the session first."
    refusals = [
        Notice("parameter_undeclared", f"The session declares no parameter {name!r}.", remedy)
        for name in given
        if name not in names
    ]
    values = {}
    for parameter in declared:
        try:
            values[parameter.name] = parameter.read(given.get(parameter.name, parameter.default))
        except ParameterError as error:
            refusals.append(Notice(error.code, f"Parameter {error}.", "Give a value that fits."))
    if refusals:
        raise RefusedError(*refusals)
    return values


def fill(text: str, values: Mapping[str, Value]) -> str:
    def spelled(found: re.Match[str]) -> str:
        value = values.get(found[1], found[0])
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"{value:.12g}" if isinstance(value, float) else str(value)

    return PLACEHOLDER.sub(spelled, text)
