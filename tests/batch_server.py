"""The loopback model with Anthropic's Message Batches, and OpenAI's Files and Batches."""

import json
from dataclasses import dataclass, field
from email import message_from_bytes
from urllib.parse import urlsplit

from tests.model_server import Handler, ModelServer, Raw


@dataclass
class Batch:
    id: str
    # Each request's body, by its custom id.
    requests: dict
    metadata: dict | None = None
    cancelled: bool = False
    # None until it ends: by custom id a Raw answer, or the word for what became of the request.
    results: dict | None = None
    errors: list = field(default_factory=list)


class BatchServer(ModelServer):
    """A batch ends when it is polled, unless the server is `holding`. Results come in reverse.

    `fate(batch, index)` is "succeeded", "expired", "errored", "invalid" or "missing". A cancelled
    batch answers its first request alone. `answered` has the calls in batches, `calls` the others.
    """

    def __init__(self):
        self.batches, self.answered, self.files = [], [], {}
        self.holding, self.polls, self.queue_limit = False, 0, None
        self.fate = lambda batch, index: "succeeded"
        # In place of the answers to the next batches that are sent, and to the next polls. A
        # batch whose answer is dropped has arrived.
        self.send_script, self.poll_script = [], []
        self.can_list = True
        super().__init__(_Handler)

    @property
    def sizes(self):
        return [len(batch.requests) for batch in self.batches]

    def create(self, requests, metadata, show):
        scripted = self.send_script.pop(0) if self.send_script else None
        if scripted and scripted.status:
            return scripted
        self.batches.append(batch := Batch(f"batch_{len(self.batches)}", requests, metadata))
        if self.queue_limit and len(requests) > self.queue_limit:
            batch.results, batch.errors = {}, [{"code": "token_limit_exceeded", "message": "Full."}]
        return scripted or Raw(200, show(batch))

    def work_on(self, batch, path):
        if batch.results is not None or (self.holding and not batch.cancelled):
            return
        results = {}
        for index, (name, body) in enumerate(batch.requests.items()):
            fate = "canceled" if batch.cancelled and index else self.fate(batch, index)
            if fate == "succeeded":
                results[name] = self.respond(path, {}, body, self.answered)
            elif fate != "missing":
                results[name] = fate
        batch.results = dict(reversed(results.items()))

    def as_anthropic(self, batch):
        ended = batch.results is not None
        return {
            "id": batch.id,
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": {"processing": len(batch.requests), "succeeded": 0},
            "results_url": f"{self.url}/v1/messages/batches/{batch.id}/results" if ended else None,
        }

    def as_openai(self, batch):
        shown = {"id": batch.id, "status": "in_progress", "metadata": batch.metadata}
        if batch.errors:
            return shown | {"status": "failed", "errors": {"data": batch.errors}}
        if batch.results is None:
            return shown
        for kind, answered in (("output", True), ("error", False)):
            lines = [
                _openai_line(name, result)
                for name, result in batch.results.items()
                if isinstance(result, Raw) == answered and result != "canceled"
            ]
            if lines:
                shown[f"{kind}_file_id"] = f"{kind}_{batch.id}"
                self.files[f"{kind}_{batch.id}"] = _jsonl(lines)
        return shown | {"status": "cancelled" if batch.cancelled else "completed"}


class _Handler(Handler):
    def do_GET(self):
        server, (anthropic, parts) = self.server.model, self._route()
        show = server.as_anthropic if anthropic else server.as_openai
        if parts[0] == "files":
            return self.send(Raw(200, server.files[parts[1]]))
        if parts[0] != "batches":
            return super().do_GET()
        named = [batch for batch in server.batches if parts[1:2] in ([], [batch.id])]
        if not (named if parts[1:] else server.can_list):
            return self.send(Raw(404))
        if parts[2:]:
            return self.send(Raw(200, _jsonl(map(_anthropic_line, named[0].results.items()))))
        server.polls += 1
        if server.poll_script:
            return self.send(server.poll_script.pop(0))
        for batch in named:
            server.work_on(batch, "/v1/messages" if anthropic else "/v1/responses")
        return self.send(Raw(200, show(named[0]) if parts[1:] else {"data": [*map(show, named)]}))

    def do_POST(self):
        server, (anthropic, parts) = self.server.model, self._route()
        show = server.as_anthropic if anthropic else server.as_openai
        if parts[:1] not in (["files"], ["batches"]):
            return super().do_POST()
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        if parts[0] == "files":
            head = f"content-type: {self.headers['content-type']}\n\n".encode()
            (file,) = (
                part for part in message_from_bytes(head + content).walk() if part.get_filename()
            )
            server.files[file.get_filename()] = file.get_payload(decode=True)
            return self.send(Raw(200, {"id": file.get_filename()}))
        if parts[1:]:
            (batch,) = (each for each in server.batches if each.id == parts[1])
            batch.cancelled = True
            return self.send(Raw(200, show(batch)))
        sent = json.loads(content)
        if anthropic:
            requests = {item["custom_id"]: item["params"] for item in sent["requests"]}
        else:
            lines = map(json.loads, server.files[sent["input_file_id"]].splitlines())
            requests = {line["custom_id"]: line["body"] for line in lines}
        return self.send(server.create(requests, sent.get("metadata"), show))

    def _route(self):
        parts = urlsplit(self.path).path.split("/")[2:]
        return parts[0] == "messages", parts[parts[0] == "messages" :]


def _jsonl(lines):
    return "".join(f"{json.dumps(line)}\n" for line in lines).encode()


def _anthropic_line(item):
    name, result = item
    errors = {"errored": "api_error", "invalid": "invalid_request_error"}
    if isinstance(result, Raw):
        return {"custom_id": name, "result": {"type": "succeeded", "message": result.body}}
    if result in errors:
        error = {"type": "error", "error": {"type": errors[result], "message": "No."}}
        return {"custom_id": name, "result": {"type": "errored", "error": error}}
    return {"custom_id": name, "result": {"type": result}}


def _openai_line(name, result):
    if result == "expired":
        return {"custom_id": name, "response": None, "error": {"code": "batch_expired"}}
    if not isinstance(result, Raw):
        result = Raw(400 if result == "invalid" else 500, {"error": {"message": "No."}})
    return {"custom_id": name, "response": {"status_code": result.status, "body": result.body}}
