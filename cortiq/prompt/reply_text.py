"""Finding the JSON in what a model wrote. Where no schema binds it, thoughts, prose and code
fences surround its answer."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

_TAGS = "think|thinking|thought|thoughts|reasoning"
_THOUGHTS_BEGIN = re.compile(rf"<(?:{_TAGS})>|\[THINK\]", re.IGNORECASE)
_THOUGHTS_END = re.compile(rf"</(?:{_TAGS})>|\[/THINK\]", re.IGNORECASE)
_OBJECT_BEGINS = re.compile(r'\{\s*"([^"]{0,100})"\s*:')


def without_thoughts(text: str) -> str:
    """What follows the last thinking. Thinking that is never closed runs to the end."""
    if _is_json(text):
        return text
    answer = _THOUGHTS_END.split(text)[-1]
    return _THOUGHTS_BEGIN.split(answer)[0]


def objects_in(text: str, own_fields: Collection[str]) -> Iterator[dict[str, Any]]:
    """Each outermost JSON object. Raises ValueError for a broken one that begins with one of
    `own_fields`: that was meant as the answer, so no other object may stand in for it."""
    decoder, position = json.JSONDecoder(), 0
    while begins := _OBJECT_BEGINS.search(text, position):
        try:
            found, position = decoder.raw_decode(text, begins.start())
        except json.JSONDecodeError as error:
            if begins[1] in own_fields:
                raise ValueError(f"The JSON is broken: {error.msg}.") from None
            position = max(error.pos, begins.end())
        except (RecursionError, ValueError):
            raise ValueError("The JSON is too deep, or a number too long.") from None
        else:
            yield found


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
