"""How often the verdict passes traders without skill on real candles, and how often it finds an
edge that was planted.

    python -m benchmarks.habits XAUUSD gold.csv EURUSD euro.csv [--seeds 200] [--timezone NY+7]
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import scratch_home
from cortiq.analysis import metrics
from cortiq.analysis.bets import bets_of
from cortiq.analysis.curve import equity_curve
from cortiq.analysis.evidence import Tries, Whole, evidence_of, measure
from cortiq.analysis.inference import LEVEL, best_of
from cortiq.analysis.luck import luck_test
from cortiq.analysis.verdict import FEWEST_TRADES, RunFacts, judge
from cortiq.engine.fixed import FixedDecision, book_fixed
from cortiq.engine.replay import Replay
from cortiq.market.clock import BROKER_CLOCK, DAY, WEEK
from cortiq.session.scenario import Scenario
from services.data.files.answers import Answers
from services.data.files.candle_file import read_candle_files
from services.data.importing import import_candles
from services.runs.preflight.plan import plan
from services.runs.preflight.request import RunRequest
from tests import builders, traders

# So much that no habit meets the risk share or runs out of margin.
CAPITAL = 10**7
# Each run has one week, or two for a habit that trades too seldom to be judged on one.
SLOW = (traders.tiny_targets, traders.widens_its_stop, traders.scales_out, traders.trails)
# A run is spared the full tests where a rough luck test, from few moments, is far from passing.
ROUGH_MOMENTS, HOPELESS = 4, 0.3
COLUMNS = ("Judged", "In profit", "Beats chance", "Passes")

# Plays one seed, and gives the replay with what is known of earlier tries.
Trial = Callable[[Scenario, random.Random], tuple[Replay, Tries, Whole | None]]


def whole_file(symbol: str, path: Path, timezone: str) -> Scenario:
    """As `cortiq run` would play it, with the symbol's preset and the default costs."""
    with scratch_home() as home:
        found = import_candles(home, read_candle_files([path]), symbol, Answers(timezone))
        session = builders.session(symbol=symbol)
        request = RunRequest(session, found.first, found.last, capital=CAPITAL)
        return plan(home, request).ready()[1][0]


def some_weeks(scenario: Scenario, weeks: int, dice: random.Random) -> Scenario:
    start = dice.randrange(scenario.start, scenario.end - weeks * WEEK, 60)
    end = start + weeks * WEEK
    return replace(scenario, bars=scenario.bars.between(start - DAY, end)[:], start=start, end=end)


def once(
    habit: Callable, scenario: Scenario, dice: random.Random
) -> tuple[Replay, Tries, Whole | None]:
    played = some_weeks(scenario, 2 if habit in SLOW else 1, dice)
    return traders.trade(played, habit, dice), Tries(), None


def best_part(scenario: Scenario, dice: random.Random) -> tuple[Replay, Tries, Whole | None]:
    """Plays two weeks, and then only their best stretch, with both ends chosen in hindsight."""
    whole = traders.trade(some_weeks(scenario, 2, dice), traders.tosses_hourly, dice)
    bets, times = bets_of(whole), whole.scenario.bars.time
    totals = np.cumsum([0, *(bet.net for bet in bets)])[:-1]
    firsts, stops = np.triu_indices(len(totals), FEWEST_TRADES + 1)
    best = (totals[stops] - totals[firsts]).argmax()
    start, end = (times.item(bets[index[best]].bar) for index in (firsts, stops))
    part = Replay(replace(whole.scenario, start=start, end=end))
    cycles = (cycle for cycle in whole.cycles if start <= cycle.time < end)
    book_fixed(part, (FixedDecision(c.time, c.symbol, c.held_fixed()) for c in cycles))
    net = sum(bet.net for bet in bets) / 100
    luck = luck_test(whole, bets) if net > 0 and not hopeless(whole, Tries(total=2)) else None
    p_value = luck.worse_p_value if luck else None
    played = Whole(start=times.item(0), end=times.item(-1), net_profit=net, p_value=p_value)
    return part, Tries(total=2), played


def best_of_ten(scenario: Scenario, dice: random.Random) -> tuple[Replay, Tries, Whole | None]:
    played = some_weeks(scenario, 1, dice)
    runs = [traders.trade(played, traders.tosses_hourly, dice) for _ in range(10)]
    return max(runs, key=lambda run: run.portfolio.balance), Tries(versions=10, total=10), None


def trials() -> Iterator[tuple[str, Trial]]:
    for habit in traders.WITHOUT_SKILL + traders.WITH_MANAGED_ORDERS:
        yield habit.__name__.replace("_", " ").capitalize(), partial(once, habit)
    yield "Shows the best part of two weeks", best_part
    yield "Shows the best of ten tries", best_of_ten
    yield "Planted edge: right 7 times in 10", partial(once, traders.sees_ahead(0.7, minutes=90))


def hopeless(replay: Replay, tries: Tries, whole: Whole | None = None) -> bool:
    if whole and (whole.p_value is None or best_of(whole.p_value, tries.total) > LEVEL):
        return True
    rough = luck_test(replay, bets_of(replay), moments=ROUGH_MOMENTS)
    return best_of(rough.p_value, tries.total) > HOPELESS


def outcomes(replay: Replay, tries: Tries, whole: Whole | None, exact: bool) -> Iterator[str]:
    """The columns that a run counts in. One that cannot pass is spared the costly tests."""
    if len(bets_of(replay)) < FEWEST_TRADES:
        return
    yield "Judged"
    if sum(trade.net for trade in replay.portfolio.trades) <= 0:
        return
    yield "In profit"
    if not exact and hopeless(replay, tries, whole):
        return
    evidence = evidence_of(measure(replay), tries, whole)
    figures = metrics.measure(replay, equity_curve(replay))
    verdict = judge(RunFacts(figures, "USD", "no_memory"), evidence)
    standings = {finding.topic: finding.standing for finding in verdict.findings}
    if standings["luck"] == standings.get("period", "good") == "good":
        yield "Beats chance"
    if verdict.standing == "good":
        yield "Passes"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", metavar="SYMBOL FILE", help="M1, three weeks or more")
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--timezone", default=BROKER_CLOCK)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of habits' names")
    parser.add_argument("--exact", action="store_true", help="test every run in profit in full")
    given = parser.parse_args()
    if len(given.files) % 2:
        parser.error("Give a symbol before each file.")
    markets = {
        symbol: whole_file(symbol, Path(file), given.timezone)
        for symbol, file in zip(given.files[::2], given.files[1::2], strict=True)
    }
    print(f"Percent of {given.seeds} runs, on {' / '.join(markets)}\n")
    print(f"| Habit | {' | '.join(COLUMNS)} |\n" + "| --- " * (len(COLUMNS) + 1) + "|")
    for name, trial in trials():
        if not any(part.lower() in name.lower() for part in given.only):
            continue
        counts = [
            Counter(
                column
                for seed in range(given.seeds)
                for column in outcomes(
                    *trial(scenario, random.Random(f"{name} {seed}")), given.exact
                )
            )
            for scenario in markets.values()
        ]
        cells = (
            " / ".join(f"{100 * count[column] / given.seeds:g}" for count in counts)
            for column in COLUMNS
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
