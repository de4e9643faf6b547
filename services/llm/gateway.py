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
from services.llm.budget import Budget
from services.llm.providers import baseline
from services.llm.providers.answer import Answer, HaltedError, TransientError
from services.llm.providers.client import Client, StoppedError, usage_of
from services.llm.providers.loaded_model import only_model_at
from services.llm.reuse import StoredReplies, prompt_was_cut
from services.llm.track_record import note_answer, note_listed_model, track_record
from services.store import charges
from services.store.charges import Charge
from services.store.home import Home
from services.store.replies import Reply, add_reply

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
            if known := self._stored.find(request, self.job_id, fresh=self._fresh):
                return known
            with self._first_call_alone():
                before_buying()
                with self._turn:
                    client = self._client = self._client or Client(self.provider)
                buy = partial(self._buy, client, request, usable, cap_share)
                return client.with_retries(buy, self._stopped)

    def _buy(self, client: Client, request: Request, usable: Usable, cap_share: float) -> Reply:
        """One try. Its charge is stored first, so that a kill leaves it as possibly billed."""
        most = self._reserve(request, cap_share)
        nothing = Charge(None if most.cost is None else 0.0, 0)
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
            reply = self._reply(request, answer, time.monotonic() - began)
            if (billed := _billed(reply, answer, most)) is None:
                # Its text says nothing of hidden reasoning, and a verdict goes by this cost.
                reply = replace(reply, cost=most.cost)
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

    def _reply(self, request: Request, answer: Answer, seconds: float) -> Reply:
        usage = usage_of(request, answer)
        return Reply(
            request=self._stored.key(request, cut_off=answer.ending == "cut_off"),
            job_id=self.job_id,
            text=answer.text,
            ending=answer.ending,
            input_tokens=usage.input,
            cached_tokens=usage.cache_read,
            output_tokens=usage.output,
            cost=prices.cost(self.provider, usage) if answer.cost is None else answer.cost,
            latency=seconds,
            served_by=note_answer(self._home, self.provider, request, answer).served_by,
        )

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


def _billed(reply: Reply, answer: Answer, most: Charge) -> Charge | None:
    """None where the server did not say enough."""
    tokens = reply.input_tokens + reply.output_tokens
    if most.cost is None:
        # It is capped in tokens, whatever cost the server names.
        return Charge(None, tokens) if answer.usage else None
    return Charge(reply.cost, tokens) if answer.usage or answer.cost is not None else None


def _cut_prompt(request: Request, reply: Reply) -> HaltedError:
    sent = count_tokens(request.text)
    return HaltedError(
        "prompt_cut",
        f"The server read only {reply.input_tokens:,} of the prompt's {sent:,} tokens or so, and "
        "the model never saw the rest. Raise the server's context length (for Ollama, set "
        "OLLAMA_CONTEXT_LENGTH and restart it), or show fewer candles.",
    )
