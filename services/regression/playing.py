"""A scenario played on its recorded replies, and on a model's only where that was asked for."""

import difflib
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING

from cortiq.analysis.contamination import Contamination, unmaskable
from cortiq.engine.replay import Replay
from cortiq.engine.trader import Prompter
from cortiq.errors import CortiqError, RefusedError
from cortiq.market.clock import iso
from cortiq.prompt.decision import Decision
from cortiq.prompt.request import Request
from cortiq.prompt.view import View
from cortiq.session.scenario import Scenario
from services.regression.files import Recorded, Recording

if TYPE_CHECKING:
    from services.store.home import Home

# Gives the reply to a cycle, from its prompt, its view and its number from 0.
Answering = Callable[[Request, View, int], Recorded]


class PromptChangedError(CortiqError):
    """A cycle's prompt has no recorded reply. `diff` shows how it has changed."""

    def __init__(self, number: int, time: int, prompt: str) -> None:
        super().__init__(f"The prompt of cycle {number} ({iso(time)}) has no recorded reply.")
        self._number, self._prompt, self.diff = number, prompt, ""

    def compare(self, recorded: Sequence[str]) -> None:
        if self._number <= len(recorded):
            old, new = recorded[self._number - 1].splitlines(), self._prompt.splitlines()
            lines = difflib.unified_diff(old, new, "recorded", "now", n=1, lineterm="")
            self.diff = (
                "\n".join(lines) or "The text is the same, but a chart or the schema differs."
            )


class Live:
    """Asks models under one cap. What it buys is kept in the data folder, as for any run."""

    def __init__(self, max_cost: float | None = None) -> None:
        from services.llm.budget import Budget

        self.budget, self._job_id = Budget(max_cost), f"ci {secrets.token_hex(4)}"

    @cached_property
    def home(self) -> "Home":
        from services.store.home import Home

        return Home()

    def guard(self, scenarios: Sequence[Scenario]) -> None:
        """A test holds its own candles, and they may be those that are held out here."""
        from services.data.holdout import guard_holdout

        session = scenarios[0].session
        symbols = [*(each.session.symbol for each in scenarios), *session.references]
        guard_holdout(self.home, symbols, scenarios[0].end)

    def masked(self, scenario: Scenario) -> Scenario:
        """As a run of its session would be, which also refuses text that cannot be masked."""
        from services.llm import masking

        session = scenario.session
        needed = Contamination(session, scenario.start, masking.cutoffs(self.home)).needs_mask
        if needed and not scenario.mask_offset:
            scenario = masking.with_mask(self.home, scenario, masked=True)
            if refusals := [*unmaskable(scenario)]:
                raise RefusedError(*refusals)
        return scenario

    @contextmanager
    def answering(
        self, scenarios: Sequence[Scenario], recorded: Sequence[Recorded]
    ) -> Iterator[Answering]:
        from services.llm.consultation import ModelTrader
        from services.llm.gateway import ModelGateway

        def answer(request: Request, view: View, number: int) -> Recorded:
            reply = trader.consult(view).reply
            return Recorded(prompt=request.digest(), reply=reply.text, ending=reply.ending)

        provider = scenarios[0].session.provider
        with ModelGateway(self.home, provider, self._job_id, self.budget) as gateway:
            trader = ModelTrader(scenarios, gateway.ask)
            yield answer


class RecordedTrader:
    """Decides as the replies that `answer` finds for its prompts."""

    def __init__(self, scenarios: Sequence[Scenario], answer: Answering) -> None:
        self._prompter, self._answer, self._cycles = Prompter(scenarios), answer, count()

    def decide(self, view: View) -> Decision:
        said = self._answer(self._prompter.request(view), view, next(self._cycles))
        return self._prompter.decision(view, said.reply, said.ending)


def play(scenarios: Sequence[Scenario], max_cycles: int, recorded: Sequence[Recorded]) -> Replay:
    def answer(request: Request, view: View, number: int) -> Recorded:
        if number >= len(recorded) or recorded[number].prompt != request.digest():
            raise PromptChangedError(number + 1, view.time, request.text)
        return recorded[number]

    return Replay(scenarios, max_cycles).run(RecordedTrader(scenarios, answer))


def play_live(
    scenarios: Sequence[Scenario], max_cycles: int, recorded: Sequence[Recorded], live: Live
) -> tuple[Replay, list[Recording]]:
    """A prompt that has a recorded reply costs nothing. If any has none, the scenarios are
    masked first where they need to be; the replay holds them as they were played."""
    try:
        play(scenarios, max_cycles, recorded)
    except PromptChangedError:
        live.guard(scenarios)
        if not all(each.mask_offset for each in scenarios):
            scenarios = [*map(live.masked, scenarios)]
    known = {each.prompt: each for each in recorded}
    takes: list[Recording] = []

    def answer(request: Request, view: View, number: int) -> Recorded:
        said = known.get(request.digest()) or ask(request, view, number)
        takes.append(Recording(said, request.text))
        return said

    with live.answering(scenarios, recorded) as ask:
        return Replay(scenarios, max_cycles).run(RecordedTrader(scenarios, answer)), takes
