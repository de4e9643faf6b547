"""Which stored reply, if any, answers a request."""

import hashlib
from urllib.parse import urlsplit

from cortiq.prompt.request import Request
from cortiq.prompt.tokens import count_tokens
from cortiq.session.provider import Provider
from services.llm.track_record import track_record
from services.store.home import Home
from services.store.replies import Reply, replies_to

# It stands where a key has its output limit, which changes only replies that were cut off.
_ANY_LIMIT = 4096
# The limits that are in the keys of complete replies from before keys left them out.
_KEYED_LIMITS = "output limits in reply keys"
_OLLAMA_PORT = 11434


class StoredReplies:
    """The stored replies of one model with its settings. Each `repeat` has replies of its own."""

    def __init__(self, home: Home, provider: Provider, repeat: int = 0) -> None:
        self._home, self._provider, self._repeat = home, provider, repeat
        self._limits = {_ANY_LIMIT, provider.max_output_tokens, *home.setting(_KEYED_LIMITS, [])}

    def key(self, request: Request, *, cut_off: bool = False) -> str:
        """A hash of all that can change the reply."""
        limit = self._provider.max_output_tokens if cut_off else _ANY_LIMIT
        return self._hash(request.digest(), limit)

    def find(self, request: Request, job_id: str = "", *, fresh: bool = False) -> Reply | None:
        """The job's own reply or, unless `fresh`, the first good one that any job got."""
        digest = request.digest()
        keys = {limit: self._hash(digest, limit) for limit in self._limits}
        stored = replies_to(self._home, keys.values(), job_id, shared=not fresh)
        for reply in stored:
            same_limit = reply.request == keys[self._provider.max_output_tokens]
            if reply.job_id == job_id and (reply.ending != "cut_off" or same_limit):
                return reply
        others = [
            reply
            for reply in stored
            if reply.job_id != job_id
            and not prompt_was_cut(self._provider, request, reply.input_tokens)
        ]
        # None where it was not noted.
        loaded = (None, track_record(self._home, self._provider).served_by) if others else ()
        return next((reply for reply in others if reply.served_by in loaded), None)

    def _hash(self, digest: str, limit: int) -> str:
        p = self._provider
        settings = (p.kind, p.base_url, p.model, limit, p.temperature, p.effort, self._repeat)
        return hashlib.sha256(f"{settings!r}{digest}".encode()).hexdigest()


def prompt_was_cut(provider: Provider, request: Request, input_tokens: int) -> bool:
    """Whether the server read far fewer tokens than any tokenizer makes of the prompt's text.
    The vendors' own endpoints reject a prompt that is too long."""
    if not provider.base_url:
        return False
    if urlsplit(provider.base_url).port == _OLLAMA_PORT:
        # It keeps half of its context, which can be most of a prompt that is only just too long.
        return input_tokens < 0.8 * count_tokens(request.text)
    return input_tokens < len(request.text) / 5 and input_tokens < 0.6 * count_tokens(request.text)
