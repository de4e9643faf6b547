"""OpenAI through Responses, and compatible servers through Chat Completions."""

import re
from typing import Any

import openai

from cortiq.prompt.reply_schema import Ending
from cortiq.prompt.request import Request
from cortiq.session.provider import Provider
from services.llm.keys import base_url, uses_proxy
from services.llm.providers.answer import Answer
from services.llm.providers.chat_api import Chat
from services.llm.providers.faults import error_fault, translated
from services.llm.providers.openai_format import (
    given,
    messages,
    rejected_reply,
    strict_format,
    usage_in,
)
from services.llm.providers.pictures import picture_urls


class OpenAIClient:
    """One model at OpenAI, or at a server that speaks as OpenAI does. Threads may share one."""

    def __init__(self, provider: Provider, key: str | None) -> None:
        self._provider, self._key = provider, key
        self._client = openai.OpenAI(
            api_key=key or "unused",
            base_url=base_url(provider),
            max_retries=0,
            timeout=openai.Timeout(provider.timeout_seconds, connect=10),
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=uses_proxy(provider)
            ),
        )
        if provider.base_url:
            # These come from the environment, and are OpenAI's business alone.
            self._client.organization = self._client.project = None
            self._client._custom_headers = {}
        self._speak = (
            self._responses if provider.kind == "openai" else Chat(self._client, provider, key).ask
        )

    def ask(self, request: Request) -> Answer:
        images = picture_urls(request)
        with translated(openai, self._key):
            try:
                return self._speak(request, images)
            except openai.APIStatusError as error:
                if answer := rejected_reply(error.body):
                    return answer
                raise

    def close(self) -> None:
        self._client.close()

    def _responses(self, request: Request, images: list[str]) -> Answer:
        provider = self._provider
        system: dict[str, Any] = {"type": "input_text", "text": request.system}
        user = [{"type": "input_text", "text": request.user}]
        user += [{"type": "input_image", "image_url": url, "detail": "high"} for url in images]
        options: dict[str, Any] = {
            "temperature": provider.temperature,
            "reasoning": provider.effort and {"effort": provider.effort},
            "text": request.schema
            and {"format": {"type": "json_schema", **strict_format(request.schema)}},
        }
        if _pays_for_cache_writes(provider.model):
            # Left alone, it would pay to cache each cycle's candles, which no later call reads.
            system["prompt_cache_breakpoint"] = {"mode": "explicit"}
            options["prompt_cache_options"] = {"mode": "explicit"}
        response = self._client.responses.create(
            model=provider.model,
            input=messages("developer", [system], user, request),
            max_output_tokens=provider.max_output_tokens,
            store=False,
            **given(options),
        )
        if response.error:
            raise error_fault(response.error.to_dict(), self._key)
        parts = [
            part for item in response.output if item.type == "message" for part in item.content
        ]
        refusal = "".join(part.refusal for part in parts if part.type == "refusal")
        ending: Ending = "refused" if refusal else "complete"
        if response.status == "incomplete":
            filtered = getattr(response.incomplete_details, "reason", None) == "content_filter"
            ending = "refused" if filtered else "cut_off"
        usage, cost = usage_in(response.usage and response.usage.to_dict(warnings=False))
        return Answer(refusal or response.output_text, ending, usage, cost, response.model)


def _pays_for_cache_writes(model: str) -> bool:
    version = re.match(r"gpt-(\d+)(?:\.(\d+))?", model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)
