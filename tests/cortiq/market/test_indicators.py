"""Against MetaTrader's formulas, written out as plain loops."""

from dataclasses import replace
from statistics import fmean, pstdev

import numpy as np
import pytest

from cortiq.errors import RefusedError
from cortiq.market.clock import BROKER_CLOCK, clock, from_iso
from cortiq.market.conditions import read_condition, read_value
from cortiq.market.indicators import FORMULAS, indicator
from cortiq.market.timeframes import aggregate
from tests.builders import FOREX, candles, scenario, session, walk

BROKER = clock(BROKER_CLOCK)
BARS = walk(1)[:600]
HIGH, LOW, CLOSE = BARS.high.tolist(), BARS.low.tolist(), BARS.close.tolist()
STEPS = range(1, len(BARS))
TRUE_RANGE = [max(HIGH[i], CLOSE[i - 1]) - min(LOW[i], CLOSE[i - 1]) for i in STEPS]


def smoothed(values, weight):
    result = [values[0]]
    for value in values[1:]:
        result.append(result[-1] + weight * (value - result[-1]))
    return result


def ema(values, period):
    return smoothed(values, 2 / (period + 1))


def rsi():
    moves = [CLOSE[i] - CLOSE[i - 1] for i in STEPS]
    up, down = (smoothed([max(sign * m, 0) for m in moves], 1 / 14)[-1] for sign in (1, -1))
    return [100 - 100 / (1 + up / down)]


def macd():
    main = [fast - slow for fast, slow in zip(ema(CLOSE, 12), ema(CLOSE, 26), strict=True)]
    return [main[-1], fmean(main[-9:])]


def stochastic():
    def main(last):
        spans = [(i, slice(i - 4, i + 1)) for i in range(last - 2, last + 1)]
        rise = sum(CLOSE[i] - min(LOW[span]) for i, span in spans)
        return 100 * rise / sum(max(HIGH[span]) - min(LOW[span]) for _, span in spans)

    mains = [main(last) for last in STEPS[-3:]]
    return [mains[-1], fmean(mains)]


def adx():
    moves = [(max(HIGH[i] - HIGH[i - 1], 0), max(LOW[i - 1] - LOW[i], 0)) for i in STEPS]
    shares = [
        (100 * up * (up > down) / (tr or 1), 100 * down * (down > up) / (tr or 1))
        for (up, down), tr in zip(moves, TRUE_RANGE, strict=True)
    ]
    plus, minus = (ema(side, 14) for side in zip(*shares, strict=True))
    dx = [100 * abs(p - m) / (p + m or 1) for p, m in zip(plus, minus, strict=True)]
    return [ema(dx, 14)[-1], plus[-1], minus[-1]]


def cci():
    typical = [(HIGH[i] + LOW[i] + CLOSE[i]) / 3 for i in STEPS][-14:]
    deviation = fmean(abs(price - fmean(typical)) for price in typical)
    return [(typical[-1] - fmean(typical)) / (0.015 * deviation)]


def sar():
    """With MetaTrader's search for the extreme since the last reversal."""
    line, side, turned, extreme, speed = [None, max(HIGH[:2])], -1, 0, LOW[1], 0.02
    for i in STEPS:
        ahead, behind = (HIGH, LOW) if side > 0 else (LOW, HIGH)
        if side * (line[i] - behind[i]) > 0:
            line[i] = (max if side > 0 else min)(ahead[turned : i + 1])
            side, turned, extreme, speed, behind = -side, i, behind[i], 0.02, ahead
        elif side * (ahead[i] - extreme) > 0:
            extreme, speed = ahead[i], min(speed + 0.02, 0.2)
        moved = line[i] + speed * (extreme - line[i])
        line.append((min if side > 0 else max)(moved, behind[i], behind[i - 1]))
    return line[:-1]


def line_of(text, bars):
    return next(iter(indicator(text).compute(bars, BROKER).values()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SMA(20)", [fmean(CLOSE[-20:])]),
        ("EMA(20)", ema(CLOSE, 20)[-1:]),
        ("RSI(14)", rsi()),
        ("ATR(14)", [fmean(TRUE_RANGE[-14:])]),
        ("macd(12, 26, 9)", macd()),
        ("Bollinger", [fmean(CLOSE[-20:]) + k * pstdev(CLOSE[-20:]) for k in (2, 0, -2)]),
        ("Stochastic", stochastic()),
        ("ADX", adx()),
        ("CCI", cci()),
        ("Donchian", [max(HIGH[-20:]), (max(HIGH[-20:]) + min(LOW[-20:])) / 2, min(LOW[-20:])]),
        ("Keltner", [ema(CLOSE, 20)[-1] + k * fmean(TRUE_RANGE[-10:]) for k in (2, 0, -2)]),
    ],
)
def test_an_indicator_has_metatraders_values(text, expected):
    lines = indicator(text).compute(BARS, BROKER).values()
    assert [line[-1] for line in lines] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "text", ["Ichimoku", "EMA(0)", "EMA(2.5)", "EMA(1,2)", "SMA(5000)", "EMA(.)"]
)
def test_a_wrong_indicator_is_refused_with_an_example(text):
    with pytest.raises(ValueError, match=r"[SE]MA\(20\)"):
        indicator(text)


