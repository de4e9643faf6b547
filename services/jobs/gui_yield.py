"""Python runs one thread at a time. A busy run lets go of its lock and takes it again so quickly
that the window, waking too late each time, can go without it for a fifth of a second."""

import time
from collections.abc import Callable
from threading import Event

TURN_SECONDS = 0.01
# A window that is busy for longer may itself be waiting for the run.
LONGEST_SECONDS = 0.15

Post = Callable[[Callable[[], object]], None]


class GuiYield:
    """After each turn, work waits until the window has caught up with its events."""

    def __init__(self) -> None:
        self.belongs_to(None)

    def belongs_to(self, post: Post | None) -> None:
        """`post` queues a call on the window's thread."""
        self._post, self._caught_up, self._turn_ends = post, Event(), 0.0
        self._caught_up.set()

    def give_way(self) -> None:
        # The window may close meanwhile.
        post, caught_up = self._post, self._caught_up
        if post and time.monotonic() >= self._turn_ends and caught_up.is_set():
            caught_up.clear()
            post(caught_up.set)
            caught_up.wait(LONGEST_SECONDS)
            self._turn_ends = time.monotonic() + TURN_SECONDS


WINDOW = GuiYield()
