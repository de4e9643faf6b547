import threading

import pytest

from cortiq.errors import RefusedError
from cortiq.market.clock import from_iso
from services.library.documents import SESSIONS
from services.llm import agent_ceiling
from services.runs.jobs import Backtests
from services.runs.preflight.request import RunRequest
from tests.builders import MONDAY, session, store, walk
from tests.live_feeds import Live
from tests.terminals import install_terminal
from ui.mcp.forward import ForwardTools


def test_a_forward_test_needs_its_token_and_its_cap_is_taken_off_the_ceiling(
    home, server, tmp_path, monkeypatch
):
    now, bars, go_on = from_iso("2024-03-12T12:00Z"), walk(9), threading.Event()
    install_terminal(monkeypatch, tmp_path, bars.between(0, now + 60))
    home.set_setting("clock of server Stand-in", "NY+7")
    store(home, bars.between(0, MONDAY + 7200))
    live = Live(tmp_path / "unused.csv", bars[:0], now + 5)
    live.at[now] = lambda: go_on.wait(30)
    backtests = Backtests(home, clock=live)
    SESSIONS.save(home, "Trial", session(provider=server.provider()))
    backtest = backtests.start(RunRequest("Trial", MONDAY + 3600, MONDAY + 4200))
    backtests.job(backtest).result(60)
    tools = ForwardTools(backtests)
    try:
        token = tools.plan_forward(backtest, max_cost=3)["confirm"]
        with pytest.raises(RefusedError, match="confirm"):
            tools.run_forward(token, backtest, max_cost=4)
        assert tools.run_forward(token, backtest, max_cost=3)["forward"]
        assert agent_ceiling.allowance(home).left == pytest.approx(2)
    finally:
        backtests.pause_own()
        go_on.set()
        backtests.close()
