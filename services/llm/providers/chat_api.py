"""Chat Completions, in the dialect that a server's own answers show it to speak."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any, Literal

import openai

from cortiq.prompt.reply_schema import Ending
from cortiq.prompt.request import Request
from cortiq.session.provider import Provider
from services.llm.keys import endpoint_of
from services.llm.providers.answer import Answer
from services.llm.providers.blocks import CACHE_CONTROL, gpt_takes_breakpoints, text_blocks
from services.llm.providers.faults import error_fault
from services.llm.providers.ollama_api import Ollama
from services.llm.providers.openai_format import (
    given,
    messages,
    rejected_reply,
    strict_format,
    usage_in,
)

# Below this, a lower output limit would only buy replies that are cut off.
LOWEST_LIMIT = 1000

_CUT_OFF = ("length", "model_length", "max_tokens")
# Gemini passes its own reasons on, alone or after "content_filter:".
_FILTERED = re.compile("content_filter|refusal|safety|recitation|blocklist|prohibited|spii")
_FAILED = ("error", "insufficient_system_resource")
_ABOUT_FORMAT = re.compile("response.format|json.schema|json.object|requested parameters")
_ABOUT_LIMIT = re.compile("max_(completion_)?tokens|maximum context length|tokens per minute")


@dataclass(frozen=True)
class Dialect:
    """How a request is put to one server. No dialect changes what the user set, except that the
    output limit comes down to one that the server takes."""

    limit: int
    limit_name: str = "max_tokens"
    format: Literal["json_schema", "json_object", "text"] = "json_schema"
    cache_control: bool = False

    def adapted(self, complaint: str, has_schema: bool) -> "Dialect | None":
        """What to try after the server turned a request away, or None if nothing would help."""
        if self.limit_name == "max_tokens" and re.search(
            "use .?max_completion_tokens|unsupported.parameter.{0,20}max_tokens", complaint
        ):
            return replace(self, limit_name="max_completion_tokens")
        if self.cache_control and "cache_control" in complaint:
            return replace(self, cache_control=False)
        if has_schema and self.format != "text" and _ABOUT_FORMAT.search(complaint):
            return replace(self, format="json_object" if self.format == "json_schema" else "text")
        if self.limit // 2 >= LOWEST_LIMIT and _ABOUT_LIMIT.search(complaint):
            return replace(self, limit=self.limit // 2)
        return None


class Chat:
    """One model behind Chat Completions. A request that is turned away costs nothing, so it is
    put again in another dialect at once, and the dialect that worked is kept."""

    def __init__(self, client: openai.OpenAI, provider: Provider, key: str | None) -> None:
        self._client, self._provider, self._key = client, provider, key
        # Claude caches nothing unless it is told where. OpenRouter passes that on to OpenAI too.
        maker, _, name = provider.model.lower().rpartition("/")
        marked = "claude" in f"{maker}{name}" or (maker == "openai" and gpt_takes_breakpoints(name))
        self._dialect = Dialect(provider.max_output_tokens, cache_control=marked)
        self._openrouter = endpoint_of(provider) == "openrouter.ai"
        self._ollama = Ollama(client, provider)

    def ask(self, request: Request, images: list[str]) -> Answer:
        if answer := self._ollama.ask(request, images):
            return answer
        response = self._send(request, images)
        if "provider" in response and str(response.get("id")).startswith("gen-"):
            self._openrouter = True
        enforced = bool(request.schema) and self._dialect.format == "json_schema"
        answer = self._read(response, enforced)
        if response.get("system_fingerprint") == "fp_ollama":
            self._ollama.check_fit(request, answer)
        return answer

    def _send(self, request: Request, images: list[str]) -> Any:
        dialect = self._dialect
        while True:
            try:
                body = self._body(request, images, dialect)
                return self._client.post("/chat/completions", body=body, cast_to=object)
            except openai.APIStatusError as error:
                turned_away = error.status_code in (400, 404, 413, 422)
                adapted = dialect.adapted(str(error.body).lower(), bool(request.schema))
                if not (turned_away and adapted) or rejected_reply(error.body):
                    raise
                self._dialect = dialect = adapted

    def _body(self, request: Request, images: list[str], dialect: Dialect) -> dict[str, Any]:
        provider, system = self._provider, request.system
        response_format: dict[str, Any] | None = None
        if request.schema and dialect.format == "json_schema":
            response_format = {"type": "json_schema", "json_schema": strict_format(request.schema)}
        elif request.schema:
            system += f"\n\nReply with one JSON object that follows this schema:\n{request.schema}"
            response_format = {"type": "json_object"} if dialect.format == "json_object" else None
        breakpoints = request.breakpoints if dialect.cache_control else ()
        marked = replace(request, system=system, breakpoints=breakpoints)
        fixed, texts = text_blocks(marked, "text", CACHE_CONTROL)
        pictures = [{"type": "image_url", "image_url": {"url": url}} for url in images]
        user = [*texts, *pictures] if pictures or any(breakpoints) else request.user
        options = {
            "model": provider.model,
            "messages": messages("system", fixed if breakpoints else system, user, request),
            dialect.limit_name: dialect.limit,
            "temperature": provider.temperature,
            "reasoning_effort": provider.effort,
            "response_format": response_format,
            # Or it may route to a server that ignores the schema.
            "provider": {"require_parameters": True} if self._openrouter else None,
        }
        return given(options)

    def _read(self, response: dict[str, Any], schema_enforced: bool) -> Answer:
        # OpenRouter sends errors with HTTP 200, in place of the choices or within one.
        choice = (response.get("choices") or [{}])[0]
        reason = str(choice.get("finish_reason")).lower()
        if not choice or reason in _FAILED:
            error = choice.get("error") or response.get("error")
            if answer := rejected_reply(error):
                return answer
            raise error_fault(error or {"message": "The answer holds no reply."}, self._key)
        filtered = _FILTERED.search(reason)
        # A choice that Gemini has filtered has no message.
        message = choice.get("message") or {}
        ending: Ending = "cut_off" if reason in _CUT_OFF else "complete"
        if filtered or message.get("refusal"):
            ending = "refused"
        text = message.get("refusal") or _text_of(message.get("content"))
        if not text.strip() and schema_enforced and ending == "complete":
            text = _misplaced_reply(message)
        return Answer(text, ending, *usage_in(response.get("usage")), response.get("model"))


def _text_of(content: Any) -> str:
    """Mistral's reasoning models send a list of parts, with their thinking among them."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _misplaced_reply(message: dict[str, Any]) -> str:
    """LM Studio may hold a model to the schema from its first token, and then file the reply as
    reasoning. Real reasoning is prose, and an object within it is only a draft."""
    reasoning = message.get("reasoning_content") or ""
    try:
        return reasoning if isinstance(json.loads(reasoning), dict) else ""
    except ValueError:
        return ""
