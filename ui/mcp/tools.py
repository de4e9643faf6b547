"""What each tool does. The docstrings are what an agent reads."""

from typing import Annotated, Any

from pydantic import Field

from cortiq.session.money import DEFAULT_CAPITAL
from cortiq.session.parameters import Value
from services.facade.agents import AgentRuns
from services.facade.backtests import (
    DEFAULT_MAX_CYCLES,
    RUN_WARNINGS,
    Backtests,
    RunRequest,
    estimate,
)
from services.facade.checks import gate
from services.facade.jobs import RESUMABLE
from services.facade.library import SESSIONS, version_facts
from services.facade.results import (
    StoredRun,
    read_assessment,
    read_entries,
    read_prompt,
    report_cycle,
)
from services.facade.runs import finish_at_full_price, get_run, list_runs
from ui.mcp.answers import PAGE_ROWS, Answer, page, shortened
from ui.mcp.arguments import Cap, Limit, Offset, Overrides, Time
from ui.presenters.trade_list import trade_facts

LikeRun = Annotated[
    str | None,
    Field(
        description="A run to repeat with its version, model and values. Give only max_cost too."
    ),
]
StopEarly = Annotated[bool, Field(description="Pause once the run can hardly end up passing.")]
Economy = Annotated[bool, Field(description="Half price, in batches that may take hours.")]
Pilot = Annotated[
    bool, Field(description="Play only the first days, then estimate again. The run reuses them.")
]
Full = Annotated[bool, Field(description="Give long lists whole. It can be very large.")]


class Tools:
    """The MCP tools: each public method is one."""

    def __init__(self, backtests: Backtests) -> None:
        self._backtests, self._home = backtests, backtests.home
        self._agent = AgentRuns(backtests)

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
        overrides: Overrides = None,
        like_run: LikeRun = None,
        economy: Economy = False,
        full: Full = False,
    ) -> Answer:
        """Say what a run would take and cost, and all that stands in its way. It spends nothing.
        Give session, start and end, or like_run. A bare end date includes that day. Without
        refusals, `confirm` is the token for run."""
        asked = RunRequest(
            session,
            start,
            end,
            capital=capital,
            parameters=parameters or {},
            max_cycles=max_cycles,
            max_cost=max_cost,
            overrides=overrides or {},
            economy=economy,
        )
        request = self._agent.request(asked, like_run)
        found = estimate(self._home, request, repeats=like_run).model_dump(mode="json")
        return (found if full else shortened(found)) | {
            "ceiling_left": self._agent.dollars_left(),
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
        overrides: Overrides = None,
        like_run: LikeRun = None,
        economy: Economy = False,
        stop_early: StopEarly = False,
        pilot: Pilot = False,
    ) -> Answer:
        """Start what was estimated, in the background. It spends the user's money."""
        asked = RunRequest(
            session,
            start,
            end,
            capital=capital,
            parameters=parameters or {},
            max_cycles=max_cycles,
            max_cost=max_cost,
            overrides=overrides or {},
            economy=economy,
            stop_early=stop_early,
            pilot=pilot,
        )
        return self.status(self._agent.start(asked, confirm, like_run))

    def list_runs(self, offset: Offset = 0, limit: Limit = None) -> Answer:
        """List runs, newest first."""
        runs = list_runs(self._home)
        return page("runs", (run.facts() for run in runs[offset:]), offset, limit, len(runs))

    def status(self, run_id: str) -> Answer:
        """A run's status, progress and cost so far. One that can resume has a `confirm` token."""
        run = get_run(self._home, run_id)
        if run.status in RESUMABLE:
            return run.facts() | {"confirm": self._agent.resume_token(run_id)}
        return run.facts()

    def pause(self, run_id: str) -> Answer:
        """Pause a run once its calls in flight have been answered."""
        self._backtests.pause(run_id)
        return self.status(run_id)

    def resume(
        self, run_id: str, confirm: str, max_cost: Cap = None, max_output_tokens: int | None = None
    ) -> Answer:
        """Go on with a paused or failed run, spending at most max_cost more. max_output_tokens
        allows longer replies, where they were cut off."""
        self._agent.resume(run_id, confirm, max_cost, max_output_tokens)
        return self.status(run_id)

    def finish_at_full_price(self, run_id: str) -> Answer:
        """Stop waiting for batches, and pay twice as much for the rest, within the run's cap.
        A paused run still needs resume, and a study's later runs stay in economy."""
        finish_at_full_price(self._home, run_id)
        return self.status(run_id)

    def cancel(self, run_id: str) -> Answer:
        """End a run for good. Its positions close and its results so far are kept."""
        self._backtests.cancel(run_id)
        return self.status(run_id)

    def report(self, run_id: str, full: Full = False) -> Answer:
        """A run's figures, warnings and the verdict on whether to believe them."""
        left_out: Any = {
            "trades": True,
            "cycles": True,
            "coverage": True,
            "coverage_by_symbol": True,
        }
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
