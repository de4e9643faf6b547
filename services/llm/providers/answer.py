"""What a provider gives back.

An API's `ask` makes one billable try. `Client` repeats it, and gives a try up once the provider's
`timeout_seconds` have passed in all, however the answer trickles in.
"""

from typing import NamedTuple

from cortiq.errors import CortiqError
from cortiq.prompt.reply_schema import Ending


class Usage(NamedTuple):
    """`input` includes the tokens read from and written to the cache; `output` the reasoning."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class Answer(NamedTuple):
    """A reply, and what the server said about it. What it did not say is None, never a guess."""

    text: str
    ending: Ending = "complete"
    # Without it, the call counts at the most that it can have cost.
    usage: Usage | None = None
    # What the server says it billed, in USD.
    cost: float | None = None
    # The model that the server says answered.
    model: str | None = None


class HaltedError(CortiqError):
    """No call can be made now. Work that meets this pauses, with `code` as its reason."""

    def __init__(self, code: str, message: str, *, maybe_billed: bool = False) -> None:
        super().__init__(message)
        self.code, self.maybe_billed = code, maybe_billed
        # The HTTP status with which a request was rejected.
        self.status: int | None = None


class TransientError(Exception):
    """A fault that may be gone on the next try.

    `maybe_billed` is False only where no model can have worked: no connection was made, or the
    server turned the request away. Any other try counts at the most that it can have cost.
    """

    def __init__(
        self, message: str, retry_after: float | None = None, *, maybe_billed: bool = True
    ) -> None:
        super().__init__(message)
        self.retry_after, self.maybe_billed = retry_after, maybe_billed
