"""Sending a run's calls out together: those of one minute's symbols, and those of days ahead."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from cortiq.prompt.decision import Decision
from cortiq.prompt.request import Request
from cortiq.prompt.view import View
from services.llm.gateway import ModelGateway, Usable
from services.store.replies import Reply


class CallsTogether:
    """A gateway through which at most `concurrency` calls are in flight, whoever makes them."""

    def __init__(self, gateway: ModelGateway, concurrency: int) -> None:
        self.gateway, self.concurrency = gateway, concurrency
        self._slots = threading.Semaphore(concurrency)
        self._pool = ThreadPoolExecutor(concurrency, "symbol")
        self._in_turn = concurrency == 1 or gateway.provider.kind == "baseline"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Waits for the calls in flight, as their replies are paid for."""
        self._pool.shutdown(cancel_futures=True)

    def ask(self, request: Request, usable: Usable, **options: Any) -> Reply:
        with self._slots:
            return self.gateway.ask(request, usable, **options)

    def map(self, decide: Callable[[View], Decision], views: list[View]) -> Iterable[Decision]:
        """Once a call has failed, the minute cannot be booked, so no further one is begun."""
        if self._in_turn or len(views) == 1:
            return map(decide, views)
        faults: list[Exception] = []

        def unless_failed(view: View) -> Decision:
            if faults:
                raise faults[0]
            try:
                return decide(view)
            except Exception as fault:
                faults.append(fault)
                raise

        return self._pool.map(unless_failed, views)
