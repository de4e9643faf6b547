"""The tools for studies. The docstrings are what an agent reads."""

from typing import Annotated, Any

from pydantic import Field

from cortiq.records import UserConfig
from cortiq.session.money import DEFAULT_CAPITAL
from cortiq.session.parameters import Value
from services.facade.agents import AgentStudies, allowance
from services.facade.backtests import DEFAULT_MAX_CYCLES, RUN_WARNINGS, Backtests
from services.facade.jobs import RESUMABLE
from services.facade.runs import list_runs
from services.facade.studies import Studies, answer_of_study, estimate_study, get_study
from services.facade.times import read_window
from ui.mcp.answers import Answer, page, shortened
from ui.mcp.arguments import Cap, Limit, Offset, Overrides, Time


class Varied(UserConfig):
    """Every combination of periods, symbols, values and repeats is run."""

    periods: list[tuple[Time, Time]] = Field(description="Each a start and an end.")
    symbols: list[str] = Field([], description="Each is run alone. Default: the session's.")
    parameters: dict[str, list[Value]] = Field({}, description="The values to try, by name.")
    repeats: Annotated[int, Field(description="Each after the first buys fresh replies.")] = 1
    control: bool = Field(True, description="Run the free baseline too.")
    economy: bool = Field(False, description="Half price, in batches that may take hours.")
    overrides: Overrides = None
    capital: float = DEFAULT_CAPITAL
    max_cycles: int = DEFAULT_MAX_CYCLES

    def for_design(self) -> dict[str, Any]:
        windows = [read_window(*period) for period in self.periods]
        return self.model_dump(exclude={"periods"}) | {
            "windows": windows,
            "overrides": self.overrides or {},
        }


class StudyTools:
    """Each public method is a tool."""

    def __init__(self, backtests: Backtests) -> None:
        self._home, self._studies = backtests.home, Studies(backtests)
        self._agent = AgentStudies(self._studies)

    def estimate_study(self, session: str, study: Varied, max_cost: Cap = None) -> Answer:
        """Say what a study of many runs would take and cost. It spends nothing. Without refusals,
        `confirm` is the token for run_study."""
        design = self._agent.design(session, max_cost, study.for_design())
        found = estimate_study(self._home, design).model_dump(mode="json")
        left = allowance(self._home).left
        return dict(shortened(found)) | {"ceiling_left": left, "tell_the_user": RUN_WARNINGS}

    def run_study(self, confirm: str, session: str, study: Varied, max_cost: Cap = None) -> Answer:
        """Start what estimate_study priced, in the background. It spends the user's money."""
        return self.study_status(self._agent.start(session, max_cost, study.for_design(), confirm))

    def study_status(self, study_id: str, offset: Offset = 0, limit: Limit = None) -> Answer:
        """A study's status, cost, verdict and ranking, and a page of its runs. One that can resume
        has a `confirm` token."""
        study = get_study(self._home, study_id)
        facts, runs = study.facts(), {run.id: run.facts() for run in list_runs(self._home)}
        shown = ("status", "trades", "net_profit")
        rows = [
            row | {name: runs[row["id"]][name] for name in shown if row["id"] in runs}
            for row in facts["runs"]
        ]
        verdict, ranking, _ = answer_of_study(self._home, study)
        facts["verdict"] = verdict.model_dump(mode="json")
        facts["ranking"] = shortened(ranking.model_dump(mode="json"))
        if study.status in RESUMABLE:
            facts["confirm"] = self._agent.resume_token(study_id)
        return facts | page("runs", rows[offset:], offset, limit, len(rows))

    def resume_study(self, study_id: str, confirm: str, max_cost: Cap = None) -> Answer:
        """Go on with a paused or failed study, spending at most max_cost more."""
        self._agent.resume(study_id, confirm, max_cost)
        return self.study_status(study_id)

    def cancel_study(self, study_id: str) -> Answer:
        """End a study for good. Its runs so far are kept."""
        self._studies.cancel(study_id)
        return self.study_status(study_id)
