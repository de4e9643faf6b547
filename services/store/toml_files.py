"""Sessions, specs and the like as TOML."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import tomlkit

from cortiq.errors import refusal
from cortiq.records import UserConfig
from services.store.writing import write_text

M = TypeVar("M", bound=UserConfig)
MAX_BYTES = 5_000_000


def read_toml(path: Path, model: type[M]) -> M:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise refusal("file_too_large", f"{path.name} is over 5 MB, the limit for TOML files.")
        text = content.decode("utf-8-sig")
    except OSError as error:
        message = f"{path} cannot be read: {error.strerror}."
        raise refusal("unreadable_file", message, "Check the path.") from None
    except UnicodeError:
        message = f"{path.name} is not UTF-8 text."
        raise refusal("unreadable_file", message, "Save it again as UTF-8.") from None
    return from_toml(text, model, path.name)


def from_toml(text: str, model: type[M], source: str = "") -> M:
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        message = f"{source or 'The text'} is not valid TOML: {error}."
        raise refusal("invalid_toml", message, "Correct that line.") from None
    return model.parse(data, source)


def to_toml(content: UserConfig) -> str:
    """TOML that reads back as the same content."""
    return tomlkit.dumps(_readable(content.model_dump(mode="json", exclude_none=True)))


def write_toml(path: Path, content: UserConfig) -> None:
    write_text(path, to_toml(content))


def diff(before: UserConfig, after: UserConfig) -> str:
    """A unified diff of the two as TOML; empty where they are equal."""
    old, new = to_toml(before).splitlines(), to_toml(after).splitlines()
    lines = difflib.unified_diff(old, new, lineterm="")
    return "\n".join(list(lines)[2:])


def _readable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _readable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(_readable, value)]
    # TOML drops a leading newline and rewrites line ends, so such text stays on one line.
    if isinstance(value, str) and "\n" in value and value[0] != "\n" and "\r" not in value:
        return tomlkit.string(value, multiline=True)
    return value
