import pytest

import cortiq
from cortiq.errors import RefusedError
from tests.cortiq.api.test_backtest import FULL_SPEC, SESSION, bracket, frame

PAIR = {name: value for name, value in SESSION.items() if name != "symbol"} | {
    "symbols": ["EURUSD", "GBPUSD"]
}
FRAMES = {"EURUSD": frame(1), "GBPUSD": frame(1, 125_000, seed=5)}


def test_each_symbol_gets_the_prompts_and_the_fills_that_it_would_alone():
    def played(session):
        prompts = []
        result = cortiq.backtest(FRAMES, session, lambda p: prompts.append(p) or bracket(p))
        return prompts, result.trades

    prompts, trades = played(PAIR)
    for symbol in FRAMES:
        own_prompts, own = played(SESSION | {"symbol": symbol})
        assert [each for each in prompts if symbol in each] == own_prompts
        assert [*trades[trades.symbol == symbol].close_price] == [*own.close_price] != []


def test_a_reference_symbol_is_shown_and_needs_its_candles():
    shown = {"references": [{"symbol": "DXY", "timeframes": [{"timeframe": "H1"}]}]}
    session, prompts = SESSION | {"data_package": SESSION["data_package"] | shown}, []
    with pytest.raises(RefusedError, match="none for DXY"):
        cortiq.backtest(FRAMES, session, bracket)
    frames = FRAMES | {"DXY": frame(1, 104_000, 3)}
    spec = {"DXY": FULL_SPEC | {"digits": 3, "tick_size": 0.001}}
    cortiq.backtest(frames, session, lambda p: prompts.append(p) or bracket(p), spec, max_cycles=99)
    assert "# DXY, for reference only: closed H1 candles, with 3 decimals\nNone yet." in prompts[0]
    assert "\n00:00 104000 " in prompts[1].partition("# DXY")[2]
