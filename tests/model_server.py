"""A model on loopback that speaks Chat Completions, Responses and Messages."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cortiq.prompt.request import Request
from services.llm.providers import baseline

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
PRICE = {"input": 3.0, "output": 15.0, "cache_read": 0.0}
OUTPUT_LIMIT = 4096
COST_PER_CALL = 0.0045


@dataclass
class Call:
    path: str
    headers: dict
    body: dict
    turns: list

    @property
    def system(self):
        return self.turns[0]

    @property
    def user(self):
        return self.turns[1]


@dataclass
class Raw:
    """An HTTP answer as it is; status 0 drops the connection."""

    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


@dataclass
class Ended:
    """A reply that is `cut_off` or `refused`."""

    text: str
    ending: str


def like_the_baseline(call):
    return baseline.answer(Request(call.system, call.user))


class ModelServer:
    """It answers with what is in `script` first, and then with `answer(call)`. An answer is the
    reply's text, an Ended or a Raw."""

    def __init__(self, handler=None):
        self.calls, self.script, self.answer = [], [], like_the_baseline
        # The models that it lists, if it has a list.
        self.listed = None
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), handler or Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def provider(self, kind="openai-compatible", **changes):
        base_url = self.url + ("" if kind == "anthropic" else "/v1")
        usual = {"model": "stand-in", "price": PRICE, "max_output_tokens": OUTPUT_LIMIT}
        return {"kind": kind, "base_url": base_url} | usual | changes

    def respond(self, path, headers, body, calls):
        """The call is added to `calls`."""
        contents = [turn["content"] for turn in body.get("messages") or body["input"]]
        contents = [body["system"], *contents] if "system" in body else contents
        calls.append(call := Call(path, headers, body, [*map(_text, contents)]))
        answer = self.script.pop(0) if self.script else self.answer(call)
        if isinstance(answer, Raw):
            return answer
        ended = answer if isinstance(answer, Ended) else Ended(answer, "complete")
        # The rest of a long prompt is cached and free, so that every call costs the same.
        cached = max(len(call.system + call.user) // 2 - INPUT_TOKENS, 0)
        return Raw(200, _SHAPES[path.rpartition("/")[2]](ended, cached))

    def close(self):
        self._http.shutdown()
        self._http.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        listed = self.server.model.listed
        self.send(Raw(200, {"data": [{"id": name} for name in listed]}) if listed else Raw(404))

    def do_POST(self):
        model = self.server.model
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.send(model.respond(self.path, headers, body, model.calls))

    def send(self, answer):
        if not answer.status:
            return
        content = (
            answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        )
        headers = {"content-type": "application/json", "content-length": len(content)}
        # The client may have been killed, or have given up.
        with suppress(OSError):
            self.send_response(answer.status)
            for name, value in (headers | answer.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


def _text(content):
    return content if isinstance(content, str) else "".join(b.get("text", "") for b in content)


def _chat(said, cached):
    key = "refusal" if said.ending == "refused" else "content"
    reason = "length" if said.ending == "cut_off" else "stop"
    return {
        "choices": [{"message": {"role": "assistant", key: said.text}, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": INPUT_TOKENS + cached,
            "completion_tokens": OUTPUT_TOKENS,
            "prompt_tokens_details": {"cached_tokens": cached},
        },
    }


def _responses(said, cached):
    part = {"type": "output_text", "text": said.text}
    if said.ending == "refused":
        part = {"type": "refusal", "refusal": said.text}
    return {
        "status": "incomplete" if said.ending == "cut_off" else "completed",
        "output": [{"type": "reasoning"}, {"type": "message", "content": [part]}],
        "usage": {
            "input_tokens": INPUT_TOKENS + cached,
            "output_tokens": OUTPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": cached},
        },
    }


def _messages(said, cached):
    return {
        "content": [{"type": "thinking", "thinking": "…"}, {"type": "text", "text": said.text}],
        "stop_reason": {"cut_off": "max_tokens", "refused": "refusal"}.get(said.ending, "end_turn"),
        "usage": {
            "input_tokens": INPUT_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
            "cache_read_input_tokens": cached,
        },
    }


_SHAPES = {"completions": _chat, "responses": _responses, "messages": _messages}
