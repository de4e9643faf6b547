"""Writes the pages that come from the code: the command reference and the JSON Schemas."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.main import get_command

from services.regression.schemas import schema
from ui.cli.main import app

DOCS = Path(__file__).parent
_INTRODUCTION = """\
# Commands

`cortiq` alone opens the app. `CORTIQ_HOME` names the data folder. With `--json`, standard output is
one JSON value and progress goes to standard error.

| Exit code | Meaning |
| --- | --- |
| 0 | Done |
| 1 | Failed |
| 2 | Refused, before anything was spent or changed |
| 3 | Paused, and can be resumed |

SESSION is a stored session's name or a TOML file. T is ISO 8601, in local time unless it has an
offset. ZONE is [a clock](data.md#clocks), such as `NY+7`.
"""


def _sections(command: Any, name: str) -> Iterator[str]:
    for part, inner in getattr(command, "commands", {}).items():
        yield from _sections(inner, f"{name} {part}")
    if hasattr(command, "commands"):
        return
    options = [each for each in command.params if each.param_type_name == "option"]
    arguments = [
        (each.metavar or each.name).upper() for each in command.params if each not in options
    ]
    lines = [f"## `{' '.join([name, *arguments])}`", "", command.help, ""]
    for option in options:
        value = "" if option.is_flag else f" {option.metavar or option.name.split('_')[-1].upper()}"
        about = f"{'Required. ' * option.required}{option.help or ''}".strip()
        spelled = "/".join([option.opts[0], *option.secondary_opts])
        lines.append(f"- `{spelled}{value}`{about and ': '}{about}")
    yield "\n".join(lines).rstrip() + "\n"


def pages() -> dict[Path, str]:
    reference = "\n".join([_INTRODUCTION, *_sections(get_command(app), "cortiq")])
    return {DOCS / "commands.md": reference} | {
        DOCS / "schemas" / f"{name}.json": json.dumps(schema(name), indent=1) + "\n"
        for name in ("test", "session", "report")
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
