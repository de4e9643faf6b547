"""Each case changes one thing about a result that passes, on either side of a rule."""

import random

import pytest

from cortiq.analysis import metrics
from cortiq.analysis.curve import equity_curve
from cortiq.analysis.evidence import Evidence, HeldOut, Measured, Tries, Whole, evidence_of, measure
from cortiq.analysis.luck import Luck
from cortiq.analysis.metrics import Metrics
from cortiq.analysis.rows import ChallengeResult
from cortiq.analysis.verdict import RunFacts, chance, judge, percent, shares
from cortiq.analysis.what_if import BreakEven, Change, WhatIfResult
from tests import traders
from tests.builders import FOREX, scenario, walk

PASSING = {
    "net": 1000,
    "positions": 100,
    "independent": 100,
    "p": 0.001,
    "p_same_bias": 0.001,
    "tries": 1,
    "whole": None,
    "held_out": None,
    "cancelled": False,
    "challenge": None,
    "model_cost": 10,
    "spread_cost": -200,
    "commission": 0,
    "at_double_spread": 800,
    "a_minute_late": 900,
    "memory": "after_cutoff",
    "errors": 0,
    "missing_pct": 0,
    "ambiguous": 0,
    "unavailable": {},
    "checked": True,
}


def verdict_with(**changes):
    given = PASSING | changes
    assert given.keys() == PASSING.keys()
    figures = Metrics.model_construct(
        net_profit=given["net"],
        trades=given["positions"],
        cycles=200,
        error_cycles=given["errors"],
        ambiguous_fills=given["ambiguous"],
        spread_cost=given["spread_cost"],
        slippage_cost=0,
        commission=given["commission"],
    )
    luck = Luck.model_construct(
        traders=1000, as_good=0, p_value=given["p"], p_value_same_bias=given["p_same_bias"]
    )
    nets = {Change(spread=5): given["at_double_spread"], Change(delay=1): given["a_minute_late"]}
    measured = Measured(
        positions=given["positions"],
        independent_trades=given["independent"],
        luck=luck if given["positions"] else None,
        usual_spread=5,
        what_if=[
            WhatIfResult(change=change, net_profit=net, trades=100, entries_lost=0)
            for change, net in nets.items()
        ],
        break_even=BreakEven(spread=25, commission=5) if given["net"] > 0 else None,
        missing_pct=given["missing_pct"],
        unavailable=given["unavailable"],
    )
    facts = RunFacts(
        figures,
        "USD",
        given["memory"],
        model_cost=given["model_cost"],
        cancelled=given["cancelled"],
        checked=given["checked"],
        challenge=given["challenge"],
    )
    evidence = evidence_of(measured, Tries(total=given["tries"]), given["whole"])
    return judge(facts, evidence.model_copy(update={"held_out": given["held_out"]}))


def opened(times, wholly=True):
    return HeldOut(start=0, openings=times, wholly=wholly)


def whole(net, p_value):
    return Whole(start=0, end=86_400, net_profit=net, p_value=p_value)


PASSES = "good", "beats chance and survives costs, in this period"
TOO_FEW = "unknown", "too little evidence"
NO_PROFIT = "bad", "made no profit"
LUCK, MAYBE_LUCK = ("bad", "could be luck"), ("doubt", "could be luck")
PART, UNTESTED_PART = ("bad", "that does not pass"), ("doubt", "that is untested")
COSTS, FLAWED = ("doubt", "may not survive real costs"), ("doubt", "flawed replies")

UNDECIDED = ChallengeResult(outcome="undecided", trading_days=3)
WON = ChallengeResult(outcome="passed", trading_days=4, time=60, rule="profit target")
LOST = ChallengeResult(outcome="failed", trading_days=4, time=60, rule="daily loss")

