"""The gateway's way to buy at half price: reserve, send a batch, store its id, wait and settle."""

import json
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, tee

from cortiq.prompt.request import Request
from cortiq.session.provider import Provider
from cortiq.wording import counted
from services.jobs.job import Job
from services.llm.budget import Budget
from services.llm.caching import for_a_batch
from services.llm.collecting import SENDING_LOCK, OpenBatch, custom_id
from services.llm.prices import BATCH_SHARE
from services.llm.providers.answer import HaltedError, TransientError
from services.llm.providers.batch_api import Json
from services.llm.providers.client import Client, StoppedError
from services.llm.reuse import StoredReplies
from services.llm.track_record import track_record
from services.store import charges
from services.store.batches import Batch, BatchItem, add_batch, open_batches, set_batch_id
from services.store.charges import Charge

# In seconds. Between the two, a poll waits for a share of the time that the batch has taken.
FIRST_POLL, LONGEST_POLL, POLL_SHARE = 0.05, 60, 0.2
# How often a waiting job looks whether it is to go on at full price.
LOOK_SECONDS = 1
MOST_FAILED_POLLS = 10
# Each may take a day.
BATCHES_PER_REQUEST = 3
_FULL_PRICE = "Try again later, or finish at full price."


def why_no_batches(provider: Provider) -> str | None:
    if provider.kind == "baseline":
        return "The baseline is free."
    if provider.kind == "openai-compatible":
        return "Batches need a model at Anthropic or OpenAI."
    return None


@dataclass(frozen=True)
class Waiting:
    """How a job waits for its batches. If it stops, they stay with the provider."""

    job: Job
    # Hears what is being waited for, in words.
    tell: Callable[[str], object]
    # Once this is false, a batch is cancelled, and only what it has answered is waited for.
    in_economy: Callable[[], bool]


