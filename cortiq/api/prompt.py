"""What a user's function is handed, and what it may hand back."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from cortiq.prompt.request import Chart, Request


class Prompt(str):
    """The whole prompt as text. Its attributes hold the same in the parts that chat APIs take."""

    system: str
    user: str
    # With roles. On a retry they end with the unreadable reply and what was wrong with it.
    messages: list[dict[str, str]]
    # The reply's JSON Schema.
    schema: dict[str, Any]
    # What to draw, where the session asks for images.
    charts: tuple[Chart, ...]

    @staticmethod
    def of(request: Request) -> "Prompt":
        text, turns = request.text, [("system", request.system), ("user", request.user)]
        if request.correction:
            reply, advice = request.correction
            text += f"\n\nYou replied:\n{reply}\n\n{advice}"
            turns += [("assistant", reply), ("user", advice)]
        prompt = Prompt(text)
        prompt.system, prompt.user, prompt.charts = request.system, request.user, request.charts
        prompt.messages = [{"role": role, "content": content} for role, content in turns]
        prompt.schema = json.loads(request.schema or "{}")
        return prompt


TraderFunction = Callable[[Prompt], Mapping[str, Any] | str]


def ask(trader: TraderFunction, request: Request) -> str:
    reply: object = trader(Prompt.of(request))
    if isinstance(reply, Mapping):
        return json.dumps(reply, default=_plain)
    if isinstance(reply, str):
        return reply
    raise TypeError(f"The trader returned a {type(reply).__name__}, not a mapping or JSON text.")


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"The trader's reply holds a {type(value).__name__}, which JSON cannot.")
