"""A loopback model that bills as Anthropic documents it for Claude Sonnet, on a simulated clock."""

import json
import random
import threading
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from cortiq.prompt.tokens import count_tokens
from tests.batch_server import Batch, BatchServer
from tests.model_server import Call, Raw

# USD for a million tokens of claude-sonnet-5-6.
INPUT, OUTPUT, CACHE_READ, CACHE_WRITE = 2.0, 10.0, 0.1, 2.5
BATCH_SHARE = 0.5
OUTPUT_TOKENS = 500
SHORTEST_CACHED, MOST_BREAKPOINTS, LIFETIME = 1024, 4, 300
# In seconds. A call takes ten, and four are in flight.
BETWEEN_CALLS, BETWEEN_BATCHES = 2.5, 1800
# Anthropic promises no cache hits in a batch, and names this range as typical.
FEWEST_HITS, MOST_HITS = 0.3, 0.98

_tokens = lru_cache(maxsize=256)(count_tokens)


class Block(NamedTuple):
    """A piece of a prompt, and whether a breakpoint follows it."""

    text: str
    marked: bool = False


class Ledger:
    """One account's cache, and its bill in USD.

    It heeds only a request's first `breakpoints`. In a batch, it finds what is cached only with
    the chance `batch_hits`.
    """

    def __init__(self, breakpoints: int = MOST_BREAKPOINTS, batch_hits: float = 1.0) -> None:
        self.calls, self.input_tokens, self.total = 0, 0, 0.0
        self._breakpoints, self._batch_hits = breakpoints, batch_hits
        self._expiries: dict[int, float] = {}
        self._dice = random.Random(0)

    def bill(self, blocks: list[Block], now: float, *, in_batch: bool = False) -> dict[str, int]:
        """Gives the usage, as Messages reports it."""
        ends = [*accumulate(_tokens(block.text) for block in blocks)]
        prefixes = [*map(hash, accumulate((block.text,) for block in blocks))]
        marks = [n for n, block in enumerate(blocks) if block.marked][: self._breakpoints]
        marks = [n for n in marks if ends[n] >= SHORTEST_CACHED]
        # From a breakpoint, the cache is searched back through the ends of earlier blocks.
        searched = range(marks[-1] + 1 if marks else 0)
        hits = [n for n in searched if self._expiries.get(prefixes[n], -1) > now]
        if in_batch and self._dice.random() >= self._batch_hits:
            hits = []
        self._expiries |= {prefixes[n]: now + LIFETIME for n in marks + hits[-1:]}
        read = ends[hits[-1]] if hits else 0
        written = ends[marks[-1]] - read if marks else 0
        plain = ends[-1] - read - written
        cost = plain * INPUT + read * CACHE_READ + written * CACHE_WRITE + OUTPUT_TOKENS * OUTPUT
        self.total += cost / 10**6 * (BATCH_SHARE if in_batch else 1)
        self.calls, self.input_tokens = self.calls + 1, self.input_tokens + ends[-1]
        return {
            "input_tokens": plain,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "output_tokens": OUTPUT_TOKENS,
        }


class TariffServer(BatchServer):
    """It bills every call to each ledger, and reports the usage of the first."""

    def __init__(self, say: Callable[[str], str], *ledgers: Ledger) -> None:
        super().__init__()
        self._say, self._ledgers, self.answer = say, ledgers, self._bill
        self._now, self._in_batch, self._one_at_a_time = 0.0, False, threading.RLock()

    def work_on(self, batch: Batch, path: str) -> None:
        with self._one_at_a_time:
            self._now += BETWEEN_BATCHES if batch.results is None else 0
            self._in_batch = True
            super().work_on(batch, path)
            self._in_batch = False

    def _bill(self, call: Call) -> Raw:
        with self._one_at_a_time:
            self._now += 0 if self._in_batch else BETWEEN_CALLS
            blocks = _blocks(call.body)
            usages = [
                each.bill(blocks, self._now, in_batch=self._in_batch) for each in self._ledgers
            ]
        content = [{"type": "text", "text": self._say(f"{call.system}\n\n{call.user}")}]
        return Raw(200, {"content": content, "stop_reason": "end_turn", "usage": usages[0]})


def _blocks(body: dict[str, Any]) -> list[Block]:
    """The reply's schema is billed as input too, ahead of the system text."""
    blocks = [Block(json.dumps(body["output_config"]["format"]["schema"], separators=(",", ":")))]
    for content in (body["system"], *(turn["content"] for turn in body["messages"])):
        parts = [{"text": content}] if isinstance(content, str) else content
        blocks += [Block(part["text"], "cache_control" in part) for part in parts]
    return blocks
