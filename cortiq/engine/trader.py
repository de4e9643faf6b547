"""Whoever decides: a model, a journal of replies, fixed rules or a user's function."""

from collections.abc import Callable, Iterable
from typing import Protocol

from cortiq.prompt.builder import PromptBuilder
from cortiq.prompt.decision import Decision
from cortiq.prompt.parser import parse_reply, with_correction
from cortiq.prompt.reply_schema import Ending
from cortiq.prompt.request import Request
from cortiq.prompt.view import View
from cortiq.session.scenario import Scenario

# Replies in a row, retries included, after which a trader is asked no more.
MAX_UNREADABLE = 5


class Trader(Protocol):
    """It may raise to stop the replay, which can go on later from the same cycle."""

    def decide(self, view: View) -> Decision: ...


class Prompter:
    """Words each symbol's prompts and reads the replies, masked as its scenario says."""

    def __init__(self, scenarios: Iterable[Scenario]) -> None:
        self._scenarios = {scenario.session.symbol: scenario for scenario in scenarios}
        self._builders = {
            symbol: PromptBuilder(each.session, each.spec, each.mask_offset, each.references)
            for symbol, each in self._scenarios.items()
        }

    def request(self, view: View) -> Request:
        return self._builders[view.symbol].build(view)

    def decision(self, view: View, reply: str, ending: Ending = "complete") -> Decision:
        return decision_in(reply, ending, self._scenarios[view.symbol], view.bid)


class FunctionTrader:
    """Any function from a prompt to the text of a reply, with one retry for an unreadable one."""

    def __init__(self, scenarios: Iterable[Scenario], answer: Callable[[Request], str]) -> None:
        self._prompter, self._answer = Prompter(scenarios), answer
        self.unreadable_in_a_row = 0

    def decide(self, view: View) -> Decision:
        request = self._prompter.request(view)
        reply = self._answer(request)
        decision = self._read(view, reply)
        if not decision.error:
            return decision
        return self._read(view, self._answer(with_correction(request, reply, decision.error)))

    def _read(self, view: View, reply: str) -> Decision:
        decision = self._prompter.decision(view, reply)
        self.unreadable_in_a_row = self.unreadable_in_a_row + 1 if decision.error else 0
        return decision


def decision_in(reply: str, ending: Ending, scenario: Scenario, last_close: int) -> Decision:
    ranges = scenario.session.range_names
    return parse_reply(reply, scenario.spec, scenario.mask_offset, ending, last_close, ranges)
