import numpy as np
import pytest

from cortiq.market.clock import from_iso
from cortiq.market.spreads import with_missing_spreads_filled
from cortiq.session.money import Costs
from cortiq.trading.costs import spreads
from tests.builders import FOREX, candles

PAIR = FOREX.replace(spread=8, rollover_extra_spread=9)
METAL = PAIR.replace(rollover_break_minutes=60)
CASES = {
    "an ordinary minute": (PAIR, "01-10T21:54", 0, 8),
    "just before 17:00 in New York": (PAIR, "01-10T21:55", 0, 11),
    "the rollover": (PAIR, "01-10T22:00", 0, 35),
    "its third minute": (PAIR, "01-10T22:02", 0, 35),
    "its fourth": (PAIR, "01-10T22:03", 0, 22),
    "the rest of its hour": (PAIR, "01-10T22:07", 0, 17),
    "the hour after": (PAIR, "01-10T23:00", 0, 11),
    "two hours later": (PAIR, "01-11T00:00", 0, 8),
    "in summer, an hour earlier": (PAIR, "07-10T21:00", 0, 35),
    "as the week opens": (PAIR, "01-07T22:00", 0, 35),
    "as trading resumes after a break": (METAL, "01-10T23:00", 0, 35),
    "an hour after it resumed": (METAL, "01-11T00:00", 0, 11),
    "a recorded spread is not widened": (PAIR, "01-10T22:00", 12, 12),
    "but is at least the typical one": (PAIR, "01-10T22:00", 2, 8),
    "a spec that asks for no widening": (FOREX, "01-10T22:00", 0, FOREX.spread),
}


@pytest.mark.parametrize(("spec", "time", "recorded", "charged"), CASES.values(), ids=CASES)
def test_the_typical_spread(spec, time, recorded, charged):
    bars = candles(1.1, spec=spec, start=from_iso(f"2024-{time}Z"), spread=recorded)
    assert spreads(bars, spec, Costs()).tolist() == [charged]


def test_no_spread_means_none_at_the_rollover_too():
    bars = candles(1.1, spec=PAIR, start=from_iso("2024-01-10T22:00Z"))
    assert spreads(bars, PAIR, Costs(profile="zero")).tolist() == [0]


def test_a_recorded_zero_stands_until_a_day_of_bars_has_recorded_nothing():
    bars = candles(*[1.1] * 1442, spec=PAIR, start=from_iso("2024-01-10T22:00Z"))
    bars.spread[1] = 3
    filled = with_missing_spreads_filled(bars, PAIR)[:].spread
    assert np.array_equal(filled, [35, 3, *[0] * 1439, 35])
