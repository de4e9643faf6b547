"""Anthropic, through Messages and Message Batches."""

import json
from collections.abc import Collection
from typing import Any
from urllib.parse import quote, urlsplit

import anthropic
from anthropic.types import Message
from anthropic.types.messages import MessageBatch

from cortiq.prompt.reply_schema import Ending
from cortiq.prompt.request import Request
from cortiq.session.provider import Provider
from services.llm.keys import base_url, uses_proxy
from services.llm.providers.answer import Answer, TransientError, Usage
from services.llm.providers.batch_api import (
    SEARCHED,
    BatchStatus,
    Json,
    Outcome,
    json_lines,
    unanswered,
)
from services.llm.providers.blocks import CACHE_CONTROL, text_blocks
from services.llm.providers.faults import scrub, status_fault, translated
from services.llm.providers.pictures import pictures

_ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "schema_enforcement_failed": "schema_mismatch",
    "refusal": "refused",
}
# A batch names an error by its type alone. Any other type may pass.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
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
        self.batches = AnthropicBatches(self._client, provider, key)

    def ask(self, request: Request) -> Answer:
        body = _body(self._provider, request)
        with translated(anthropic, self._key):
            return _answer_in(self._client.messages.create(**body, timeout=self._client.timeout))

    def models(self) -> list[str]:
        with translated(anthropic, self._key):
            return [each.id.strip() for each in self._client.models.list(limit=1000).data]

    def close(self) -> None:
        self._client.close()


class AnthropicBatches:
    """Message Batches, as a `BatchApi`."""

    # The limit is 256 MB, with the punctuation between the requests.
    most_requests, most_bytes = 100_000, 250_000_000

    def __init__(self, client: anthropic.Anthropic, provider: Provider, key: str | None) -> None:
        self._client, self._provider, self._key = client, provider, key

    def item(self, custom_id: str, request: Request) -> Json:
        return {"custom_id": custom_id, "params": _body(self._provider, request)}

    def send(self, tag: str, items: list[Any]) -> str:
        with translated(anthropic, self._key):
            return self._client.messages.batches.create(requests=items).id.strip()

    def find(self, tag: str, size: int, others: Collection[str]) -> str | None:
        """A batch carries no label, so only its results tell whose it is."""
        with translated(anthropic, self._key):
            alike = [
                batch
                for batch in self._client.messages.batches.list(limit=SEARCHED).data
                if batch.id not in others and sum(n or 0 for _, n in batch.request_counts) == size
            ]
            statuses = {batch.id: self._status(batch) for batch in alike if not batch.archived_at}
        for batch_id, status in statuses.items():
            if status.ended and any(name.startswith(tag) for name in self.results(status)):
                return batch_id
        return "" if all(status.ended for status in statuses.values()) else None

    def status(self, batch_id: str) -> BatchStatus:
        with translated(anthropic, self._key):
            return self._status(self._client.messages.batches.retrieve(batch_id))

    def results(self, status: BatchStatus) -> dict[str, Outcome]:
        with translated(anthropic, self._key):
            content = self._client.get(status.files[0], cast_to=bytes)
        return {str(line["custom_id"]): self._outcome(line) for line in json_lines(content)}

    def cancel(self, batch_id: str) -> None:
        with translated(anthropic, self._key):
            self._client.messages.batches.cancel(batch_id)

    def _status(self, batch: MessageBatch) -> BatchStatus:
        url, own = batch.results_url or "", base_url(self._provider)
        # The key goes with the request, so never to another host that an answer names.
        if urlsplit(url)[:2] != urlsplit(own)[:2]:
            url = f"{own}/v1/messages/batches/{quote(batch.id, safe='')}/results"
        done = getattr(batch.request_counts, "succeeded", None) or 0
        return BatchStatus(batch.processing_status == "ended", done, files=(url,))

    def _outcome(self, line: Json) -> Outcome:
        try:
            with translated(anthropic, self._key):
                result = line["result"]
                if result["type"] == "succeeded":
                    return _answer_in(Message.construct(**result["message"]))
                if result["type"] != "errored":
                    return unanswered(result["type"])
                error = result["error"].get("error", result["error"])
                fault = status_fault(
                    _STATUSES.get(error["type"], 500), scrub(str(error), self._key)
                )
        except TransientError as garbled:
            return garbled
        fault.maybe_billed = False
        return fault


def _body(provider: Provider, request: Request) -> Json:
    system, content = text_blocks(request, "text", CACHE_CONTROL)
    content += [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
        for data in pictures(request)
    ]
    turns = [("user", content), *zip(("assistant", "user"), request.correction or (), strict=False)]
    output: Json = {"effort": provider.effort} if provider.effort else {}
    if request.schema:
        output["format"] = {"type": "json_schema", "schema": json.loads(request.schema)}
    body = {
        "model": provider.model,
        "max_tokens": provider.max_output_tokens,
        "system": system,
        "messages": [{"role": role, "content": said} for role, said in turns],
    }
    return body | ({"output_config": output} if output else {})


def _answer_in(message: Message) -> Answer:
    usage = None
    if used := message.usage:
        read, written = used.cache_read_input_tokens or 0, used.cache_creation_input_tokens or 0
        usage = Usage(used.input_tokens + read + written, used.output_tokens, read, written)
    text = "".join(block.text for block in message.content if block.type == "text")
    return Answer(text, _ENDINGS.get(message.stop_reason, "complete"), usage, model=message.model)
