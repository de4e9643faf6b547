"""The tools for forward tests. The docstrings are what an agent reads."""

from typing import Annotated

from pydantic import Field

from services.facade.agents import offer_forward, start_forward
from services.facade.backtests import Backtests
from services.facade.forward import FORWARD_WARNINGS, ForwardRequest
from services.facade.runs import get_run
from ui.mcp.answers import Answer
from ui.mcp.arguments import Cap, Time
from ui.presenters.forward import plan_lines

DailyCap = Annotated[float | None, Field(description="USD for one day. Default: 2.")]


class ForwardTools:
    """Each public method is a tool."""

    def __init__(self, backtests: Backtests) -> None:
        self._backtests = backtests

    def plan_forward(
        self, backtest: str, end: Time = "", max_cost: Cap = None, max_daily_cost: DailyCap = None
    ) -> Answer:
        """Say what testing a backtest's session forward would do. It spends nothing, and downloads
        the latest candles from MetaTrader 5. `confirm` is the token for run_forward."""
        asked = _request(backtest, end, max_cost, max_daily_cost)
        planned, token = offer_forward(self._backtests, asked)
        return {
            "plan": " ".join(plan_lines(planned)),
            "warnings": [*map(vars, planned.warnings)],
            "confirm": token,
            "tell_the_user": FORWARD_WARNINGS,
        }

    def run_forward(
        self,
        confirm: str,
        backtest: str,
        end: Time = "",
        max_cost: Cap = None,
        max_daily_cost: DailyCap = None,
    ) -> Answer:
        """Start that forward test. It spends the user's money for as long as this server runs.
        It is a run: report has its `tracking` against the backtest."""
        asked = _request(backtest, end, max_cost, max_daily_cost)
        return get_run(self._backtests.home, start_forward(self._backtests, asked, confirm)).facts()


def _request(backtest: str, end: str, cap: float | None, daily: float | None) -> ForwardRequest:
    return ForwardRequest(backtest=backtest, end=end or None, max_cost=cap, max_daily_cost=daily)
