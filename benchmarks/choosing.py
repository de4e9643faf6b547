"""Whether a study's answer and a held-out period fool a trader who picks the best of many."""

import math
import random
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from statistics import fmean

from benchmarks.harness import Figure
from cortiq.analysis.evidence import Evidence, HeldOut, evidence_of
from cortiq.analysis.evidence import measure as measure_evidence
from cortiq.analysis.paired import compare_by_day, results_by_day
from cortiq.analysis.ranking import Entry, rank
from cortiq.analysis.results import results
from cortiq.analysis.study_verdict import judge_study
from cortiq.analysis.verdict import RunFacts, judge
from cortiq.market.candles import Candles
from tests import builders, traders

DAYS, TOSSES, STUDIES, PLANTED, UNSEEN_MARKETS = 14, 20, 60, 15, 5
COIN = traders.sees_ahead(0.5, minutes=360)
# The luck test is most of the work. Trades that stand out by fewer standard errors than these are
# far from passing it, as one of 20 or alone, and are spared it.
AMONG_MANY, ALONE = 1.5, 0.5


def measure() -> list[Figure]:
    return [*_coin_tosses(), *_planted()]


@lru_cache(maxsize=1)
def _walk(market: int) -> Candles:
    return builders.walk(DAYS, market)


def _entry(habit: Callable, market: int, seed: int, worth_testing: float = ALONE) -> Entry:
    """On a random walk, at a cent a trade: with no costs at all, nothing could pass."""
    costs = {"spread": "none", "commission_per_lot": 0.1}
    scenario = builders.scenario(_walk(market), builders.FOREX, costs=costs)
    replay = traders.trade(scenario, habit, random.Random(f"{market} {seed}"))
    played = results(replay)
    facts = RunFacts(played.metrics, "USD", "after_cutoff", model_cost=0)
    nets = [trade.net for trade in played.trades]
    evidence = Evidence(lacking="It is far from passing.", independent_trades=len(nets))
    if sum(nets) > worth_testing * math.hypot(*nets):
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
    evidence = entry.evidence.model_copy(update={"held_out": held_out})
    return judge(entry.facts, evidence).standing == "good"


def _coin_tosses() -> list[Figure]:
    fooled: dict[str, list[bool]] = defaultdict(list)
    best = f"The best of {TOSSES} coin tosses"
    for market in range(STUDIES):
        study = [_entry(COIN, market, seed, AMONG_MANY) for seed in range(TOSSES)]
        ranking = rank(study)
        verdict = judge_study(study, ranking)
        for what, so in {
            f"{best} passes the study's verdict": verdict.standing == "good",
            f"{best} is called better than the rest": verdict.findings[0].standing == "good",
            f"Any of {TOSSES} passes there if all open it": any(
                _passes_held_out(each, TOSSES) for each in study
            ),
        }.items():
            fooled[what].append(so)
        for number in range(1, 1 + UNSEEN_MARKETS):
            unseen = _entry(COIN, 1000 * number + market, int(ranking.variants[0].name))
            fooled[f"{best} passes in the held-out period"].append(_passes_held_out(unseen, 1))
        for one, other in zip(study[::2], study[1::2], strict=True):
            pair = compare_by_day([one.by_day], [other.by_day])
            fooled["Of two coin tosses, one is called better"].append(pair.better or pair.worse)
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
