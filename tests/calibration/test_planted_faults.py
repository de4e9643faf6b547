"""A calibration is worth something only if it can fail. Each fault is planted in the real code."""

import inspect
import sys
import textwrap

import pytest

from cortiq.calibration.selftest import selftest
from cortiq.engine.viewer import Viewer
from cortiq.trading.feed import PriceFeed
from cortiq.trading.matching import MatchingEngine
from cortiq.trading.portfolio import Portfolio
from tests.calibration.random_cases import assert_engines_agree, random_case, second_book

# The method, what is replaced in it, and the calibration that has to notice.
FAULTS = {
    "an off-by-one fill": (PriceFeed.seek, "opens[row]", "opens[row - 1]", "step"),
    "TP before SL": (
        MatchingEngine._settle_doubt,
        "[] if stopped else surely_won",
        "surely_won",
        "both_levels",
    ),
    "a short's sign": (Portfolio.close, "position.side * (price", "(price", "mirroring"),
    "a cost on position": (
        Portfolio.close,
        "cents(at_entry + pricing.commission(steps, feed.bar, price))",
        "cents(at_entry * (feed.time - position.fill.time) / 60)",
        "turnover",
    ),
    "state between runs": (
        Portfolio.__init__,
        "self.balance = cents(scenarios[0].capital)",
        "self.balance = cents(scenarios[0].capital) + len(RUNS); RUNS.append(0)",
        "independence",
    ),
    "a peek": (Viewer.view, "due.bar - 1", "due.bar", "no_look_ahead"),
}


@pytest.fixture(params=FAULTS)
def planted(request, monkeypatch):
    method, old, new, catcher = FAULTS[request.param]
    source, module = textwrap.dedent(inspect.getsource(method)), sys.modules[method.__module__]
    assert old in source
    scope = vars(module) | {"RUNS": []}
    exec(source.replace(old, new), scope)
    owner, name = method.__qualname__.split(".")
    monkeypatch.setattr(getattr(module, owner), name, scope[name])
    return catcher


def test_the_selftest_catches_a_planted_fault(planted):
    assert next(reading for reading in selftest() if reading.name == planted).fault


@pytest.mark.parametrize("planted", [*FAULTS][:5], indirect=True)
def test_the_second_engine_catches_it_too(planted):
    with pytest.raises(AssertionError):
        for seed in range(60):
            assert_engines_agree(case := random_case(seed), *second_book(case))
