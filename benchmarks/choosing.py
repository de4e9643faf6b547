"""Whether a study's answer and a held-out period fool a trader who picks the best of many."""

import random
from collections.abc import Callable
from statistics import fmean

from benchmarks.harness import Figure
from cortiq.analysis.evidence import HeldOut, Tries, evidence_of
from cortiq.analysis.evidence import measure as measure_evidence
from cortiq.analysis.paired import compare_by_day, results_by_day
from cortiq.analysis.ranking import Entry, rank
from cortiq.analysis.results import results
from cortiq.analysis.study_verdict import judge_study
from cortiq.analysis.verdict import RunFacts, judge
from cortiq.engine.replay import Replay
from tests import builders, traders

DAYS, TOSSES = 14, 20
# Playing is the cost, so each market's traders are played once and drawn into many studies.
MARKETS, TRADERS, STUDIES = 6, 40, 50
PLANTED = 20
COIN = traders.sees_ahead(0.5, minutes=180)


def measure() -> list[Figure]:
    return [*_coin_tosses(), *_planted()]


def _entry(habit: Callable, market: int, seed: int) -> Entry:
    """On a random walk, with a token commission: costs hide no false pass."""
    bars, costs = builders.walk(DAYS, market), {"spread": "none", "commission_per_lot": 0.01}
    scenario = builders.scenario(bars, builders.FOREX, costs=costs)
    replay: Replay = traders.trade(scenario, habit, random.Random(f"{market} {seed}"))
    played = results(replay)
    facts = RunFacts(played.metrics, "USD", "after_cutoff", model_cost=0)
    evidence = evidence_of(measure_evidence(replay))
    return Entry(
        run_id=str(seed),
        variant=str(seed),
        symbol="EURUSD",
        period=(scenario.start, scenario.end),
        capital=scenario.capital,
        by_day=results_by_day(played.equity, scenario.capital),
        facts=facts,
        evidence=evidence,
        verdict=judge(facts, evidence),
    )


def _passes_held_out(entry: Entry, openings: int) -> bool:
    """Each opening is on other dates, so only the count of openings knows of the rest."""
    held_out = HeldOut(start=entry.period[0], openings=openings, wholly=True)
    evidence = entry.evidence.model_copy(update={"held_out": held_out, "tries": Tries()})
    return judge(entry.facts, evidence).standing == "good"


def _coin_tosses() -> list[Figure]:
    dice, fooled = random.Random(1), dict[str, list[bool]]()
    fields = [[_entry(COIN, market, n) for n in range(TRADERS)] for market in range(MARKETS)]
    for market, field in enumerate(fields):
        for _ in range(STUDIES):
            study = dice.sample(field, TOSSES)
            ranking = rank(study)
            verdict, first = judge_study(study, ranking), int(ranking.variants[0].name)
            # The same trader, with new tosses, on a market that the study did not see.
            unseen = fields[market - 1]
            pair = compare_by_day([study[0].by_day], [study[1].by_day])
            for what, so in {
                "passes the study's verdict": verdict.standing == "good",
                "is called really better than the rest": verdict.findings[0].standing == "good",
                "passes in the held-out period": _passes_held_out(unseen[first], 1),
                "passes there when all 20 open it": any(
                    _passes_held_out(unseen[int(each.variant)], TOSSES) for each in study
                ),
            }.items():
                fooled.setdefault(f"The best of {TOSSES} coin tosses {what}", []).append(so)
            told_apart = pair.better or pair.worse
            fooled.setdefault("Of two coin tosses, one is called better", []).append(told_apart)
    return [Figure(what, 100 * fmean(so), "%") for what, so in fooled.items()]


def _planted() -> list[Figure]:
    habits = (traders.sees_ahead(0.8, minutes=180), COIN, COIN)
    found = []
    for market in range(100, 100 + PLANTED):
        study = [_entry(habit, market, seed) for seed, habit in enumerate(habits)]
        ranking = rank(study)
        verdict = judge_study(study, ranking)
        found.append(ranking.variants[0].name == "0" and verdict.standing == "good")
    what = "One playbook of three, right 8 times in 10, comes first and passes"
    return [Figure(what, 100 * fmean(found), "%")]