def test_parabolic_sar_has_metatraders_values_through_its_reversals():
    assert line_of("Parabolic SAR", BARS)[20:].tolist() == pytest.approx(sar()[20:])


def test_supertrend_only_tightens_until_a_close_breaks_it():
    bars = candles(100, "100/101/99/100", "100/104/100/104", "104/105/103/104", "104/105/99/103")
    bars = bars.join([bars, candles("103/103/97/98", start=int(bars.time[-1]) + 60)])
    assert (line_of("Supertrend(1,1)", bars)[2:] / 100).tolist() == [100, 102, 102, 106]


@pytest.mark.parametrize(
    ("volumes", "expected"),
    [
        ([1, 3, 1, 1], [100, 103, 110, 115]),
        ([0, 0, 0, 0], [100, 102, 110, 115]),
        ([0, 3, 2, 0], [100, 104, 110, 110]),
    ],
)
def test_vwap_starts_with_the_brokers_day_and_needs_no_volume(volumes, expected):
    bars = candles(100, "103/106/103/103", 110, 120, start=from_iso("2024-03-04T21:58Z"))
    bars = replace(bars, volume=np.array(volumes, float))
    assert (line_of("VWAP", bars) / 100).tolist() == expected


@pytest.mark.parametrize("name", FORMULAS)
def test_after_its_warm_up_a_value_depends_on_neither_the_start_nor_a_mask(name):
    formula, bars = indicator(name), aggregate(walk(30), "M5", BROKER)[0]
    whole, warm_up = line_of(name, bars), formula.warm_up("M5")
    offset = 10_000 if formula.unit == "price" else 0
    for first in range(7, 4000, 190):
        later = line_of(name, bars[first : first + warm_up + 20].shifted(10_000))[-20:]
        assert later - offset == pytest.approx(whole[first + warm_up :][:20], abs=1e-6)


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("count", [0, 1, 2, 60])
def test_a_short_or_flat_history_gives_numbers_or_nothing(name, count):
    line = line_of(name, candles(*[100] * 60)[:count])
    assert np.isfinite(line).sum() == max(count - indicator(name).candles_needed + 1, 0)
    assert not np.isinf(line).any()


@pytest.mark.parametrize(
    ("text", "spelled"),
    [
        ("m5 close > m5 vwap", "M5 close > M5 VWAP"),
        ("M5 VWAP() < 1.1", "M5 VWAP < 1.1"),
        ("H1 close > H1 Parabolic SAR", "H1 close > H1 SAR(0.02,0.2)"),
        ("M5 close > H1 Donchian channel upper", "M5 close > H1 Donchian(20) upper"),
        ("H1 high >= H1 Donchian(10) upper", "H1 high >= H1 Donchian(10) upper"),
        ("H1 close < H1 Donchian(10) upper", "H1 close < H1 Donchian(10) upper"),
        ("H1 CCI(20) < -100", "H1 CCI(20) < -100"),
        ("H1 low < H1 keltner(20, 10, 1.5) lower", "H1 low < H1 Keltner(20,10,1.5) lower"),
    ],
)
def test_conditions_name_them(text, spelled):
    assert str(read_condition(text)) == spelled


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("M5 VWAP(20) > 1", "no arguments"),
        ("D1 close > D1 VWAP", "under D1"),
        ("H1 close > H1 SAR(2)", "steps from 0.001 to 1"),
        ("H1 close > H1 Donchian(20) upper", "never hold"),
        ("H1 low < H1 Donchian(20) lower", "never hold"),
    ],
)
def test_what_cannot_be_computed_or_cannot_hold_is_refused(text, reason):
    with pytest.raises(ValueError, match=reason):
        read_condition(text)


def test_a_data_package_takes_vwap_within_the_day_only():
    with pytest.raises(RefusedError, match="under D1"):
        session(data_package={"timeframes": [{"timeframe": "D1", "indicators": ["VWAP"]}]})


def test_a_condition_reads_vwap_from_the_last_closed_candle():
    bars = walk(2)
    closed = aggregate(bars[:2000], "M5", BROKER)[0]
    read = scenario(bars, FOREX).readings().value(read_value("M5 VWAP"), 2002)
    assert read == pytest.approx(line_of("VWAP", closed)[-1])
