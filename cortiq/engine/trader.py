"""Whoever decides: a model, a journal of replies, fixed rules or a user's function."""

from collections.abc import Callable, Iterable
from typing import Protocol

from cortiq.prompt.builder import PromptBuilder
from cortiq.prompt.decision import Decision
from cortiq.prompt.parser import parse_reply
from cortiq.prompt.reply_schema import Ending
from cortiq.prompt.request import Request
from cortiq.prompt.view import View
from cortiq.session.scenario import Scenario


class Trader(Protocol):
    """It may raise to stop the replay, which can go on later from the same cycle."""

    def decide(self, view: View) -> Decision: ...


class Prompter:
    """Words each symbol's prompts and reads the replies, masked as its scenario says."""

    def __init__(self, scenarios: Iterable[Scenario]) -> None:
        self._scenarios = {scenario.session.symbol: scenario for scenario in scenarios}
        self._builders = {
            symbol: PromptBuilder(scenario.session, scenario.spec, scenario.mask_offset)
            for symbol, scenario in self._scenarios.items()
        }

    def request(self, view: View) -> Request:
        return self._builders[view.symbol].build(view)

    def decision(self, view: View, reply: str, ending: Ending = "complete") -> Decision:
        return decision_in(reply, ending, self._scenarios[view.symbol], view.bid)


class FunctionTrader:
    """Any function from a prompt to the text of a reply."""

    def __init__(self, scenarios: Iterable[Scenario], answer: Callable[[Request], str]) -> None:
        self._prompter, self._answer = Prompter(scenarios), answer

    def decide(self, view: View) -> Decision:
        return self._prompter.decision(view, self._answer(self._prompter.request(view)))


def decision_in(reply: str, ending: Ending, scenario: Scenario, last_close: int) -> Decision:
    ranges = scenario.session.range_names
    return parse_reply(reply, scenario.spec, scenario.mask_offset, ending, last_close, ranges)
