"""The part that suits each field of a model."""

from collections.abc import Iterator, Mapping
from functools import partial
from types import NoneType
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import ValidationError

from cortiq.records import UserConfig, field_errors
from cortiq.session.fields import MAX_TEXT
from ui.desktop.forms.groups import Form
from ui.desktop.forms.parts import Choice, Line, Part, Prose, Switch, Words, spelled
from ui.desktop.kit.fields import with_decimal_point

M = TypeVar("M", bound=UserConfig)


def parts_of(model: type[UserConfig], labels: Mapping[str, str | Part]) -> dict[str, Part]:
    """Each field is given its label, or a part of its own."""
    parts = {
        name: label if isinstance(label, Part) else _part(model, name, label)
        for name, label in labels.items()
    }
    for name, part in parts.items():
        if isinstance(part, Line) and name in model.model_fields:
            kinds = {*_plain_types(model.model_fields[name].annotation)} - {NoneType}
            if kinds <= {int, float}:
                percent = "%" in part.field.label.text()
                part.read = partial(with_decimal_point, whole=kinds == {int}, percent=percent)
    return parts


def form_of(model: type[UserConfig], columns: int = 3, /, **labels: str | Part) -> Form:
    return Form(parts_of(model, labels), columns)


def defaults(model: type[UserConfig], **given: Any) -> dict[str, Any]:
    optional = {name: f for name, f in model.model_fields.items() if not f.is_required()}
    filled = {name: f.get_default(call_default_factory=True) for name, f in optional.items()}
    return {
        n: v.model_dump() if isinstance(v, UserConfig) else v for n, v in filled.items()
    } | given


def validated(model: type[M], part: Part) -> M | None:
    """The part's content, or None with each fault shown at its field."""
    try:
        content = model.model_validate(part.value())
    except ValidationError as error:
        part.show_errors(field_errors(error))
        return None
    part.show_errors({})
    return content


def _part(model: type[UserConfig], name: str, label: str) -> Part:
    field = model.model_fields[name]
    kind, hint = field.annotation, field.description or ""
    if kind is bool:
        return Switch(label, hint)
    if get_origin(kind) is tuple:
        return Words(label, hint)
    if options := [*_options(kind)]:
        unset = {None: "Not set"} if type(None) in get_args(kind) else {}
        captions = {option: option[0].upper() + option[1:].replace("_", " ") for option in options}
        choice = Choice(label, unset | captions, hint)
        choice.nullable = bool(unset)
        return choice
    if any(getattr(rule, "max_length", 0) == MAX_TEXT for rule in field.metadata):
        return Prose(label, hint)
    return Line(label, hint, "" if field.is_required() else spelled(field.default))


def _plain_types(kind: Any) -> Iterator[Any]:
    inner = get_args(kind)[:1] if get_origin(kind) is Annotated else get_args(kind)
    if not inner or get_origin(kind) in (tuple, dict, Literal):
        yield kind
    else:
        for each in inner:
            yield from _plain_types(each)


def _options(kind: Any) -> Iterator[str]:
    if get_origin(kind) is Literal:
        yield from get_args(kind)
    else:
        for inner in get_args(kind):
            yield from _options(inner)
