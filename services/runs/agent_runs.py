"""Runs that an AI agent asks for, held within the ceiling that the user has set."""

import threading
from dataclasses import replace

from cortiq.errors import refusal
from services.library.documents import SESSIONS
from services.llm import agent_ceiling
from services.runs.agent_rules import changed_by_agent, check_no_run_spends, turn
from services.runs.jobs import Backtests
from services.runs.preflight import again
from services.runs.preflight import confirm as tokens
from services.runs.preflight.estimate import preflight
from services.runs.preflight.request import RunRequest
from services.runs.records import get_run
from services.runs.settings import load_scenarios, load_settings


class AgentRuns:
    """Starts and resumes runs for an agent, and counts what they spend. Caps are in USD."""

    def __init__(self, backtests: Backtests) -> None:
        self._backtests, self._home = backtests, backtests.home
        # So that two requests cannot both be promised what is left.
        self._spending = threading.Lock()

    def dollars_left(self) -> float:
        return agent_ceiling.allowance(self._home).left

    def request(self, asked: RunRequest, like_run: str | None = None) -> RunRequest:
        """Within the ceiling, and of a stored session: an agent may not name a file."""
        cap = agent_ceiling.cap_within(self._home, asked.max_cost)
        if not like_run:
            session = SESSIONS.get(self._home, str(asked.session)).content
            changed_by_agent(session, asked.overrides)
            return replace(asked, session=session, max_cost=cap)
        if asked != RunRequest("", "", "", max_cost=asked.max_cost):
            message = "like_run: the run's own session, period and values apply."
            raise refusal("invalid_field", message, "Give only max_cost with it.")
        request = again.request_like(self._home, like_run)
        if asked.max_cost is None and request.max_cost is not None:
            cap = min(cap, request.max_cost)
        return replace(request, max_cost=cap)

    def start(self, asked: RunRequest, confirm: str, like_run: str | None = None) -> str:
        """`confirm` is the token of the estimate. Returns the run's id."""
        with self._spending, turn(self._home):
            request = self.request(asked, like_run)
            planned, _ = preflight(self._home, replace(request, confirm=confirm))
            run_id = self._backtests.start(planned)
            agent_ceiling.count_run(self._home, run_id)
        return run_id

    def resume_token(self, run_id: str) -> str:
        settings = load_settings(self._home, run_id)
        return tokens.token(settings, load_scenarios(self._home, settings))

    def resume(
        self,
        run_id: str,
        confirm: str,
        more_cost: float | None = None,
        max_output_tokens: int | None = None,
    ) -> None:
        """The run may spend `more_cost` more; without it, all that the ceiling leaves."""
        with self._spending, turn(self._home):
            if confirm != self.resume_token(run_id):
                remedy = "Take it from the run's status."
                raise refusal("confirm_invalid", "confirm: that is not this run's token.", remedy)
            if (run := get_run(self._home, run_id)).forward:
                check_no_run_spends(self._home)
            spent = run.cost or 0
            cap = spent + agent_ceiling.cap_within(self._home, more_cost)
            # First, as the run may buy the moment it resumes.
            agent_ceiling.count_run(self._home, run_id, from_now=True)
            self._backtests.resume(run_id, cap, max_output_tokens=max_output_tokens)
