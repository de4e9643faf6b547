"""One cycle's consultation of a model."""

from collections.abc import Callable
from typing import NamedTuple

from cortiq.prompt.decision import Decision
from cortiq.prompt.parser import parse_reply, with_correction
from cortiq.prompt.request import Request
from cortiq.session.scenario import Scenario
from services.llm.gateway import Usable
from services.store.replies import Reply

Ask = Callable[[Request, Usable], Reply]


class Consultation(NamedTuple):
    decision: Decision
    reply: Reply
    # The first reply, where it was unreadable and `reply` is the retry's.
    rejected: Reply | None = None


def decision_in(reply: Reply, scenario: Scenario, last_close: int) -> Decision:
    return parse_reply(reply.text, scenario.spec, scenario.mask_offset, reply.ending, last_close)


def consult(ask: Ask, request: Request, scenario: Scenario, last_close: int) -> Consultation:
    """A cycle's decision, with one retry for a reply that cannot be read."""

    def readable(reply: Reply) -> bool:
        return not decision_in(reply, scenario, last_close).error

    first = ask(request, readable)
    decision = decision_in(first, scenario, last_close)
    if not decision.error:
        return Consultation(decision, first)
    second = ask(with_correction(request, first.text, decision.error), readable)
    return Consultation(decision_in(second, scenario, last_close), second, first)
