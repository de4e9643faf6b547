"""A model as a trader."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from cortiq.engine.trader import Prompter
from cortiq.prompt.decision import Decision
from cortiq.prompt.parser import with_correction
from cortiq.prompt.request import Request
from cortiq.prompt.view import View
from cortiq.session.scenario import Scenario
from services.llm.gateway import Usable
from services.store.replies import Reply

Ask = Callable[[Request, Usable], Reply]


class Consultation(NamedTuple):
    """What a model was asked in one cycle, and what it answered."""

    request: Request
    decision: Decision
    reply: Reply
    # The first reply, where it was unreadable and `reply` is the retry's.
    rejected: Reply | None = None


class ModelTrader:
    """Asks a model, with one retry for a reply that cannot be read. Symbols may ask at once."""

    def __init__(self, scenarios: Iterable[Scenario], ask: Ask) -> None:
        self._prompter, self._ask = Prompter(scenarios), ask
        # By symbol.
        self.latest: dict[str, Consultation] = {}

    def decide(self, view: View) -> Decision:
        self.latest[view.symbol] = self.consult(view)
        return self.latest[view.symbol].decision

    def consult(self, view: View) -> Consultation:
        def read(reply: Reply) -> Decision:
            return self._prompter.decision(view, reply.text, reply.ending)

        def readable(reply: Reply) -> bool:
            return not read(reply).error

        request = self._prompter.request(view)
        first = self._ask(request, readable)
        decision = read(first)
        if not decision.error:
            return Consultation(request, decision, first)
        second = self._ask(with_correction(request, first.text, decision.error), readable)
        return Consultation(request, read(second), second, first)
