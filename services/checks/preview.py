"""A few cycles on the latest candles, to see a session at work before a run. None is stored."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from cortiq.analysis.results import cycle_row
from cortiq.analysis.rows import CycleRow
from cortiq.engine.replay import Replay
from cortiq.engine.trader import Prompter
from cortiq.errors import RefusedError, refusal
from cortiq.prompt.request import Request
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from services.jobs.job import Job, JobKind
from services.llm.budget import Budget
from services.llm.consultation import ModelTrader
from services.llm.gateway import ModelGateway
from services.llm.providers.client import StoppedError
from services.llm.quotes import Quote, quote_for
from services.runs.checks_gate import gate
from services.runs.preflight.latest_window import latest_window
from services.runs.preflight.plan import plan
from services.runs.preflight.request import RunRequest
from services.store.home import Home

DEFAULT_CYCLES, MAX_CYCLES = 3, 20
PREVIEW = JobKind("preview", "A preview is being played")


class Step(NamedTuple):
    """One cycle of a preview: what was booked, the prompt and the model's reply."""

    cycle: CycleRow
    request: Request
    reply: str


class Preview:
    """A few real cycles on a session's latest candles. `max_cost` is in USD."""

    def __init__(
        self,
        home: Home,
        session: Session,
        cycles: int = DEFAULT_CYCLES,
        max_cost: float | None = None,
    ) -> None:
        """It spends nothing yet, and refuses whatever a run would refuse."""
        if refusals := gate(home, session).refusals:
            raise RefusedError(*refusals)
        if not 1 <= cycles <= MAX_CYCLES:
            message = f"cycles: {cycles} is out of range."
            raise refusal("invalid_field", message, f"Give a number from 1 to {MAX_CYCLES}.")
        self._home, self.cycles, self.budget = home, cycles, Budget(max_cost)
        self.job = Job(home, PREVIEW, session.name)
        request = RunRequest(session, *latest_window(home, session, cycles), max_cycles=cycles)
        self.scenarios = plan(home, request).ready()[1]
        # The first symbol's.
        self.scenario: Scenario = self.scenarios[0]
        self.budget.admit(self.scenario.session.provider)

    def quote(self) -> Quote:
        """Later prompts depend on the replies, so each is taken to cost what the first does."""
        replay = Replay(self.scenarios)
        if not replay.advance():
            return Quote()
        requests = [Prompter(self.scenarios).request(replay.views()[0])] * self.cycles
        return quote_for(self._home, self.scenario.session.provider, requests)

    def steps(self) -> Iterator[Step]:
        """Do the job. It gives fewer steps if it is stopped."""
        job, stopped = self.job, self.job.should_stop
        replay, provider = Replay(self.scenarios, self.cycles), self.scenario.session.provider
        gateway = ModelGateway(self._home, provider, job.id, self.budget, stopped=stopped)
        with job, gateway, suppress(StoppedError):
            trader = ModelTrader(self.scenarios, gateway.ask)
            for number in range(1, self.cycles + 1):
                replay.run(trader, until=partial(_reached, replay, number, stopped))
                if len(replay.cycles) < number:
                    return
                cycle = replay.cycles[number - 1]
                asked, spec = (
                    trader.latest[cycle.symbol],
                    replay.symbols[cycle.symbol].scenario.spec,
                )
                yield Step(cycle_row(number, cycle, spec), asked.request, asked.reply.text)


def _reached(replay: Replay, cycles: int, stopped: Callable[[], bool]) -> bool:
    return len(replay.cycles) >= cycles or stopped()