# What changes; the headline; and every finding that is not good.
CASES = {
    "nothing": ({}, PASSES, {}),
    "no trades": ({"positions": 0, "independent": 0, "net": 0}, TOO_FEW, {"trades": "unknown"}),
    "29 independent": ({"independent": 29}, TOO_FEW, {"trades": "unknown", "luck": "unknown"}),
    "30 independent": ({"independent": 30}, PASSES, {}),
    "breaks even": ({"net": 0}, NO_PROFIT, {"costs": "bad"}),
    "a loss smaller than luck's": ({"net": -1}, NO_PROFIT, {"costs": "bad"}),
    "a cent of profit, and no known cost": (
        {"net": 0.01, "at_double_spread": 0.01, "model_cost": None},
        PASSES,
        {},
    ),
    "p just under the level": ({"p": 0.0499}, PASSES, {}),
    "p just over the level": ({"p": 0.0501}, LUCK, {"luck": "bad"}),
    "worse than nearly all": ({"p": 0.99, "p_same_bias": 0.99}, LUCK, {"luck": "bad"}),
    "ahead of the trend": ({"p_same_bias": 0.0499}, PASSES, {}),
    "rode the trend": ({"p_same_bias": 0.0501}, MAYBE_LUCK, {"luck": "doubt"}),
    "best of 5": ({"p": 0.01, "tries": 5}, PASSES, {}),
    "best of 6": ({"p": 0.01, "tries": 6}, MAYBE_LUCK, {"luck": "doubt"}),
    "best of 6 by trend": ({"p_same_bias": 0.01, "tries": 6}, MAYBE_LUCK, {"luck": "doubt"}),
    "strong, best of 500": ({"p": 1e-5, "p_same_bias": 1e-5, "tries": 500}, PASSES, {}),
    "held out, opened once": ({"held_out": opened(1)}, ("good", "on held-out candles"), {}),
    "held out in part": ({"held_out": opened(1, wholly=False)}, PASSES, {"holdout": "doubt"}),
    "held out, opened 5 times": ({"p": 0.01, "held_out": opened(5)}, PASSES, {"holdout": "doubt"}),
    "held out, opened 6 times": (
        {"p": 0.01, "held_out": opened(6)},
        MAYBE_LUCK,
        {"holdout": "bad"},
    ),
    "cancelled": ({"cancelled": True}, MAYBE_LUCK, {"luck": "doubt"}),
    "a challenge passed at half the level": ({"challenge": WON, "p": 0.0249}, PASSES, {}),
    "a challenge passed above that": (
        {"challenge": WON, "p": 0.0251},
        MAYBE_LUCK,
        {"luck": "doubt"},
    ),
    "a challenge undecided": (
        {"challenge": UNDECIDED, "p": 0.049},
        PASSES,
        {"challenge": "unknown"},
    ),
    "a challenge failed in profit": (
        {"challenge": LOST},
        ("doubt", "failed its challenge"),
        {"challenge": "bad"},
    ),
    "part of a loss": ({"whole": whole(-962, 0.001)}, PART, {"period": "bad"}),
    "part of nothing gained": ({"whole": whole(0, None)}, PART, {"period": "bad"}),
    "part of a lucky profit": ({"whole": whole(500, 0.0501)}, PART, {"period": "bad"}),
    "part of a pass": ({"whole": whole(500, 0.0499)}, PASSES, {}),
    "part of a cent that passes": ({"whole": whole(0.01, 0.001)}, PASSES, {}),
    "part of a best of 2": ({"whole": whole(500, 0.03), "tries": 2}, PART, {"period": "bad"}),
    "part of a deleted profit": ({"whole": whole(500, None)}, UNTESTED_PART, {"period": "doubt"}),
    "a bad part of a pass": ({"whole": whole(500, 0.001), "p": 0.5}, LUCK, {"luck": "bad"}),
    "the model takes it all": ({"model_cost": 1000}, COSTS, {"costs": "bad"}),
    "the model and a wider spread do": ({"model_cost": 800}, COSTS, {"costs": "doubt"}),
    "a dollar is left": ({"model_cost": 799}, PASSES, {}),
    "an unpriced model": ({"model_cost": None}, PASSES, {}),
    "no trading costs": ({"spread_cost": 0}, COSTS, {"costs": "doubt"}),
    "commission alone": ({"spread_cost": 0, "commission": -70}, PASSES, {}),
    "gone at twice the spread": ({"at_double_spread": 0}, COSTS, {"costs": "doubt"}),
    "gone a minute late": ({"a_minute_late": 0}, COSTS, {"costs": "doubt"}),
    "a cent left a minute late": ({"a_minute_late": 0.01}, PASSES, {}),
    "fixed rules": ({"memory": "no_memory"}, PASSES, {}),
    "masked": ({"memory": "masked"}, ("good", "cannot rule out memory"), {"memory": "doubt"}),
    "exposed": ({"memory": "exposed"}, ("doubt", "the model's memory"), {"memory": "bad"}),
    "5% of each flaw": ({"errors": 10, "missing_pct": 5, "ambiguous": 5}, PASSES, {}),
    "more errors": ({"errors": 11}, FLAWED, {"quality": "doubt"}),
    "more gaps": ({"missing_pct": 5.1}, FLAWED, {"quality": "doubt"}),
    "more ambiguous fills": ({"ambiguous": 6}, FLAWED, {"quality": "doubt"}),
    "an indicator warms up": ({"unavailable": {"M5 SMA(9)": 5}}, PASSES, {}),
    "it takes longer": ({"unavailable": {"M5 SMA(9)": 5.5}}, PASSES, {"inputs": "doubt"}),
    "an indicator half the time": ({"unavailable": {"D1 SMA(9)": 50}}, PASSES, {"inputs": "doubt"}),
    "mostly no indicator": (
        {"unavailable": {"H1 RSI(14)": 1, "D1 SMA(9)": 50.5}},
        ("doubt", "lacked data"),
        {"inputs": "bad"},
    ),
    "unchecked": ({"checked": False}, PASSES, {"checks": "doubt"}),
    "luck before memory and costs": (
        {"p": 0.2, "memory": "exposed", "a_minute_late": -1},
        LUCK,
        {"luck": "bad", "memory": "bad", "costs": "doubt"},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_verdict(name):
    changes, (standing, words), objections = CASES[name]
    verdict = verdict_with(**changes)
    assert verdict.standing == standing and words in verdict.headline
    assert {f.topic: f.standing for f in verdict.findings if f.standing != "good"} == objections


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"positions": 60, "independent": 60}, "or more, at even stakes; 55% would take about 620"),
        (
            {"positions": 900, "independent": 700},
            "worth 700 independent, can detect an edge of 55%",
        ),
        ({"independent": 30, "tries": 10**6}, "could detect no edge"),
        ({"p": 0.051}, "(p = 0.051)"),
        ({"model_cost": None}, "The model's cost is not counted."),
        ({"model_cost": 1200}, "takes all of the profit: -200.00 USD"),
        ({"at_double_spread": -5}, "gone at 25 points more spread; the usual is 5"),
        ({"whole": whole(-962, None)}, "-962.00 USD over a longer period"),
        ({"unavailable": {"the calendar": 100}}, "the calendar in 100%"),
        ({"checked": False}, "unchecked"),
        ({"positions": 0, "independent": 0}, "There are no trades"),
        ({"positions": 1, "independent": 1}, "1 trade is too few"),
        ({"positions": 619, "independent": 619}, "55% wins or more, at even stakes."),
        ({"p_same_bias": 0.3}, "the market's direction may explain it"),
        ({"net": -5}, "no profit after costs: -5.00 USD"),
        ({"at_double_spread": 0}, "It barely survives costs"),
        ({}, "Better than chance: 0 of 1,000"),
        ({"tries": 2}, "also as one of 2 tries"),
        ({"missing_pct": 0.05}, "Error cycles 0%, data gaps under 0.1%, ambiguous fills 0%."),
        ({"a_minute_late": -3}, "not a minute's delay: -3.00 USD"),
        ({"positions": 2, "independent": 2}, "2 trades are too few"),
        ({"positions": 35, "independent": 24}, "30 independent trades. These 35 count as only 24"),
        ({"unavailable": {"A": 10, "B": 20}}, "A in 10%, B in 20%"),
        ({"p": 0.00002}, "did as well (p < 0.001)."),
    ],
)
def test_what_the_findings_say(changes, words):
    assert any(words in finding.text for finding in verdict_with(**changes).findings)


