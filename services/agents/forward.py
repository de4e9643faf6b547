"""Forward tests that an AI agent asks for. It can name no file, so they follow the terminal."""

from dataclasses import replace

from services.llm import agent_ceiling
from services.runs.agent_rules import check_no_run_spends, check_token, token_of, turn
from services.runs.forward.plan import ForwardRequest, plan_forward
from services.runs.jobs import Backtests
from services.runs.preflight.plan import Plan


def offer_forward(backtests: Backtests, asked: ForwardRequest) -> tuple[Plan, str]:
    """The plan within the ceiling, and the token that starts it."""
    cap = agent_ceiling.cap_within(backtests.home, asked.max_cost)
    request = replace(asked, session="", files=(), max_cost=cap)
    planned = plan_forward(backtests.home, request, backtests.clock)
    return planned, token_of(request, planned.ready()[0].session.digest())


def start_forward(backtests: Backtests, asked: ForwardRequest, confirm: str) -> str:
    """Returns the run's id."""
    with turn(backtests.home):
        check_no_run_spends(backtests.home)
        planned, token = offer_forward(backtests, asked)
        check_token(confirm, token)
        run_id = backtests.start(planned)
        agent_ceiling.count_run(backtests.home, run_id)
    return run_id
