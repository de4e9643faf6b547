"""What an AI agent may start and spend."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.agents.forward import offer_forward, start_forward
    from services.agents.preparation import AgentPreparation, Offer
    from services.agents.sessions import save_changes
    from services.agents.studies import AgentStudies
    from services.llm.agent_ceiling import Allowance, allowance, set_ceiling
    from services.runs.agent_runs import AgentRuns
else:
    __getattr__ = import_on_use(__file__)
