"""What each tool does. The docstrings are what an agent reads."""

import threading
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from cortiq.errors import refusal
from cortiq.session.money import DEFAULT_CAPITAL
from cortiq.session.parameters import Value
from services.library.documents import SESSIONS, version_facts
from services.llm import agent_ceiling
from services.runs.checks_gate import gate
from services.runs.jobs import Backtests
from services.runs.preflight import again
from services.runs.preflight import confirm as tokens
from services.runs.preflight.estimate import preflight
from services.runs.preflight.request import DEFAULT_MAX_CYCLES, RUN_WARNINGS, RunRequest
from services.runs.records import get_run, list_runs
from services.runs.report import StoredRun, report_cycle
from services.runs.settings import load_scenario, load_settings
from services.runs.verdict.assessment import read_assessment
from services.store.jobs import RESUMABLE
from services.store.journal import read_entries, read_prompt
from ui.mcp.answers import PAGE_ROWS, Answer, page, shortened
from ui.presenters.trade_list import trade_facts

Time = Annotated[str, Field(description="ISO 8601; the user's local time unless it has an offset.")]
Cap = Annotated[float | None, Field(description="USD. Default: all that the ceiling leaves.")]
LikeRun = Annotated[
    str | None,
    Field(
        description="A run to repeat with its version, model and values. Give only max_cost too."
    ),
]
Offset = Annotated[int, Field(ge=0, le=10**9)]
Limit = Annotated[int | None, Field(ge=1, le=200, description="Default: a small page.")]
Full = Annotated[bool, Field(description="Give long lists whole. It can be very large.")]