class BatchBuyer:
    """Buys one model's replies for one job, a batch at a time, and leaves them in the store."""

    def __init__(
        self,
        provider: Provider,
        budget: Budget,
        stored: StoredReplies,
        client: Callable[[], Client],
        waiting: Waiting,
    ) -> None:
        self._provider, self._budget, self._stored = provider, budget, stored
        self._client, self._waiting = client, waiting
        self._job, self._home = waiting.job, waiting.job.home
        # Lower than the vendor's limit, once a batch has been turned away for its size.
        self._most_requests: int | None = None
        # By key: the batches that gave a request no reply, and why the last did not.
        self._failures = Counter[str]()
        self._faults: dict[str, HaltedError | TransientError] = {}

    def await_sent(self, requests: Iterable[Request] = ()) -> bool:
        """Wait for the job's open batches, and for any other that holds one of these requests.
        False if there is none."""
        with self._home.read() as db:
            sent = open_batches(db)
        keys = {*map(self._stored.key, requests)} if sent else set()
        awaited = [
            batch
            for batch in sent
            if batch.job_id == self._job.id or any(item.key in keys for item in batch.items)
        ]
        for batch in awaited:
            self._await(OpenBatch(self._home, batch, self._client()))
        return bool(awaited)

    def buy(self, requests: Iterable[Request]) -> None:
        """One batch of the first requests, as many as the cap and the limits allow. The caller
        asks again for those that then have no reply. It halts if the first cannot be had."""
        looked_for, requests = tee(requests)
        if self.await_sent(looked_for):
            return
        sized, taken = tee(islice(self._worth_sending(requests), self._most_requests))
        record = track_record(self._home, self._provider)
        full = (record.most(self._provider, request) for request in sized)
        mosts = self._budget.first_that_fit(
            Charge(cost and cost * BATCH_SHARE, tokens) for cost, tokens in full
        )
        send = partial(self._send, [*islice(taken, len(mosts))], mosts)
        if sent := self._client().with_retries(send, self._job.should_stop):
            self._await(sent)

    def given_up(self, request: Request) -> HaltedError | None:
        """Why the request goes into no further batch."""
        return self._given_up(self._stored.key(request))

    def _worth_sending(self, requests: Iterable[Request]) -> Iterator[Request]:
        seen: set[str] = set()
        for request in requests:
            key = self._stored.key(request)
            if (fault := self._given_up(key)) and not seen:
                raise fault
            if not fault and key not in seen:
                yield request
            seen.add(key)

    def _given_up(self, key: str) -> HaltedError | None:
        if isinstance(fault := self._faults.get(key), HaltedError):
            return fault
        if self._failures[key] < BATCHES_PER_REQUEST:
            return None
        failed = f"A request got no reply in {BATCHES_PER_REQUEST} batches."
        return HaltedError("batch_failed", f"{failed} {fault} {_FULL_PRICE}")

    def _send(self, wanted: list[Request], mosts: list[Charge]) -> OpenBatch | None:
        """One try. None if it was too large. Where it may have arrived, it counts as sent."""
        client, tag = self._client(), f"cortiq-{secrets.token_hex(8)}"
        items = self._items(tag, wanted)
        with self._home.lock(SENDING_LOCK):
            batch = self._reserve(tag, zip(wanted, mosts[: len(items)], strict=False))
            sent = OpenBatch(self._home, batch, client)
            try:
                batch_id = client.batches.send(tag, items)
            except (TransientError, HaltedError) as fault:
                if fault.maybe_billed:
                    return sent
                sent.collect({}, fault)
                self._recount()
                status = fault.status if isinstance(fault, HaltedError) else None
                if status == 413 and self._halved(batch):
                    return None
                if status in (404, 405):
                    message = f"The server takes no batches: finish at full price. {fault}"
                    raise HaltedError("no_batches", message) from None
                raise
            with self._home.write() as db:
                set_batch_id(db, tag, batch_id)
        sent.batch = batch._replace(batch_id=batch_id)
        return sent

    def _items(self, tag: str, requests: list[Request]) -> list[Json]:
        """As many as the vendor's limits allow."""
        api, items, size = self._client().batches, list[Json](), 0
        for index, request in enumerate(requests[: api.most_requests]):
            item = api.item(custom_id(tag, index), for_a_batch(request, len(requests)))
            if (size := size + len(json.dumps(item))) > api.most_bytes and items:
                break
            items.append(item)
        return items

    def _reserve(self, tag: str, tries: Iterable[tuple[Request, Charge]]) -> Batch:
        key, job_id = self._stored.key, self._job.id
        with self._home.write() as db:
            items = [
                BatchItem(
                    key(request),
                    key(request, cut_off=True),
                    charges.reserve(db, job_id, most),
                    *most,
                )
                for request, most in tries
            ]
            batch = Batch(tag, job_id, self._provider.model_dump(mode="json"), items, time.time())
            add_batch(db, batch)
        self._recount()
        return batch

    def _await(self, sent: OpenBatch) -> None:
        began, failed, economy = time.monotonic(), 0, self._waiting.in_economy()
        while True:
            try:
                if sent.poll(cancel=not economy):
                    break
                failed = 0
            except TransientError as fault:
                if (failed := failed + 1) >= MOST_FAILED_POLLS:
                    kept = "Its batch is kept, and collected later."
                    message = f"The provider keeps failing. {fault} {kept}"
                    raise HaltedError("outage", message) from None
            self._waiting.tell(_awaited(sent, economy))
            wait = max(POLL_SHARE * (time.monotonic() - began), FIRST_POLL * 2**failed)
            if self._sleep(min(wait, LONGEST_POLL), economy) != economy:
                began, economy = time.monotonic(), not economy
        self._recount()
        if economy and not (sent.status.too_large and self._halved(sent.batch)):
            self._faults |= sent.faults
            self._failures.update(sent.faults.keys())

    def _sleep(self, seconds: float, economy: bool) -> bool:
        """It ends early if the job's choice of economy changes, and gives that choice."""
        until = time.time() + seconds
        while (chosen := self._waiting.in_economy()) == economy and time.time() < until:
            if not self._job.sleep_until(min(until, time.time() + LOOK_SECONDS)):
                raise StoppedError
        return chosen

    def _halved(self, batch: Batch) -> bool:
        """False if no batch can be smaller."""
        self._most_requests = max(len(batch.items) // 2, 1)
        return len(batch.items) > 1

    def _recount(self) -> None:
        with self._home.read() as db:
            self._budget.recount(charges.spent_by(db, [self._job.id]))


def _awaited(sent: OpenBatch, economy: bool) -> str:
    if not economy:
        return "Cancelling the batch, to go on at full price."
    done = f", {sent.status.done:,} answered" if sent.status.done else ""
    return f"Waiting for a batch of {counted(len(sent.batch.items), 'request')}{done}."
