"""What the vendors' batch APIs have in common. Every call raises the faults of `answer`."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from cortiq.prompt.request import Request
from services.llm.providers.answer import Answer, HaltedError, TransientError

Json = dict[str, Any]
Outcome = Answer | HaltedError | TransientError
# How many of an account's latest batches are searched for one whose id was lost.
SEARCHED = 20


class BatchStatus(NamedTuple):
    """How far a batch has come. `done` counts requests."""

    ended: bool
    done: int = 0
    # What became of the requests that have no result, where the provider says so.
    rest: HaltedError | TransientError | None = None
    # It was turned away for its size, and a smaller one may be taken.
    too_large: bool = False
    # The addresses or ids of the files with its results.
    files: tuple[str, ...] = ()


class BatchApi(Protocol):
    """One vendor's batches. Each `custom_id` begins with its batch's `tag`."""

    most_requests: int
    most_bytes: int

    def item(self, custom_id: str, request: Request) -> Json: ...

    def send(self, tag: str, items: list[Json]) -> str:
        """The provider's id for the batch."""

    def find(self, tag: str, size: int, others: Collection[str]) -> str | None:
        """The id of a batch that may have been sent. Empty if it never arrived, and None while
        that cannot be told. `others` are ids that it cannot have."""

    def status(self, batch_id: str) -> BatchStatus: ...

    def results(self, status: BatchStatus) -> dict[str, Outcome]:
        """By `custom_id`, for a batch that has ended."""

    def cancel(self, batch_id: str) -> None: ...


def json_lines(content: bytes) -> Iterator[Json]:
    """A line that is not a result is left out, which leaves its request without one."""
    for line in content.splitlines():
        with suppress(ValueError):
            if isinstance(read := json.loads(line), dict) and "custom_id" in read:
                yield read


def unanswered(how: str) -> TransientError:
    """For a request that no model worked on, which neither vendor bills."""
    return TransientError(f"The request was not answered in its batch ({how}).", maybe_billed=False)
