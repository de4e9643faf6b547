"""Studies that an AI agent asks for."""

from typing import Any

from services.library.documents import SESSIONS
from services.llm import agent_ceiling
from services.runs.agent_rules import changed_by_agent, check_token, token_of, turn
from services.studies.design import Design
from services.studies.records import get_study
from services.studies.service import Studies


class AgentStudies:
    """Starts and resumes studies for an agent, and counts what they spend. Caps are in USD."""

    def __init__(self, studies: Studies) -> None:
        self._studies, self._home = studies, studies.home

    def design(self, name: str, max_cost: float | None, varied: dict[str, Any]) -> Design:
        """Of a stored session, with its own model, and within the ceiling."""
        session = SESSIONS.get(self._home, name).content
        cap = agent_ceiling.cap_within(self._home, max_cost)
        design = Design.parse(varied | {"session": session, "max_cost": cap, "models": ()})
        changed_by_agent(session, design.overrides)
        return design

    def start(self, name: str, max_cost: float | None, varied: dict[str, Any], confirm: str) -> str:
        with turn(self._home):
            study_id = self._studies.start(self.design(name, max_cost, varied), confirm)
            agent_ceiling.count_run(self._home, study_id)
        return study_id

    def resume_token(self, study_id: str) -> str:
        return token_of(study_id, get_study(self._home, study_id).design.digest())

    def resume(self, study_id: str, confirm: str, more_cost: float | None) -> None:
        with turn(self._home):
            check_token(confirm, self.resume_token(study_id))
            spent = get_study(self._home, study_id).spent.cost
            cap = spent + agent_ceiling.cap_within(self._home, more_cost)
            # First, as the study may buy the moment it resumes.
            agent_ceiling.count_run(self._home, study_id, from_now=True)
            self._studies.resume(study_id, cap)
