"""The base of everything that users write, and its validation messages."""

import hashlib
import json
from difflib import get_close_matches
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import InitErrorDetails, PydanticCustomError

from cortiq.errors import Notice, RefusedError


class UserConfig(BaseModel):
    """The base of what users write. It is frozen, and refuses an unknown field with a hint."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _suggest_known_fields(cls, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := [k for k in data if k not in cls.model_fields]):
            raise ValidationError.from_exception_data(cls.__name__, [*map(cls._unknown, unknown)])
        return data

    @classmethod
    def _unknown(cls, key: str) -> InitErrorDetails:
        close = get_close_matches(str(key).lower(), cls.model_fields, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"Use {', '.join(cls.model_fields)}."
        error = PydanticCustomError("unknown_field", "No such field. {hint}", {"hint": hint})
        return {"type": error, "loc": (key,), "input": None}

    @classmethod
    def parse(cls, data: Any, source: str = "") -> Self:
        """Validate a user's data, or refuse with one notice for each wrong field."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            where = f"{source}: " if source else ""
            notices = [
                Notice("invalid_field", f"{where}{field + ': ' if field else ''}{message}")
                for field, message in field_errors(error).items()
            ]
            raise RefusedError(*notices) from None

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        return self.parse({name: getattr(self, name) for name in type(self).model_fields} | changes)

    def digest(self, ignoring: Any = None) -> str:
        """Of what it means: a field at its default and the order of fields make no difference.
        `ignoring` names fields as pydantic's `exclude` does."""
        meaning = self.model_dump(mode="json", exclude_defaults=True, exclude=ignoring)
        return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()


class Record(BaseModel):
    """What Cortiq itself writes in bulk, and so reads without the help meant for users."""

    model_config = ConfigDict(frozen=True, defer_build=True)


def field_errors(error: ValidationError) -> dict[str, str]:
    """Messages by dotted path, such as `playbooks.0.name`; "" stands for the whole."""
    messages: dict[str, str] = {}
    for item in error.errors():
        message = item["msg"].removeprefix("Value error, ").replace("Input should", "It should")
        if item["type"] == "missing":
            message = "This is required. Add it"
        path = ".".join(map(str, item["loc"]))
        messages.setdefault(path, message if message[-1] in ".?" else f"{message}.")
    return messages
