"""What one of several symbols is shown, though it holds few of its bars."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest

from cortiq.engine.viewer import MarketHistory
from cortiq.market.candles import Candles
from cortiq.market.stream import CandleStream, buffered
from cortiq.market.timeframes import aggregate
from tests.builders import scenario, walk

WHOLE = walk(20)
BARS = WHOLE[np.random.default_rng(1).random(len(WHOLE)) > 0.1]


def showing(*timeframes):
    frames = [{"timeframe": name, "candles": 2} for name in timeframes]
    return scenario(BARS, data_package={"timeframes": frames})


def recording(reads):
    def read(first, stop):
        copy = Candles.join([BARS[first:stop]])
        reads.append(weakref.ref(copy))
        return copy

    return CandleStream(BARS.time, read)


@pytest.mark.parametrize("timeframes", [("M1", "M15", "H4"), ("H1", "D1", "W1")])
@pytest.mark.parametrize("longer", [(), ("H1",)])
def test_its_frames_are_those_of_the_symbol_alone(monkeypatch, timeframes, longer):
    monkeypatch.setattr("cortiq.engine.viewer.SPAN_BARS", 3000)
    played = showing(*timeframes)
    given = {name: aggregate(WHOLE, name, played.session.broker)[0] for name in longer}
    played = replace(played, longer_history=given)
    alone, among_others = MarketHistory(played), MarketHistory(played, one_of_several=True)
    for bar in [*range(1, len(BARS), 397), 5000, 10]:
        assert among_others.frames(bar) == alone.frames(bar)


def test_it_lets_go_of_the_bars_that_its_candles_were_built_from():
    reads = []
    history = MarketHistory(replace(showing("H1"), bars=recording(reads)), one_of_several=True)
    assert history.frames(1000)[0].unfinished
    gc.collect()
    held = [len(bars) for read in reads if (bars := read())]
    assert len(held) == 1
    assert held[0] < len(BARS) / 2


def test_short_reads_that_move_forward_share_one_long_read():
    reads = []
    stream = buffered(recording(reads), 1000)
    for first in range(0, 1500, 50):
        assert stream[first : first + 10] == BARS[first : first + 10]
    assert len(reads) == 2
