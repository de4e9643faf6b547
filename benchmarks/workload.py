"""The work that every engine is timed on: a year of M1 and, every hour when flat, a market order
with a 100-point stop and a 150-point target."""

import itertools
import json
from collections.abc import Callable
from unittest.mock import patch

import numpy as np
import pandas as pd

from cortiq.market.candles import Candles
from cortiq.market.clock import DAY, HOUR, MINUTE, WEEK, from_iso
from cortiq.market.generated import random_walk
from cortiq.prompt.request import Request
from cortiq.session.session import Session
from services.runs.jobs import Backtests
from services.runs.preflight.request import RunRequest
from services.starters.sample import SAMPLE_SPEC, sample_session
from services.store.candle_files import by_month, write_month
from services.store.home import Home
from services.store.market import put_symbol

SYMBOL = "BENCH"
SPEC = SAMPLE_SPEC.replace(spread=0)
STOP, TARGET = 100, 150
START = from_iso("2015-01-05T00:00Z")


def end(years: int = 1) -> int:
    return START + 52 * WEEK * years


def candles(years: int = 1, seed: int = 7) -> Candles:
    """374,400 bars a year: Monday to Friday, around the clock."""
    times = np.arange(START, end(years), MINUTE)
    return random_walk(times[(times - START) % WEEK < 5 * DAY], seed, price=150_000, volatility=12)


def frame(bars: Candles) -> pd.DataFrame:
    """The same candles as the peers take them."""
    columns = {
        name.capitalize(): getattr(bars, name) / SPEC.scale
        for name in ("open", "high", "low", "close")
    }
    return pd.DataFrame(
        columns | {"Volume": bars.volume}, index=pd.to_datetime(bars.time, unit="s")
    )


def session() -> Session:
    """The sample's playbook and data package, with no hours and no costs."""
    return sample_session().replace(name="Benchmark", symbol=SYMBOL, hours=None, costs={})


def store(home: Home, bars: Candles, symbol: str = SYMBOL) -> None:
    files = [write_month(home, month, part, SPEC.digits) for month, part in by_month(bars)]
    with home.write() as db:
        put_symbol(db, symbol, SPEC, "generated", files)


def trader(every: int = HOUR, one_in: int = 1) -> Callable[[Request], str]:
    """The workload's rule as replies to prompts, with a decision every so many seconds. It takes
    only `one_in` so many of its entries."""
    chances = itertools.count()

    def answer(request: Request) -> str:
        now, actions = request.user.rpartition("# Now\n")[2], []
        if "No open positions" in now and next(chances) % one_in == 0:
            bid = float(now.partition("Bid ")[2].partition(",")[0])
            sl, tp = bid - STOP / SPEC.scale, bid + TARGET / SPEC.scale
            actions = [{"type": "BUY", "sl": round(sl, 5), "tp": round(tp, 5), "lots": 0.01}]
        trigger = {"afterMinutes": every // MINUTE}
        return json.dumps(
            {"rationale": "By the clock.", "actions": actions, "nextTrigger": trigger}
        )

    return answer


def stored_run(home: Home, years: int = 1, every: int = HOUR) -> str:
    """Play the workload through the whole service, on candles that `store` has put there."""
    backtests = Backtests(home)
    request = RunRequest(session(), START, end(years), max_cycles=10**6)
    with patch("services.llm.providers.baseline.answer", trader(every)):
        run_id = backtests.start(request)
        backtests.job(run_id).result()
    backtests.close()
    return run_id
