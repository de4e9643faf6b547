"""The tools that get a session ready to run. The docstrings are what an agent reads."""

from typing import Any

from services.facade.agents import AgentPreparation, Offer, allowance, save_changes
from services.facade.backtests import Backtests
from services.facade.checks import checks_overview, gate
from services.facade.library import SESSIONS
from services.facade.times import read_window
from ui.mcp.answers import Answer, shortened
from ui.mcp.arguments import Cap, Time

_LONGEST_MESSAGE = 400


class PreparingTools:
    """Each public method is a tool."""

    def __init__(self, backtests: Backtests) -> None:
        self._home = backtests.home
        self._agent = AgentPreparation(backtests.home, backtests.jobs)

    def save_session(self, name: str, version: int, changes: dict[str, Any]) -> Answer:
        """Store a new version of a session; the earlier ones are kept. `version` is the one you
        read. `changes` go by path, such as {"playbooks.0.entry": "..."}, and never reach a
        provider. A session with checks must pass them again."""
        saved = save_changes(self._home, name, version, changes)
        return {"version": saved.number, "gate": gate(self._home, saved.content).record()}

    def estimate_context(
        self, session: str, start: Time, end: Time, max_cost: Cap = None, economy: bool = False
    ) -> Answer:
        """Say what writing a period's missing context would cost. It spends nothing. economy is
        half price, in batches that may take hours."""
        window = read_window(start, end)
        return self._offered(self._agent.offer_context(session, window, max_cost, economy=economy))

    def generate_context(
        self,
        confirm: str,
        session: str,
        start: Time,
        end: Time,
        max_cost: Cap = None,
        economy: bool = False,
    ) -> Answer:
        """Write what estimate_context priced, in the background. It spends the user's money."""
        window = read_window(start, end)
        job = self._agent.generate_context(session, window, max_cost, confirm, economy=economy)
        return self.job_status(job.id)

    def estimate_checks(self, session: str, max_cost: Cap = None) -> Answer:
        """Say which of a session's checks fail and why, and what running them would cost. It
        spends nothing."""
        offer = self._agent.offer_checks(session, max_cost)
        found = checks_overview(self._home, SESSIONS.get(self._home, session).content)
        failing = [
            {"name": each.case.name, "message": each.message[:_LONGEST_MESSAGE]}
            for each in found.cases
            if each.outcome not in ("passed", "disabled", "not_run")
        ]
        return self._offered(offer) | dict(
            shortened({"gate": found.gate.record(), "failing": failing})
        )

    def run_checks(self, confirm: str, session: str, max_cost: Cap = None) -> Answer:
        """Run what estimate_checks priced, in the background. It spends the user's money."""
        return self.job_status(self._agent.run_checks(session, max_cost, confirm).id)

    def job_status(self, job_id: str) -> Answer:
        """How far generate_context or run_checks has come and, once done, its outcome."""
        job = self._agent.job(job_id)
        if not job.future.done():
            return {"job_id": job_id, "status": "Running", "progress": job.progress.share}
        return {"job_id": job_id, "status": "Done"} | dict(shortened(job.future.result()))

    def _offered(self, offer: Offer) -> Answer:
        calls, reused, likely, most = offer.quote
        return {
            "calls": calls,
            "reused": reused,
            "cost": {"likely": round(likely or 0, 6), "high": round(most or 0, 6)},
            "cap": offer.cap,
            "ceiling_left": allowance(self._home).left,
            "confirm": offer.confirm,
        }