class Tools:
    """The MCP tools: each public method is one."""

    def __init__(self, backtests: Backtests) -> None:
        self._backtests, self._home = backtests, backtests.home
        self._spending = threading.Lock()

    def list_sessions(self, offset: Offset = 0, limit: Limit = None) -> Answer:
        """List the stored trading sessions."""
        sessions = SESSIONS.all(self._home)
        return page("sessions", map(version_facts, sessions[offset:]), offset, limit, len(sessions))

    def read_session(self, name: str) -> Answer:
        """Read a session, and whether its checks let it run."""
        stored = SESSIONS.get(self._home, name)
        return {
            "version": stored.number,
            "session": stored.content.model_dump(mode="json", exclude_none=True),
            "gate": shortened(gate(self._home, stored.content).record()),
        }

    def estimate(
        self,
        session: str = "",
        start: Time = "",
        end: Time = "",
        parameters: dict[str, Value] | None = None,
        capital: float = DEFAULT_CAPITAL,
        max_cycles: int = DEFAULT_MAX_CYCLES,
        max_cost: Cap = None,
        like_run: LikeRun = None,
        full: Full = False,
    ) -> Answer:
        """Say what a run would take and cost, and all that stands in its way. It spends nothing.
        Give session, start and end, or like_run. A bare end date includes that day. Without
        refusals, `confirm` is the token for run."""
        asked = RunRequest(session, start, end, capital, parameters or {}, max_cycles, max_cost)
        planned, estimate = preflight(self._home, self._request(asked, like_run))
        if like_run and planned.settings:
            estimate.warnings[:0] = again.differences(self._home, like_run, planned.settings)
        found = estimate.model_dump(mode="json")
        return (found if full else shortened(found)) | {
            "ceiling_left": agent_ceiling.allowance(self._home).left,
            "tell_the_user": RUN_WARNINGS,
        }

    def run(
        self,
        confirm: str,
        session: str = "",
        start: Time = "",
        end: Time = "",
        parameters: dict[str, Value] | None = None,
        capital: float = DEFAULT_CAPITAL,
        max_cycles: int = DEFAULT_MAX_CYCLES,
        max_cost: Cap = None,
        like_run: LikeRun = None,
    ) -> Answer:
        """Start what was estimated, in the background. It spends the user's money."""
        asked = RunRequest(session, start, end, capital, parameters or {}, max_cycles, max_cost)
        with self._spending:
            request = self._request(asked, like_run)
            planned, _ = preflight(self._home, replace(request, confirm=confirm))
            run_id = self._backtests.start(planned)
            agent_ceiling.count_run(self._home, run_id)
        return self.status(run_id)

    def list_runs(self, offset: Offset = 0, limit: Limit = None) -> Answer:
        """List runs, newest first."""
        runs = list_runs(self._home)
        return page("runs", (run.facts() for run in runs[offset:]), offset, limit, len(runs))

    def status(self, run_id: str) -> Answer:
        """A run's status, progress and cost so far. One that can resume has a `confirm` token."""
        run = get_run(self._home, run_id)
        return run.facts() | ({"confirm": self._token(run_id)} if run.status in RESUMABLE else {})

    def pause(self, run_id: str) -> Answer:
        """Pause a run once its calls in flight have been answered."""
        self._backtests.pause(run_id)
        return self.status(run_id)

    def resume(
        self, run_id: str, confirm: str, max_cost: Cap = None, max_output_tokens: int | None = None
    ) -> Answer:
        """Go on with a paused or failed run, spending at most max_cost more. max_output_tokens
        allows longer replies, where they were cut off."""
        with self._spending:
            if confirm != self._token(run_id):
                remedy = "Take it from the run's status."
                raise refusal("confirm_invalid", "confirm: that is not this run's token.", remedy)
            spent = get_run(self._home, run_id).cost or 0
            cap = spent + agent_ceiling.cap_within(self._home, max_cost)
            # First, as the run may buy the moment it resumes.
            agent_ceiling.count_run(self._home, run_id, from_now=True)
            self._backtests.resume(run_id, cap, max_output_tokens=max_output_tokens)
        return self.status(run_id)

    def cancel(self, run_id: str) -> Answer:
        """End a run for good. Its positions close and its results so far are kept."""
        self._backtests.cancel(run_id)
        return self.status(run_id)

    def report(self, run_id: str, full: Full = False) -> Answer:
        """A run's figures, warnings and the verdict on whether to believe them."""
        left_out: Any = {"trades": True, "cycles": True, "coverage": True}
        left_out["evidence"] = {"luck": {"edges", "counts"}}
        found = read_assessment(self._home, run_id).model_dump(mode="json", exclude=left_out)
        return found if full else dict(shortened(found))

    def cycles(
        self, run_id: str, offset: Offset = 0, limit: Limit = None, with_prompts: bool = False
    ) -> Answer:
        """A page of a run's decisions. with_prompts adds each exact prompt and raw reply."""
        total, rows = get_run(self._home, run_id).cycles, []
        for entry in read_entries(self._home, run_id, offset, limit or PAGE_ROWS):
            rows.append(report_cycle(entry, run_id).model_dump(mode="json"))
            if with_prompts:
                prompt = read_prompt(self._home, run_id, entry.cycle.number).text
                rows[-1] |= {"prompt": prompt, "reply": entry.reply.text}
        return page("cycles", rows, offset, limit, total)

    def trades(self, run_id: str, offset: Offset = 0, limit: Limit = None) -> Answer:
        """A page of a run's closed trades. A position's parts share a `position`; the last has
        its result."""
        trades = StoredRun(self._home, run_id).results.trades
        rows = trade_facts(trades, offset)
        return page("trades", rows, offset, limit, len(trades))

    def _request(self, asked: RunRequest, like_run: str | None) -> RunRequest:
        """Within the ceiling, and of a stored session: an agent may not name a file."""
        cap = agent_ceiling.cap_within(self._home, asked.max_cost)
        if not like_run:
            session = SESSIONS.get(self._home, str(asked.session)).content
            return replace(asked, session=session, max_cost=cap)
        if asked != RunRequest("", "", "", max_cost=asked.max_cost):
            message = "like_run: the run's own session, period and values apply."
            raise refusal("invalid_field", message, "Give only max_cost with it.")
        request = again.request_like(self._home, like_run)
        if asked.max_cost is None and request.max_cost is not None:
            cap = min(cap, request.max_cost)
        return replace(request, max_cost=cap)

    def _token(self, run_id: str) -> str:
        settings = load_settings(self._home, run_id)
        return tokens.token(settings, load_scenario(self._home, settings))