@pytest.mark.parametrize(
    ("p_value", "shown"), [(0.0004, "< 0.001"), (0.0005, "0.001"), (0.099, "0.099"), (0.1, "0.10")]
)
def test_how_a_p_value_is_shown(p_value, shown):
    assert chance(p_value) == shown


@pytest.mark.parametrize(("share", "shown"), [(0, "0%"), (0.09, "under 0.1%"), (0.1, "0.1%")])
def test_how_a_share_is_shown(share, shown):
    assert percent(share) == shown


@pytest.mark.parametrize("ambiguous", [1, 2])
def test_a_flaw_in_the_only_cycle_and_trade_is_all_of_them(ambiguous):
    only = Metrics.model_construct(cycles=1, error_cycles=1, trades=1, ambiguous_fills=ambiguous)
    assert shares(only, Evidence()) == {"error cycles": 100, "ambiguous fills": 100}


def judged(habit, seed, days=3, **session):
    played = scenario(walk(days, seed), FOREX, **session)
    replay = traders.trade(played, habit, random.Random(seed))
    facts = RunFacts(metrics.measure(replay, equity_curve(replay)), "USD", "no_memory")
    return facts, evidence_of(measure(replay))


@pytest.mark.parametrize(
    ("accuracy", "standing", "luck"),
    [(0.85, "good", "good"), (0.5, "bad", "bad"), (0.15, "bad", "bad")],
)
def test_a_replay_alone_is_judged_by_how_often_it_was_right(accuracy, standing, luck):
    verdict = judge(*judged(traders.sees_ahead(accuracy), 2))
    assert (verdict.standing, verdict.findings[1].standing) == (standing, luck)


def test_an_unfinished_run_gets_no_verdict():
    facts, _ = judged(traders.brackets, 1, days=1)
    verdict = judge(facts, Evidence(lacking="Not yet."))
    assert (verdict.standing, verdict.headline) == ("unknown", "Not yet.")
    assert [finding.topic for finding in verdict.findings] == ["memory", "quality", "checks"]


def test_the_share_of_prompts_without_an_indicator_is_measured():
    shown = {"timeframe": "H1", "indicators": ["SMA(18)", "SMA(500)"]}
    _, evidence = judged(traders.tosses_hourly, 1, days=1, data_package={"timeframes": [shown]})
    assert evidence.unavailable == {"H1 SMA(18)": 75, "H1 SMA(500)": 100}
