from dataclasses import replace

import numpy as np
import pytest

from cortiq.market.candles import Candles
from cortiq.market.clock import DAY, HOUR, clock, from_iso
from cortiq.market.history import History
from cortiq.market.timeframes import SECONDS, aggregate
from tests.builders import walk

BROKER = clock("NY+7")
# Across the American change of clocks.
WHOLE = walk(40, start=from_iso("2024-02-11T00:00Z"))
SEAM = from_iso("2024-03-13T10:17Z")


def longer(*timeframes, broker=BROKER):
    return {name: aggregate(WHOLE, name, broker)[0] for name in timeframes}


def seen(bars, time, timeframe, history, broker=BROKER):
    frame = History(bars, timeframe, broker, ["EMA(3)"], history).as_of(bars.index(time), 2000)
    return frame.closed, frame.unfinished, np.nan_to_num(frame.lines[0].values).tolist()


@pytest.mark.parametrize(
    ("timeframe", "given", "wait"),
    [
        ("H1", ["H1"], HOUR),
        ("H4", ["H1"], HOUR),
        ("D1", ["H1"], HOUR),
        ("W1", ["H1", "D1"], HOUR),
        ("D1", ["D1"], DAY),
        ("W1", ["D1"], DAY),
    ],
)
@pytest.mark.parametrize("older", [0, 5000], ids=["before the bars", "in a hole"])
def test_longer_history_shows_what_all_of_the_minutes_would(timeframe, given, wait, older):
    bars = Candles.join([WHOLE[:older], WHOLE[WHOLE.index(SEAM) :]])
    for time in (SEAM + wait, SEAM + 6 * DAY):
        assert seen(bars, time, timeframe, longer(*given)) == seen(WHOLE, time, timeframe, {})


@pytest.mark.parametrize("timeframe", ["H1", "H4", "D1", "W1"])
@pytest.mark.parametrize("broker", ["NY+7", "Asia/Kolkata"])
@pytest.mark.parametrize("source", ["NY+7", "UTC", "Asia/Tokyo"])
@pytest.mark.parametrize("seam", [SEAM, from_iso("2024-03-13T18:10Z")])
def test_no_candle_is_seen_before_it_has_closed(timeframe, broker, source, seam):
    bars, history = WHOLE[WHOLE.index(seam) :], longer("H1", "D1", broker=clock(source))
    for time in range(seam, seam + 16 * HOUR, 95 * 60 // 3):
        spoiled = {
            name: replace(c, high=np.where(c.time + SECONDS[name] > time + 59, 10**9, c.high))
            for name, c in history.items()
        }
        closed, unfinished, _ = seen(bars, time, timeframe, spoiled, clock(broker))
        assert closed.high.max(initial=0) < 10**9
        assert len(closed) > 3 or (broker, timeframe) == ("Asia/Kolkata", "H4")
        assert not unfinished or unfinished.high < 10**9


@pytest.mark.parametrize("timeframe", ["M15", "H1", "D1"])
def test_minutes_win_wherever_there_are_any(timeframe):
    bars = WHOLE[WHOLE.index(from_iso("2024-03-12T21:00Z")) :]
    other = {name: candles.shifted(50) for name, candles in longer("H1", "D1").items()}
    alone = seen(bars, SEAM + DAY, timeframe, {})
    closed, unfinished, _ = seen(bars, SEAM + DAY, timeframe, other)
    assert (closed[-len(alone[0]) :], unfinished) == alone[:2]
    assert (len(closed) > len(alone[0])) == (timeframe != "M15")
