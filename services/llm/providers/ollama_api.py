"""Ollama's own API. Its Chat Completions cannot be told how much context a call needs, and drop
the start of a prompt, which is the playbook, where the context is too small."""

import json
import math
from typing import Any

import openai

from cortiq.prompt.request import Request
from cortiq.prompt.tokens import count_tokens, likely_tokens
from cortiq.session.provider import Provider
from services.llm.keys import base_url
from services.llm.providers.answer import Answer, TransientError, Usage
from services.llm.providers.openai_format import given, messages

# In tokens, on a machine with less than 24 GiB of video memory.
DEFAULT_CONTEXT = 4096
# A prompt that overflows is cut to about half of the context.
CUT_BELOW = 0.7
# Some tokenizers take each digit as a token.
TOKENIZER_MARGIN = 2


class Ollama:
    """Takes the calls over once a reply through Chat Completions may not have fitted."""

    def __init__(self, client: openai.OpenAI, provider: Provider) -> None:
        self._client, self._provider = client, provider
        self._needed, self._reachable, self._context = False, True, DEFAULT_CONTEXT

    def check_fit(self, request: Request, answer: Answer) -> None:
        """Have the call tried again, here, if the model may not have seen all of the prompt."""
        if not (self._reachable and (used := answer.usage)):
            return
        cut = used.input < CUT_BELOW * count_tokens(request.text)
        if cut or used.input <= DEFAULT_CONTEXT < used.input + used.output:
            self._needed = True
            raise TransientError("The call did not fit into Ollama's context.")

    def ask(self, request: Request, images: list[str]) -> Answer | None:
        """None where the call is to go through Chat Completions."""
        if not (self._needed and self._reachable):
            return None
        url = f"{base_url(self._provider).removesuffix('/v1')}/api/chat"
        try:
            said: Any = self._client.post(url, body=self._body(request, images), cast_to=object)
        except openai.APIStatusError as error:
            if error.status_code not in (403, 404, 405):
                raise
            # A proxy may pass on /v1 alone.
            self._reachable = False
            return None
        self._reachable = "message" in said
        counts = said.get("prompt_eval_count"), said.get("eval_count")
        return Answer(
            said["message"]["content"],
            "cut_off" if said.get("done_reason") == "length" else "complete",
            None if None in counts else Usage(*counts),
            model=said.get("model"),
        )

    def _body(self, request: Request, images: list[str]) -> dict[str, Any]:
        provider = self._provider
        wanted = TOKENIZER_MARGIN * likely_tokens(request) + provider.max_output_tokens
        # It only grows, and in steps, since Ollama loads the model anew for every change.
        self._context = max(self._context, math.ceil(wanted / DEFAULT_CONTEXT) * DEFAULT_CONTEXT)
        turns = messages("system", request.system, request.user, request)
        turns[1]["images"] = [url.partition(",")[2] for url in images]
        options = {
            "num_ctx": self._context,
            "num_predict": provider.max_output_tokens,
            "temperature": provider.temperature,
        }
        body = {
            "model": provider.model,
            "messages": turns,
            "format": request.schema and json.loads(request.schema),
            "think": False if provider.effort == "none" else provider.effort,
            "options": given(options),
            "stream": False,
            "truncate": False,
            "shift": False,
        }
        return given(body)
