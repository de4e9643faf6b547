"""Batches that are with a provider. Any job or process may collect one, and only the first does."""

import logging
import time
from collections.abc import Callable
from contextlib import closing, suppress

from filelock import Timeout

from cortiq.errors import CortiqError
from cortiq.prompt.tokens import count_tokens
from cortiq.session.provider import Provider
from services.llm.billing import billed_reply, unbilled
from services.llm.prices import BATCH_SHARE
from services.llm.providers.answer import Answer, HaltedError, TransientError, Usage
from services.llm.providers.batch_api import BatchStatus, Outcome, unanswered
from services.llm.providers.client import Client
from services.llm.track_record import note_answer
from services.store import charges
from services.store.batches import (
    Batch,
    BatchItem,
    batch_ids,
    close_batch,
    open_batches,
    set_batch_id,
)
from services.store.charges import Charge
from services.store.home import Home
from services.store.jobs import recount_run
from services.store.replies import Reply, add_reply

# Held while a batch is stored but has no id yet, so that nobody takes it for lost.
SENDING_LOCK = "sending-batch"
# How long a cancel waits for the provider to end a batch, and how often it looks.
CANCEL_SECONDS, CANCEL_POLL_SECONDS = 5, 0.25
_NO_RESULT = "The provider gave no result for the request in its batch."


def custom_id(tag: str, index: int) -> str:
    return f"{tag}-{index}"


class OpenBatch:
    """A batch from its sending until its replies are stored and its charges settled."""

    def __init__(self, home: Home, batch: Batch, client: Client) -> None:
        self.batch, self._home, self._client = batch, home, client
        self.status = BatchStatus(ended=False)
        # Once it is collected: why a request got no reply, by its key.
        self.faults: dict[str, HaltedError | TransientError] = {}
        self._provider, self._cancelled = Provider.parse(batch.provider), False

    def poll(self, *, cancel: bool = False) -> bool:
        """Ask after it once, and collect it if it has ended. True once it is collected."""
        api = self._client.batches
        try:
            if (batch_id := self._batch_id()) is None:
                return False
            if batch_id:
                self.status = api.status(batch_id)
            else:
                self.status = BatchStatus(ended=True, rest=unanswered("it never arrived"))
            outcomes = api.results(self.status) if self.status.ended and batch_id else {}
        except HaltedError as halt:
            if halt.status not in (404, 405):
                raise
            # The provider does not have it, or cannot list it: it stays possibly billed.
            self.status, outcomes = BatchStatus(ended=True), {}
        if self.status.ended:
            self.collect(outcomes, self.status.rest or TransientError(_NO_RESULT))
        elif cancel and batch_id and not self._cancelled:
            # It is turned away if the batch has ended meanwhile.
            with suppress(HaltedError):
                api.cancel(batch_id)
            self._cancelled = True
        return self.status.ended

    def collect(self, outcomes: dict[str, Outcome], rest: HaltedError | TransientError) -> None:
        """All in one transaction. `rest` is what became of the requests with no outcome."""
        batch, replies, settled = self.batch, [], {}
        for index, item in enumerate(batch.items):
            outcome = outcomes.get(custom_id(batch.tag, index), rest)
            most = Charge(item.most_cost, item.most_tokens)
            if isinstance(outcome, Answer):
                reply, settled[item.charge_id] = self._reply(item, outcome, most)
                replies.append(reply)
            else:
                self.faults[item.key] = outcome
                settled[item.charge_id] = None if outcome.maybe_billed else unbilled(most)
        with self._home.write() as db:
            if not close_batch(db, batch.tag):
                return
            for reply in replies:
                add_reply(db, reply)
            for charge_id, billed in settled.items():
                if billed:
                    charges.settle(db, charge_id, billed)
            recount_run(db, batch.job_id)

    def _reply(self, item: BatchItem, said: Answer, most: Charge) -> tuple[Reply, Charge | None]:
        answer = self._client.checked(said)
        blank = Reply(
            request=item.cut_off_key if answer.ending == "cut_off" else item.key,
            job_id=self.batch.job_id,
            text="",
            reuse="unread",
            served_by=note_answer(self._home, self._provider, None, answer).served_by,
            price_share=BATCH_SHARE,
        )
        usage = answer.usage or Usage(output=count_tokens(answer.text))
        return billed_reply(self._provider, blank, answer, usage, most)

    def _batch_id(self) -> str | None:
        """As `BatchApi.find` gives it, where the answer to its sending was lost."""
        if self.batch.batch_id:
            return self.batch.batch_id
        with suppress(Timeout), self._home.lock(SENDING_LOCK).acquire(blocking=False):
            with self._home.read() as db:
                stored, others = open_batches(db, tag=self.batch.tag), batch_ids(db)
            if not stored:
                return ""
            found = stored[0].batch_id or self._client.batches.find(
                self.batch.tag, len(self.batch.items), others
            )
            if found:
                self.batch = self.batch._replace(batch_id=found)
                with self._home.write() as db:
                    set_batch_id(db, self.batch.tag, found)
            return found
        return None


def collect_ended(home: Home) -> int:
    """Collect the batches that ended while nobody waited for them. Returns their number."""
    with home.read() as db:
        batches = open_batches(db)
    return sum(_attend(home, batch, OpenBatch.poll) for batch in batches)


def cancel_batches(home: Home, job_id: str) -> None:
    """What they have answered is paid for, so it is collected, now or by `collect_ended`."""

    def cancel(batch: OpenBatch) -> bool:
        deadline = time.monotonic() + CANCEL_SECONDS
        while not (collected := batch.poll(cancel=True)) and time.monotonic() < deadline:
            time.sleep(CANCEL_POLL_SECONDS)
        return collected

    with home.read() as db:
        batches = open_batches(db, job_id=job_id)
    for batch in batches:
        _attend(home, batch, cancel)


def _attend(home: Home, batch: Batch, act: Callable[[OpenBatch], bool]) -> bool:
    """Without a key or a network the batch stays open, for the next try."""
    try:
        with closing(Client(Provider.parse(batch.provider))) as client:
            return act(OpenBatch(home, batch, client))
    except (CortiqError, TransientError) as error:
        logging.getLogger(__name__).info("Batch %s stays open: %s", batch.tag, error)
        return False
