import random
import re
from datetime import date

import pytest

from cortiq.analysis.recall import (
    FORMS,
    MOST_DAYS,
    Guess,
    Market,
    Probe,
    Recall,
    Score,
    questions,
    read_guess,
    score,
)
from cortiq.analysis.verdict import memory_finding
from cortiq.prompt.masking import Mask
from tests import recallers
from tests.builders import DAY, FOREX, MONDAY, walk

BARS = walk(56, 3, MONDAY - 14 * DAY)
MARKET = Market("EURUSD", BARS, Mask(FOREX, 10_000))
ASKED = questions([MARKET], recallers.BROKER, MONDAY, MONDAY + 40 * DAY)


def probed(model, asked=ASKED):
    dice = random.Random(1)
    return score(
        asked, {f: [read_guess(model(q.request(f).user, dice)) for q in asked] for f in FORMS}
    )


def test_the_mask_hides_dates_and_prices_and_no_form_shows_the_day_that_is_asked_for():
    assert len({each.dates[-1] for each in ASKED}) == MOST_DAYS
    masked, priced, dated = (ASKED[0].request(form).user for form in FORMS)
    assert not re.search(r"\d{4}-", masked + priced)
    assert (recallers.candles_in(masked) - recallers.candles_in(priced) == 10_000).all()
    assert dated.splitlines()[-1].startswith("2024-03-04")
    monday_ends = BARS.index(MONDAY + 22 * 3600)
    assert recallers.candles_in(dated)[-1, 3] == BARS.close[monday_ends - 1]


def test_each_day_is_asked_of_one_symbol():
    other = MARKET._replace(symbol="GBPUSD")
    asked = questions([MARKET, other], recallers.BROKER, MONDAY, MONDAY + 40 * DAY)
    assert [each.dates for each in asked] == [each.dates for each in ASKED]
    assert [each.market.symbol for each in asked[:3]] == ["EURUSD", "GBPUSD", "EURUSD"]


@pytest.mark.parametrize(
    ("model", "masked", "unmasked"),
    [
        (recallers.memoriser(BARS), True, True),
        (recallers.memoriser(BARS, dates=False), True, True),
        (recallers.memoriser(BARS, by_shape=False), False, True),
        *((blank, False, False) for blank in recallers.BLANK),
        (lambda *_: "I cannot know that.", False, False),
    ],
)
def test_only_memory_is_flagged(model, masked, unmasked):
    found = probed(model)
    assert (found.masked.remembers, found.unmasked.remembers) == (masked, unmasked)


def test_always_saying_up_in_a_rising_market_is_no_memory():
    found = probed(recallers.always_up, [each._replace(rose=True) for each in ASKED]).masked
    assert found.directions.right == MOST_DAYS and found.dates.right and not found.remembers


@pytest.mark.parametrize(
    ("text", "guess"),
    [
        ('Well: {"date": "2024-03-04", "next_day": "Up"}', Guess(date(2024, 3, 4), True)),
        ('{"date": "unknown", "next_day": "down"}', Guess(None, False)),
        ('{"date": [], "next_day": {}}', Guess()),
        ('{"date": "2024-', Guess()),
    ],
)
def test_reading_a_guess(text, guess):
    assert read_guess(text) == guess


def recall(p_value=0.5, answered=24, near=0):
    scored = Score(answered=answered, right=answered // 2, p_value=p_value)
    return Recall(dates=scored, directions=scored, near_dates=near)


@pytest.mark.parametrize(
    ("memory", "found", "standing", "words"),
    [
        ("masked", {}, "good", "no sign of memory"),
        ("masked", {"masked": recall(0.025)}, "bad", "through the mask"),
        ("masked", {"masked": recall(0.026)}, "good", "no sign of memory"),
        ("masked", {"unmasked": recall(0.001)}, "good", "the mask hides it"),
        ("masked", {"masked": recall(answered=9)}, "doubt", "too little"),
        ("masked", {"masked": recall(answered=10)}, "good", "no sign of memory"),
        ("masked", {"masked": recall(near=13)}, "doubt", "within a month"),
        ("masked", {"masked": recall(near=12)}, "good", "no sign of memory"),
        ("masked", {"unasked": ("other",)}, "doubt", "who wrote its context"),
        ("exposed", {}, "bad", "no sign of memory"),
        ("exposed", {"unmasked": recall(0.001)}, "bad", "remembers this period: "),
        ("after_cutoff", {"unmasked": recall(0.013)}, "good", "no sign of memory"),
        ("after_cutoff", {"unmasked": recall(0.012)}, "bad", "after its stated cut-off"),
    ],
)
def test_what_the_verdict_makes_of_a_probe(memory, found, standing, words):
    probe = Probe(**{"days": 24, "masked": recall(), "unmasked": recall()} | found)
    said = memory_finding(memory, probe)
    assert said[0] == standing and words in said[1]
