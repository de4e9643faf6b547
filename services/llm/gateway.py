"""The one way to a model: reuse a reply if there is one; else reserve, buy, store and settle."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Self

from cortiq.prompt.request import Request
from cortiq.prompt.tokens import count_tokens
from cortiq.session.provider import Provider
from services.llm import prices
from services.llm.batches import BatchBuyer, Waiting
from services.llm.billing import billed_reply, unbilled
from services.llm.budget import Budget
from services.llm.caching import CachePlanner
from services.llm.providers import baseline
from services.llm.providers.answer import Answer, HaltedError, TransientError
from services.llm.providers.client import Client, StoppedError, usage_of
from services.llm.providers.loaded_model import only_model_at
from services.llm.reuse import StoredReplies, prompt_was_cut
from services.llm.track_record import note_answer, note_listed_model, track_record
from services.store import charges
from services.store.charges import Charge
from services.store.home import Home
from services.store.replies import Reply, add_reply, mark_read

Usable = Callable[[Reply], bool]


class ModelGateway:
    """Asks one model for one job, within the job's budget. Threads may share one.

    `ask` raises HaltedError where the work has to pause, and StoppedError once `stopped` says so.
    """

    def __init__(
        self,
        home: Home,
        provider: Provider,
        job_id: str,
        budget: Budget,
        *,
        fresh: bool = False,
        repeat: int = 0,
        stopped: Callable[[], bool] = lambda: False,
    ) -> None:
        self.provider, self.budget = prices.with_user_price(home, provider), budget
        budget.admit(self.provider)
        self._home, self.job_id, self._fresh, self._stopped = home, job_id, fresh, stopped
        self._stored = StoredReplies(home, provider, repeat)
        self._client: Client | None = None
        self._cache = CachePlanner(provider)
        self._listed = False
        self._asking: set[str] = set()
        self._turn = threading.Condition()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._client:
            self._client.close()

    def ask(
        self,
        request: Request,
        usable: Usable = lambda reply: reply.ending == "complete" and bool(reply.text.strip()),
        *,
        cap_share: float = 1.0,
        before_buying: Callable[[], None] = lambda: None,
    ) -> Reply:
        """A reply that is not `usable` is kept too, but never given to another job."""
        key = self._stored.key(request)
        if self.provider.kind == "baseline":
            return Reply(key, self.job_id, baseline.answer(request))
        self._see_what_is_loaded()
        with self._alone_with(key):
            if known := self.stored(request, usable):
                return known
            with self._first_call_alone():
                before_buying()
                client = self._connected()
                buy = partial(self._buy, client, self._cache.plan(request), usable, cap_share)
                return client.with_retries(buy, self._stopped)

    def stored(self, request: Request, usable: Usable) -> Reply | None:
        """The reply that `ask` would give without buying one."""
        while True:
            reply = self._stored.find(request, self.job_id, fresh=self._fresh)
            if not reply or reply.reuse != "unread":
                return reply
            readable = usable(reply)
            with self._home.write() as db:
                reply = mark_read(db, reply, usable=readable)
            if readable or reply.job_id == self.job_id:
                return reply

    def batches(self, waiting: Waiting) -> BatchBuyer:
        """What it buys, `ask` then finds stored. The job makes no other call meanwhile."""
        return BatchBuyer(self.provider, self.budget, self._stored, self._connected, waiting)

    def _buy(self, client: Client, request: Request, usable: Usable, cap_share: float) -> Reply:
        """One try. Its charge is stored first, so that a kill leaves it as possibly billed."""
        most = self._reserve(request, cap_share)
        nothing = unbilled(most)
        billed: Charge | None = nothing
        try:
            if self._stopped():
                raise StoppedError
            with self._home.write() as db:
                charge_id = charges.reserve(db, self.job_id, most)
            billed, began = None, time.monotonic()
            try:
                answer = client.send(request)
            except (TransientError, HaltedError) as fault:
                if not fault.maybe_billed:
                    billed = nothing
                    with self._home.write() as db:
                        charges.settle(db, charge_id, nothing)
                raise
            reply, billed = self._reply(request, answer, time.monotonic() - began, most)
            cut = answer.usage and prompt_was_cut(self.provider, request, reply.input_tokens)
            if not cut:
                reply = replace(reply, reuse="anyone" if usable(reply) else "job")
            with self._home.write() as db:
                reply = add_reply(db, reply)
                if billed:
                    charges.settle(db, charge_id, billed)
        finally:
            self.budget.release(most, billed)
        if cut:
            raise _cut_prompt(request, reply)
        return reply

    def _reserve(self, request: Request, cap_share: float) -> Charge:
        while True:
            record = track_record(self._home, self.provider)
            most = record.most(self.provider, request)
            self.budget.reserve(most, cap_share)
            # While this waited for room, another try may have shown that the server overruns.
            if track_record(self._home, self.provider) == record:
                return most
            self.budget.release(most, Charge(0.0, 0))

    def _reply(
        self, request: Request, answer: Answer, seconds: float, most: Charge
    ) -> tuple[Reply, Charge | None]:
        blank = Reply(
            request=self._stored.key(request, cut_off=answer.ending == "cut_off"),
            job_id=self.job_id,
            text="",
            latency=seconds,
            served_by=note_answer(self._home, self.provider, request, answer).served_by,
        )
        return billed_reply(self.provider, blank, answer, usage_of(request, answer), most)

    def _connected(self) -> Client:
        with self._turn:
            self._client = self._client or Client(self.provider)
            return self._client

    def _see_what_is_loaded(self) -> None:
        with self._turn:
            if not self._listed and (listed := only_model_at(self.provider)) is not None:
                note_listed_model(self._home, self.provider, listed)
            self._listed = True

    @contextmanager
    def _first_call_alone(self) -> Iterator[None]:
        """A server that ignores its limits shows it on one call, not on several at once."""
        if not track_record(self._home, self.provider).answered:
            with self._alone_with("the first call"):
                if not track_record(self._home, self.provider).answered:
                    yield
                    return
        yield

    @contextmanager
    def _alone_with(self, key: str) -> Iterator[None]:
        """A thread that wants a reply which another is buying waits for it."""
        with self._turn:
            self._turn.wait_for(lambda: key not in self._asking)
            self._asking.add(key)
        try:
            yield
        finally:
            with self._turn:
                self._asking.remove(key)
                self._turn.notify_all()


def _cut_prompt(request: Request, reply: Reply) -> HaltedError:
    sent = count_tokens(request.text)
    return HaltedError(
        "prompt_cut",
        f"The server read only {reply.input_tokens:,} of the prompt's {sent:,} tokens or so, and "
        "the model never saw the rest. Raise the server's context length (for Ollama, set "
        "OLLAMA_CONTEXT_LENGTH and restart it), or show fewer candles.",
    )
