"""What a model at an address has been seen to do. It outlives the job that saw it."""

import threading
from typing import Self

from cortiq.prompt.request import Request
from cortiq.prompt.tokens import most_tokens
from cortiq.records import Record
from cortiq.session.provider import Provider
from services.llm import prices
from services.llm.providers.answer import Answer, Usage
from services.store.charges import Charge
from services.store.home import Home

# A server that has passed a limit has shown no limit of its own, so it is given room to spare.
OVERRUN_MARGIN = 2
_UPDATING = threading.Lock()


class TrackRecord(Record):
    """Amounts are in tokens, and costs in USD."""

    answered: bool = False
    # The model that the server last said answered, and the only one that it last listed.
    answering_model: str = ""
    listed_model: str = ""
    # The most that it counted for a prompt beyond Cortiq's own bound.
    extra_input: int = 0
    # Its longest reply that passed the output limit.
    overrun_output: int = 0
    # The call that it billed furthest above the known price, and for how much.
    dearest: tuple[Usage, float] | None = None

    @property
    def served_by(self) -> str:
        """It changes when another model is loaded, as far as the server tells."""
        return f"{self.listed_model} {self.answering_model}".strip()

    def most(self, provider: Provider, request: Request) -> Charge:
        """The most that one try can take."""
        read = most_tokens(request) + OVERRUN_MARGIN * self.extra_input
        written = provider.max_output_tokens
        if self.overrun_output:
            written = OVERRUN_MARGIN * max(written, self.overrun_output)
        cost = prices.most_cost(provider, read, written)
        if cost is not None and self.dearest:
            usage, billed = self.dearest
            if listed := prices.cost(provider, usage):
                cost *= max(billed / listed, 1)
            else:
                cost = max(cost, billed * (read + written) / (usage.input + usage.output))
        return Charge(cost, read + written)

    def after(self, provider: Provider, request: Request | None, answer: Answer) -> Self:
        seen: dict[str, object] = {"answered": True}
        if answer.model:
            seen["answering_model"] = answer.model
        if usage := answer.usage:
            if request:
                seen["extra_input"] = max(self.extra_input, usage.input - most_tokens(request))
            if usage.output > provider.max_output_tokens:
                seen["overrun_output"] = max(self.overrun_output, usage.output)
            if answer.cost:
                worst = _markup(provider, *self.dearest) if self.dearest else 1.0
                if _markup(provider, usage, answer.cost) > worst * 1.001:
                    seen["dearest"] = (usage, answer.cost)
        return self.model_copy(update=seen)


def track_record(home: Home, provider: Provider) -> TrackRecord:
    return TrackRecord.model_validate(home.setting(_name(provider), {}))


def note_answer(
    home: Home, provider: Provider, request: Request | None, answer: Answer
) -> TrackRecord:
    """The request is not at hand when a batch is collected."""
    with _UPDATING:
        before = track_record(home, provider)
        return _store(home, provider, before, before.after(provider, request, answer))


def note_listed_model(home: Home, provider: Provider, listed: str) -> None:
    with _UPDATING:
        before = track_record(home, provider)
        _store(home, provider, before, before.model_copy(update={"listed_model": listed}))


def _store(home: Home, provider: Provider, before: TrackRecord, now: TrackRecord) -> TrackRecord:
    if now != before:
        home.set_setting(_name(provider), now.model_dump(mode="json"))
    return now


def _markup(provider: Provider, usage: Usage, billed: float) -> float:
    """Calls that were to be free are told apart by their cost for a token."""
    return billed / (prices.cost(provider, usage) or 1e-15 * (usage.input + usage.output))


def _name(provider: Provider) -> str:
    return f"track record {provider.base_url or provider.kind} {provider.model}"
