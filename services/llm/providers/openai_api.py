"""OpenAI through Responses and Batches, and compatible servers through Chat Completions."""

import json
from collections.abc import Collection
from dataclasses import replace
from typing import Final

import openai
from openai.types.responses import Response

from cortiq.prompt.reply_schema import Ending
from cortiq.prompt.request import Request
from cortiq.session.provider import Provider
from services.llm.keys import base_url, uses_proxy
from services.llm.providers.answer import Answer, HaltedError, TransientError
from services.llm.providers.batch_api import (
    SEARCHED,
    BatchStatus,
    Json,
    Outcome,
    json_lines,
    unanswered,
)
from services.llm.providers.blocks import gpt_takes_breakpoints, text_blocks
from services.llm.providers.chat_api import Chat
from services.llm.providers.faults import error_fault, scrub, status_fault, translated
from services.llm.providers.openai_format import (
    given,
    messages,
    rejected_reply,
    strict_format,
    usage_in,
)
from services.llm.providers.pictures import picture_urls

_RESPONSES: Final = "/v1/responses"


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
        self.batches = OpenAIBatches(self._client, provider, key)

    def ask(self, request: Request) -> Answer:
        images = picture_urls(request)
        with translated(openai, self._key):
            try:
                return self._speak(request, images)
            except openai.APIStatusError as error:
                if answer := rejected_reply(error.body):
                    return answer
                raise

    def models(self) -> list[str]:
        with translated(openai, self._key):
            # Gemini lists its models as "models/NAME", and prices go by the name alone.
            return [each.id.removeprefix("models/") for each in self._client.models.list().data]

    def close(self) -> None:
        self._client.close()

    def _responses(self, request: Request, images: list[str]) -> Answer:
        response = self._client.responses.create(**_body(self._provider, request, images))
        return _answer_in(response, self._key)


class OpenAIBatches:
    """Files and Batches, as a `BatchApi`. The requests go to Responses."""

    # The limit is 200 MB, with the ends of the lines.
    most_requests, most_bytes = 50_000, 195_000_000

    def __init__(self, client: openai.OpenAI, provider: Provider, key: str | None) -> None:
        self._client, self._provider, self._key = client, provider, key

    def item(self, custom_id: str, request: Request) -> Json:
        body = _body(self._provider, request, picture_urls(request))
        return {"custom_id": custom_id, "method": "POST", "url": _RESPONSES, "body": body}

    def send(self, tag: str, items: list[Json]) -> str:
        lines = "".join(f"{json.dumps(item)}\n" for item in items).encode()
        try:
            with translated(openai, self._key):
                file_id = self._client.files.create(
                    file=(f"{tag}.jsonl", lines), purpose="batch"
                ).id
        except TransientError as fault:
            # A file alone sets no model to work.
            fault.maybe_billed = False
            raise
        with translated(openai, self._key):
            batch = self._client.batches.create(
                input_file_id=file_id,
                endpoint=_RESPONSES,
                completion_window="24h",
                metadata={"cortiq": tag},
            )
            return batch.id.strip()

    def find(self, tag: str, size: int, others: Collection[str]) -> str | None:
        with translated(openai, self._key):
            latest = self._client.batches.list(limit=SEARCHED).data
            return next((b.id for b in latest if (b.metadata or {}).get("cortiq") == tag), "")

    def status(self, batch_id: str) -> BatchStatus:
        with translated(openai, self._key):
            batch = self._client.batches.retrieve(batch_id)
            done = batch.request_counts.completed if batch.request_counts else 0
            files = tuple(filter(None, (batch.output_file_id, batch.error_file_id)))
            if batch.status in ("expired", "cancelled"):
                return BatchStatus(True, done, unanswered(batch.status), files=files)
            if batch.status != "failed":
                return BatchStatus(batch.status == "completed", done, files=files)
            errors = (batch.errors and batch.errors.data) or []
            said = scrub(" ".join(f"{e.code}: {e.message}" for e in errors[:3]), self._key)
        # Each account may queue only so many tokens.
        too_large = "token_limit_exceeded" in said
        return BatchStatus(True, done, unanswered(said or "failed"), too_large, files)

    def results(self, status: BatchStatus) -> dict[str, Outcome]:
        with translated(openai, self._key):
            files = [self._client.files.content(file_id).content for file_id in status.files]
        lines = (line for content in files for line in json_lines(content))
        return {str(line["custom_id"]): self._outcome(line) for line in lines}

    def cancel(self, batch_id: str) -> None:
        with translated(openai, self._key):
            self._client.batches.cancel(batch_id)

    def _outcome(self, line: Json) -> Outcome:
        try:
            with translated(openai, self._key):
                if not (response := line.get("response")):
                    return unanswered(scrub(str(line["error"]["code"]), self._key))
                code, body = response["status_code"], response["body"]
                if code == 200:
                    return _answer_in(Response.construct(**body), self._key)
                if answer := rejected_reply(body.get("error")):
                    # It was refused before a model worked on it.
                    return answer._replace(cost=0.0)
                fault = status_fault(code or 500, scrub(str(body), self._key))
        except (TransientError, HaltedError) as error:
            return error
        fault.maybe_billed = False
        return fault


def _body(provider: Provider, request: Request, images: list[str]) -> Json:
    # Left alone, such a model would charge for caching each cycle's candles, which no call reads.
    explicit = {"mode": "explicit"} if gpt_takes_breakpoints(provider.model) else None
    marked = request if explicit else replace(request, breakpoints=())
    system, user = text_blocks(marked, "input_text", {"prompt_cache_breakpoint": explicit})
    user += [{"type": "input_image", "image_url": url, "detail": "high"} for url in images]
    body = {
        "model": provider.model,
        "input": messages("developer", system, user, request),
        "max_output_tokens": provider.max_output_tokens,
        "store": False,
        "temperature": provider.temperature,
        "reasoning": provider.effort and {"effort": provider.effort},
        "text": request.schema
        and {"format": {"type": "json_schema", **strict_format(request.schema)}},
        "prompt_cache_options": explicit,
    }
    return given(body)


def _answer_in(response: Response, key: str | None) -> Answer:
    if response.error:
        raise error_fault(response.error.to_dict(), key)
    parts = [part for item in response.output if item.type == "message" for part in item.content]
    refusal = "".join(part.refusal for part in parts if part.type == "refusal")
    ending: Ending = "refused" if refusal else "complete"
    if response.status == "incomplete":
        filtered = getattr(response.incomplete_details, "reason", None) == "content_filter"
        ending = "refused" if filtered else "cut_off"
    usage, cost = usage_in(response.usage.to_dict(warnings=False) if response.usage else None)
    return Answer(refusal or response.output_text, ending, usage, cost, response.model)
