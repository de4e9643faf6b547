"""Anthropic, through Messages."""

import json
from typing import Any

import anthropic

from cortiq.prompt.reply_schema import Ending
from cortiq.prompt.request import Request
from cortiq.session.provider import Provider
from services.llm.keys import base_url, uses_proxy
from services.llm.providers.answer import Answer, Usage
from services.llm.providers.faults import translated
from services.llm.providers.pictures import pictures

_ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "schema_enforcement_failed": "schema_mismatch",
    "refusal": "refused",
}


class AnthropicClient:
    """One model at Anthropic, or at a server that speaks Messages. Threads may share one."""

    def __init__(self, provider: Provider, key: str | None) -> None:
        self._provider, self._key = provider, key
        self._client = anthropic.Anthropic(
            api_key=key or "unused",
            base_url=base_url(provider),
            max_retries=0,
            timeout=anthropic.Timeout(provider.timeout_seconds, connect=10),
            http_client=anthropic.DefaultHttpxClient(
                follow_redirects=False, trust_env=uses_proxy(provider)
            ),
        )
        if provider.base_url:
            # These come from the environment, and are Anthropic's business alone.
            self._client._custom_headers = {}

    def ask(self, request: Request) -> Answer:
        provider = self._provider
        content: list[Any] = [{"type": "text", "text": request.user}]
        content += [
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
            for data in pictures(request)
        ]
        turns = [
            ("user", content),
            *zip(("assistant", "user"), request.correction or (), strict=False),
        ]
        messages: list[Any] = [{"role": role, "content": said} for role, said in turns]
        output: Any = {"effort": provider.effort} if provider.effort else {}
        if request.schema:
            output["format"] = {"type": "json_schema", "schema": json.loads(request.schema)}
        with translated(anthropic, self._key):
            message = self._client.messages.create(
                model=provider.model,
                max_tokens=provider.max_output_tokens,
                system=[
                    {"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}
                ],
                messages=messages,
                output_config=output or anthropic.omit,
                timeout=self._client.timeout,
            )
            usage = None
            if used := message.usage:
                read, written = (
                    used.cache_read_input_tokens or 0,
                    used.cache_creation_input_tokens or 0,
                )
                usage = Usage(used.input_tokens + read + written, used.output_tokens, read, written)
            text = "".join(block.text for block in message.content if block.type == "text")
            ending = _ENDINGS.get(message.stop_reason, "complete")
            return Answer(text, ending, usage, model=message.model)

    def close(self) -> None:
        self._client.close()
