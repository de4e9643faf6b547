import numpy as np
import pytest

from cortiq.analysis.paired import compare_by_day, results_by_day
from cortiq.analysis.rows import EquityPoints


def days(results, first=0):
    return dict(enumerate(map(float, results), first))


def test_days_add_up_to_the_return():
    empty = dict.fromkeys(("time", "equity", "drawdown", "buy_and_hold"), ())
    equity = EquityPoints(**empty, days=[7, 8], daily_equity=[2020, 1990])
    assert results_by_day(equity, 2000) == {7: 1.0, 8: -1.5}


def test_it_agrees_with_students_own_example():
    # The sleep data of 1908, with 0.1 for its one tie: t = 4.17 on 9 degrees of freedom.
    gains = [1.2, 2.4, 1.3, 1.3, 0.1, 1.0, 1.8, 0.8, 4.6, 1.4]
    found = compare_by_day([days(gains)], [days([0] * 10)])
    margin = 2.262 * np.std(gains, ddof=1) * 10**0.5
    assert (found.low, found.high) == pytest.approx((15.9 - margin, 15.9 + margin), abs=0.03)
    assert found.p_value == pytest.approx(0.0012, abs=0.0001)


def test_a_small_steady_lead_shows_through_a_wild_market():
    dice = np.random.default_rng(1)
    market = dice.normal(0, 3, 30)
    old, new = [days(market)], [days(market + dice.normal(0.1, 0.1, 30))]
    assert compare_by_day(new, old).sentence("v3", "v2").startswith("v3 is better than v2: +")
    assert compare_by_day(old, new).sentence("v2", "v3").startswith("v2 is worse than v3: -")


def test_equals_are_told_apart_one_time_in_twenty():
    pairs = np.random.default_rng(1).normal(0, 1, (1000, 2, 12))
    found = [compare_by_day([days(one)], [days(other)]) for one, other in pairs]
    assert 30 <= sum(each.better or each.worse for each in found) <= 70


def test_a_lead_within_the_models_own_noise_is_none():
    wobble = np.resize([0.01, -0.01], 20)
    old, moods = [days([0] * 20)], [days(wobble + mood) for mood in (0.5, -0.1)]
    assert compare_by_day([days(wobble + 0.2)], old).better
    found = compare_by_day(moods, old)
    assert not found.better
    assert found.sentence("v3", "v2").endswith("Asking again moves a result by about 8.49%.")


@pytest.mark.parametrize(
    ("other", "said"),
    [
        (days([1] * 20, first=20), "played no day in common"),
        (days([1] * 20), "made the same on each of 20 days"),
        (days([0] * 9 + [1] * 11), "they differ on only 9"),
        (days([0] * 10 + [1] * 10), "is better than"),
        (days([0] * 10, first=15), "+5.00% over 5 days"),
    ],
)
def test_only_shared_days_that_differ_are_evidence(other, said):
    assert said in compare_by_day([days([1] * 20)], [other]).sentence("A", "B")
