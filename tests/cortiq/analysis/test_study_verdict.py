"""The rules of a study's answer, each from both sides."""

from statistics import NormalDist

import numpy as np
import pytest

from cortiq.analysis.evidence import Evidence, Tries
from cortiq.analysis.luck import Luck
from cortiq.analysis.metrics import Metrics
from cortiq.analysis.ranking import Entry, rank
from cortiq.analysis.study_verdict import judge_study
from cortiq.analysis.verdict import Finding, RunFacts, Verdict
from cortiq.analysis.what_if import Change, WhatIfResult

DAYS = 20


def entry(name, made=5.0, p=0.5, *, first=0, trades=40, tries=1, seed=0, said=(), **more):
    """`made` is in percent over its days. `wider` is what is left at a doubled spread."""
    wobble = np.random.default_rng([seed, *name.encode()]).normal(0, 0.1, DAYS)
    days = made / DAYS + wobble - wobble.mean()
    what_if = [
        WhatIfResult.model_construct(change=change, net_profit=more.get(key, made))
        for key, change in (("wider", Change(spread=8)), ("late", Change(delay=1)))
    ]
    evidence = Evidence.model_construct(
        luck=Luck.model_construct(p_value=p, p_value_same_bias=p),
        independent_trades=trades,
        tries=Tries(total=tries),
        what_if=what_if,
    )
    metrics = Metrics.model_construct(spread_cost=1)
    findings = [Finding(topic=topic, standing=standing, text="") for topic, standing in said]
    return Entry(
        run_id=f"{name} {first} {seed}",
        variant=name,
        symbol=more.get("symbol", "EURUSD"),
        period=(first, first + DAYS),
        capital=100,
        by_day=dict(enumerate(days.tolist(), first)),
        facts=RunFacts(metrics, "USD", "after_cutoff", more.get("cost", 0), "cancelled" in more),
        evidence=evidence,
        verdict=Verdict(headline="", standing="bad", findings=findings),
        control="control" in more,
    )


def others(count, made=0.0):
    return [entry(f"other {n}", made) for n in range(count)]


@pytest.mark.parametrize(
    ("entries", "standing", "said"),
    [
        ([entry("A", p=0.01), *others(4)], "good", "A beats chance and is really better"),
        ([entry("A", p=0.01), *others(5)], "bad", "really better than the others, but it could be"),
        ([entry("A", p=0.01), *others(1, 4.9)], "good", "not shown to be better than the other."),
        ([entry("A"), *others(2, 4.9)], "bad", "None of the 3 variants is shown to be really"),
        ([entry("A", 1, 0.001), *others(1, 9)], "good", "A beats chance, but is not shown"),
        ([entry("A", -1, 0.001)], "bad", "made no profit"),
        ([entry("A", p=0.001, trades=29)], "unknown", "too few trades"),
        ([entry("A", p=0.001, trades=15, first=n) for n in (0, 20)], "good", "beats chance"),
        ([entry("A", p=0.001, trades=15, seed=n) for n in (0, 1)], "unknown", "too few trades"),
        ([entry("A", p=0.1, first=n) for n in (0, 20)], "good", "beats chance"),
        ([entry("A", p=0.1, first=n) for n in (0, 19)], "bad", "could be luck"),
        ([entry("A", p=0.1, seed=n) for n in range(5)], "bad", "could be luck"),
        ([entry("A", p=0.04, seed=n, tries=3) for n in range(3)], "good", "beats chance"),
        ([entry("A", p=0.04, seed=n, tries=4) for n in range(3)], "bad", "could be luck"),
        ([entry("A", p=0.04), entry("base", 9, 0.001, control=True)], "good", "A beats chance"),
        ([entry("A", p=0.01, cancelled=True)], "doubt", "cut short"),
        ([entry("A", p=0.01, wider=2, cost=1.9)], "good", "beats chance"),
        ([entry("A", p=0.01, wider=2, cost=2)], "doubt", "may not survive real costs"),
        ([entry("A", p=0.01, late=0)], "doubt", "may not survive real costs"),
        ([entry("A", p=0.01, said=[("memory", "doubt")])], "good", "cannot rule out memory"),
        (
            [
                entry("A", p=0.01, said=[("memory", "good")]),
                entry("A", p=0.01, first=20, said=[("memory", "bad")]),
            ],
            "doubt",
            "could be the model's memory",
        ),
        ([], "unknown", "No run has finished"),
    ],
)
def test_the_answer(entries, standing, said):
    verdict = judge_study(entries, rank(entries))
    assert verdict.standing == standing and said in verdict.headline


def test_deleting_the_losers_does_not_help():
    kept = [entry("A", p=0.01)]
    assert judge_study(kept, rank(kept, planned=20), whole=False).standing == "bad"
    assert judge_study(kept, rank(kept, planned=2), whole=False).standing == "doubt"


def test_periods_add_up_and_repeats_are_averaged():
    runs = [entry("A", 2, 0.1), entry("A", 4, 0.1, seed=1), entry("A", 5, 0.1, first=20)]
    (pooled,) = rank(runs).variants
    assert (pooled.return_pct, pooled.independent_trades) == (8, 80)
    normal = NormalDist()
    assert pooled.p_value == pytest.approx(normal.cdf(normal.inv_cdf(0.1) * 2**0.5), rel=1e-3)


def test_tries_on_each_symbol_add_up():
    assert rank([entry("A", tries=3), entry("B", tries=2, symbol="XAUUSD")]).tries == 5


def test_walking_forward_scores_each_periods_best_in_the_next():
    made = {"A": (9, -3, 1), "B": (1, 1, 4)}
    runs = [entry(n, each, first=20 * i) for n, row in made.items() for i, each in enumerate(row)]
    steps = [(s.chosen, s.return_pct, s.average_pct) for s in rank(runs).walk_forward]
    assert steps == [("A", -3, -1), ("B", 4, 2.5)]
