import numpy as np
import pytest

from cortiq.market import readings
from cortiq.market.clock import HOUR, clock
from cortiq.market.conditions import read_condition, read_value
from cortiq.market.history import History
from tests.builders import DAY, FOREX, MONDAY, candles, scenario, walk

ASIA = {"name": "Asia", "start": "00:00", "end": "07:00"}
PACKAGE = {"timeframes": [{"timeframe": "M15"}], "ranges": [ASIA]}


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("m15 CLOSE>1.17396", "M15 close > 1.17396"),
        (
            "H1  adx( 14 ) >= 25and M15close<M15 EMA(20)",
            "H1 ADX(14) >= 25 and M15 close < M15 EMA(20)",
        ),
        ("M5 close > asia HIGH", "M5 close > Asia high"),
        ("AT 9:05", "at 09:05"),
        ("H1 MACD > H1 macd(12, 26, 9) signal", "H1 MACD(12,26,9) > H1 MACD(12,26,9) signal"),
        ("H1 ADX(14)+DI > H1 ADX -di", "H1 ADX(14) +DI > H1 ADX(14) -DI"),
        ("M5 low <= M5 bands lower", "M5 low <= M5 Bollinger(20,2) lower"),
        ("-.0001 < H4 MACD", "-0.0001 < H4 MACD(12,26,9)"),
        ("M1 high > yesterday's high and R1 > 1", "M1 high > yesterday high and pivot R1 > 1"),
        (
            "today low < last week low and pivot > h1 swing high",
            "today low < last week low and pivot P > H1 swing high",
        ),
    ],
)
def test_letter_case_and_spacing_are_free(written, read):
    assert str(read_condition(written, ["Asia"])) == read
    assert read_condition(read, ["Asia"]) == read_condition(written, ["Asia"])


@pytest.mark.parametrize(
    "text",
    [
        "",
        "close > 1.1",
        "M15 close = 1.1",
        "M2 close > 1.1",
        "M15 close > 1.1 or M15 close < 1.0",
        "1.0 < M15 close < 1.1",
        "M15 close > London high",
        "M15 close > M15 RSI(14)",
        "M15 close > M15 Bollinger(20,2)",
        "M15 EMA(20) upper > 1.1",
        "M15 EMA(501) > 1.1",
        "M15 Ichimoku > 1.1",
        "2 > 1",
        "at 24:00",
        "at 11:00 and M15 close > 1.1",
        "__import__('os') > 1",
        " and ".join(["M1 close > 1"] * 9),
        "M1 close > 1" + "0" * 300,
    ],
)
def test_what_cannot_be_computed_is_refused(text):
    with pytest.raises(ValueError, match=r"\w"):
        read_condition(text, ["Asia"])


def test_only_numbers_that_are_compared_with_prices_are_converted():
    condition = read_condition("1.5 < M5 EMA(9) and H1 RSI > 50 and H1 ATR > 0.5 and R1 > 2")
    shifted = "2.5 < M5 EMA(9) and H1 RSI(14) > 50 and H1 ATR(14) > 0.5 and pivot R1 > 3"
    assert str(condition.with_prices(lambda price: price + 1)) == shifted


def plainly(text, bars, bar):
    """A value from the bars before one, the slow way."""
    broker, past = clock("NY+7"), bars[:bar]
    days = broker.walls(past.time) // DAY
    today = broker.wall(bars.time.item(bar)) // DAY
    yesterday = past[days == days[days < today].max(initial=-1)]
    in_asia = past[past.time % DAY < 7 * HOUR]
    asia = in_asia[in_asia.time // DAY == in_asia.time[-1] // DAY]
    hours = History(bars, "H1", broker, ["EMA(5)"]).as_of(bar, 500)
    highs = hours.closed.high.tolist()
    tops = [
        high
        for n, high in enumerate(highs[2:-2], 2)
        if high >= max(highs[n - 2 : n]) and high > max(highs[n + 1 : n + 3])
    ]
    found = {
        "today low": past.low[days == today].tolist(),
        "yesterday close": yesterday.close[-1:].tolist(),
        "pivot": [
            round((d.high.max() + d.low.min() + d.close[-1]) / 3) for d in [yesterday] if len(d)
        ],
        "Asia low": asia.low.tolist(),
        "Asia open": asia.open[:1].tolist(),
        "H1 swing high": tops[-1:],
        "H1 close": hours.closed.close[-1:].tolist(),
        "H1 EMA(5)": hours.lines[0].values[-1:].tolist(),
    }[text]
    return min(found, default=np.nan)


@pytest.mark.parametrize(
    "text",
    [
        "today low",
        "yesterday close",
        "pivot",
        "Asia low",
        "Asia open",
        "H1 swing high",
        "H1 close",
        "H1 EMA(5)",
    ],
)
def test_a_value_is_that_of_earlier_bars_wherever_spans_begin(text, monkeypatch):
    monkeypatch.setattr(readings, "SPAN_BARS", 2000)
    bars = walk(9)
    found = scenario(bars, FOREX, data_package=PACKAGE).readings()
    for bar in [
        1,
        419,
        420,
        421,
        1319,
        1320,
        1321,
        1440,
        1441,
        1999,
        2000,
        *range(7, len(bars), 431),
    ]:
        expected = pytest.approx(plainly(text, bars, bar), nan_ok=True, abs=1e-5)
        assert found.value(read_value(text, ["Asia"]), bar) == expected, bar


def test_a_condition_draws_on_bars_before_the_scenarios_own():
    bars = walk(9)
    earlier, own = bars[:8000], bars[8000:]
    short = scenario(own, FOREX, options={"earlier_bars": lambda count: earlier[-count:]})
    value = read_value("H4 SMA(20)")
    assert short.readings().value(value, 5) == scenario(bars, FOREX).readings().value(value, 8005)
    assert np.isnan(scenario(own, FOREX).readings().value(value, 5))


def test_a_time_of_day_holds_at_the_first_bar_from_then_on_the_prompts_clock():
    bars = candles(1, 1, 1, times=MONDAY + HOUR * np.array([8, 9, 12]))
    found = scenario(bars, hours={"timezone": "Europe/Berlin"}).readings()
    holds = [
        found.first_holding(read_condition(f"at {at}"), 1, 3) for at in ("10:00", "10:01", "13:01")
    ]
    assert holds == [1, 2, None]
