"""The calls that each starter needs, against the same playbook with the triggers of 0.1.0.

    python -m benchmarks calls
    python -m benchmarks.calls XAUUSD gold.csv EURUSD euro.csv [--timezone NY+7]

The first plays generated candles. The second plays each file with the starters of its symbol.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks import followers, workload
from benchmarks.__main__ import HEADING, row
from benchmarks.habits import whole_file
from benchmarks.harness import Figure
from cortiq.engine.days import trading_days
from cortiq.engine.replay import Replay
from cortiq.engine.trader import FunctionTrader
from cortiq.market.clock import BROKER_CLOCK, WEEK
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from services.starters.sample import starter_sessions


class Played(NamedTuple):
    """How many calls a follower took, and the time, side, SL and TP of each of its entries."""

    calls: int
    entries: list[tuple[int, str, int | None, int | None]]


def starters() -> list[Session]:
    return [each for each in starter_sessions().values() if each.name in followers.FOLLOWERS]


def follow(starter: Session, market: Scenario, old_triggers: bool = False) -> Played:
    session = starter.replace(filter={}) if old_triggers else starter
    scenario = replace(market, session=session.with_parameters({}))
    trader = FunctionTrader([scenario], lambda asked: followers.answer(asked.text, old_triggers))
    cycles = Replay(scenario).run(trader).cycles
    if error := next((cycle.decision.error for cycle in cycles if cycle.decision.error), None):
        raise ValueError(f"A reply for {starter.name} could not be used. {error}")
    entries = [
        (cycle.time, str(result.action.type), result.action.sl, result.action.tp)
        for cycle in cycles
        for result in cycle.results
        if result.action.type in ("BUY", "SELL") and not result.dropped
    ]
    return Played(len(cycles), entries)


def compare(starter: Session, market: Scenario, source: str) -> Figure:
    now, old = follow(starter, market), follow(starter, market, old_triggers=True)
    days = len(trading_days(replace(market, session=starter)))
    same = len(set(now.entries) & set(old.entries))
    return Figure(
        f"{starter.name}, {days} days of {source}; "
        f"entries: {len(now.entries)} now, {len(old.entries)} then, {same} the same",
        now.calls,
        "calls",
        "old triggers",
        old.calls,
    )


def measure() -> Iterator[Figure]:
    start, end = workload.START + 4 * WEEK, workload.START + 30 * WEEK
    market = Scenario(workload.session(), workload.SPEC, workload.candles(), start, end)
    for starter in starters():
        yield compare(starter, market, "generated candles")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", metavar="SYMBOL FILE", help="M1 candles")
    parser.add_argument("--timezone", default=BROKER_CLOCK)
    given = parser.parse_args()
    if len(given.files) % 2:
        parser.error("Give a symbol before each file.")
    print(HEADING)
    for symbol, file in zip(given.files[::2], map(Path, given.files[1::2]), strict=True):
        market = whole_file(symbol, file, given.timezone)
        for starter in starters():
            if starter.symbol == symbol:
                print(row(compare(starter, market, file.name)), flush=True)


if __name__ == "__main__":
    main()
