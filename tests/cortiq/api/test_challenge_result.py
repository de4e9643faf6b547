import pandas as pd

import cortiq
from tests.builders import PLAIN, buy, reply, session


def test_a_failed_challenge_is_in_the_result_and_the_verdict():
    prices = pd.Series([100.0, 100, 99, 97, 94, 99])
    candles = pd.DataFrame(dict.fromkeys(("open", "high", "low", "close"), prices))
    candles.index = pd.date_range("2024-03-04", periods=6, freq="min", tz="UTC")
    rules = session(challenge={"max_daily_loss_pct": 5}, risk={"risk_per_trade_pct": 100})
    answer = reply(buy(sl=60, lots=100), afterMinutes=60)
    result = cortiq.backtest(candles, rules, lambda _: answer, spec=PLAIN)
    found = result.challenge
    assert (found.outcome, found.rule, found.equity) == ("failed", "daily loss", 9400)
    assert found.time == candles.index[4].timestamp()
    assert "failed its challenge" in result.verdict.findings[0].text
