"""Which parts of a prompt to have cached: those that are read often enough to pay for writing."""

import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable
from dataclasses import replace

from cortiq.prompt.request import Request
from cortiq.session.provider import Provider

# As shares of the input price. Both vendors charge this much more for a write, and at least this
# much less for a read.
WRITE_PREMIUM, READ_SAVING = 0.25, 0.9
# In seconds since a prefix was last used.
OPENAI_LIFETIME, USUAL_LIFETIME = 30 * 60, 5 * 60


class CachePlanner:
    """Keeps those of a request's breakpoints at which the job's prompts have repeated enough.

    It goes by what it has seen, cached or not, as only that tells how often a model wakes within
    an hour or a day. Threads may share one.
    """

    def __init__(self, provider: Provider, clock: Callable[[], float] = time.monotonic) -> None:
        self._lifetime = OPENAI_LIFETIME if "gpt-" in provider.model else USUAL_LIFETIME
        self._clock, self._lock = clock, threading.Lock()
        # When each prefix was last sent, by its hash, oldest first.
        self._sent: OrderedDict[int, float] = OrderedDict()
        # By a breakpoint's place among those of its request.
        self._repeats, self._firsts = Counter[int](), Counter[int]()

    def plan(self, request: Request) -> Request:
        kept = []
        with self._lock:
            now = self._clock()
            while self._sent and next(iter(self._sent.values())) < now - self._lifetime:
                self._sent.popitem(last=False)
            for place, offset in enumerate(request.breakpoints):
                if offset in request.breakpoints[:place]:
                    continue
                prefix = hash((request.system, request.user[:offset]))
                cached = self._sent.pop(prefix, None) is not None
                self._sent[prefix] = now
                (self._repeats if cached else self._firsts)[place] += 1
                if self._pays(place):
                    kept.append(offset)
        return replace(request, breakpoints=tuple(kept))

    def _pays(self, place: int) -> bool:
        # One repeat is granted, so that a job caches from its first call.
        return (self._repeats[place] + 1) * READ_SAVING > self._firsts[place] * WRITE_PREMIUM


def for_a_batch(request: Request, size: int) -> Request:
    """A batch's requests share only their system text, and the next batch may come after the
    cache has expired."""
    return replace(request, breakpoints=(0,) if size > 1 else ())
