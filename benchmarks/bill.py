"""What a year of each starter costs: with Cortiq 0.1.0, now, and asking at every candle in JSON.

    git worktree add ../cortiq-0.1.0 0450f3e
    python -m benchmarks.bill ../cortiq-0.1.0 [--weeks 52]

Each version runs its own starters through its own command line, on the same generated candles.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import tomlkit

from benchmarks import followers, tariff
from benchmarks.json_prompt import as_json
from benchmarks.tariff import Block, Ledger, TariffServer
from cortiq.engine.replay import Replay
from cortiq.engine.trader import Prompter
from cortiq.market.candles import PRICES
from cortiq.market.clock import WEEK, from_iso, iso
from cortiq.market.generated import forex_minutes, random_walk
from cortiq.session.session import Session
from services.runs.preflight.plan import plan
from services.runs.preflight.request import RunRequest
from services.starters.sample import starter_sessions
from services.store.home import Home

HERE = Path(__file__).parent.parent
START, WARM_UP = from_iso("2025-01-06T00:00Z"), 6 * WEEK
# Digits, and in points the first price and a typical minute's move.
MARKETS = {"EURUSD": (5, 110_000, 12), "XAUUSD": (2, 260_000, 70)}


class Bills(NamedTuple):
    """One starter's ledgers, and the trades that each version made."""

    every_candle: Ledger
    released: Ledger
    system_cached: Ledger
    full_price: Ledger
    fewest_hits: Ledger
    most_hits: Ledger
    batches: int
    trades: tuple[int, int]

    def steps(self) -> list[float]:
        """The bill in USD as the levers are pulled in turn."""
        fewer_calls = self.released.total * self.full_price.calls / self.released.calls
        later = (self.system_cached, self.full_price, self.fewest_hits, self.most_hits)
        return [self.released.total, fewer_calls, *(each.total for each in later)]


@dataclass(frozen=True)
class Version:
    """A checkout of Cortiq with a data folder of its own. `end` is that of its runs."""

    checkout: Path
    folder: Path
    end: int

    def command(self, *arguments: object) -> str:
        done = subprocess.run(
            [sys.executable, "-m", "ui.cli", *map(str, arguments)],
            cwd=self.checkout,
            env=os.environ | {"CORTIQ_HOME": str(self.folder), "PYTHONPATH": str(self.checkout)},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        if done.returncode:
            sys.exit(f"{self.checkout}: {done.stderr}{done.stdout[:2000]}")
        return done.stdout

    def run(self, file: str, server: TariffServer, *options: str) -> Any:
        """The report of a starter as it ships. Under another name, it needs no checks."""
        session: Any = tomlkit.parse(
            (self.checkout / "resources/sessions" / file).read_text("utf-8")
        )
        session["name"], session["provider"]["base_url"] = file, server.url
        (self.folder / file).write_text(tomlkit.dumps(session), "utf-8")
        period = ("--from", iso(START), "--to", iso(self.end))
        with closing(server):
            flags = ("--max-cost", 1000, "--yes", "--json", *options)
            return json.loads(self.command("run", self.folder / file, *period, *flags))


def write_candles(path: Path, symbol: str, end: int) -> None:
    digits, price, volatility = MARKETS[symbol]
    bars = random_walk(forex_minutes(START - WARM_UP, end), 7, price, volatility)
    prices = {name: getattr(bars, name) / 10**digits for name in PRICES}
    pd.DataFrame({"time": bars.time, **prices, "volume": bars.volume}).to_csv(path, index=False)


def at_every_candle(now: Version, starter: Session) -> Ledger:
    """Today's data package with no filter, at each M15 close. Its system text is cached."""
    with closing(Home(now.folder)) as home:
        session = starter.replace(name="Every candle", filter={})
        asked = RunRequest(session.replace(provider={"kind": "baseline"}), START, now.end)
        (scenario,) = plan(home, asked).ready()[1]
        replay, prompter, ledger = Replay(scenario), Prompter([scenario]), Ledger()
        while replay.advance():
            request = prompter.request(view := replay.views()[0])
            market = as_json(view, request, scenario.spec).user
            blocks = [Block(request.schema or ""), Block(request.system, True), Block(market)]
            ledger.bill(blocks, ledger.calls * tariff.BETWEEN_CALLS)
            reply = json.loads(followers.answer(request.text, old_triggers=True))
            reply["nextTrigger"] = followers.NEXT_CANDLE
            replay.act(prompter.decision(view, json.dumps(reply)))
    return ledger


def bills_of(file: str, starter: Session, released: Version, now: Version) -> Bills:
    then, system_cached, full_price = Ledger(), Ledger(breakpoints=1), Ledger()
    fewest, most = Ledger(batch_hits=tariff.FEWEST_HITS), Ledger(batch_hits=tariff.MOST_HITS)
    old = released.run(file, TariffServer(partial(followers.answer, old_triggers=True), then))
    new = now.run(file, TariffServer(followers.answer, full_price, system_cached))
    server = TariffServer(followers.answer, fewest, most)
    economy = now.run(file, server, "--economy", "--fresh")
    if server.calls or economy["trades"] != new["trades"]:
        sys.exit(f"{file}: economy mode paid in full, or booked other trades.")
    for report, ledger in ((old, then), (new, full_price), (economy, fewest)):
        if abs(report["metrics"]["model_cost"] - ledger.total) > 1e-4:
            sys.exit(f"{file}: {report['metrics']['model_cost']} reported, {ledger.total} billed.")
    return Bills(
        every_candle=at_every_candle(now, starter),
        released=then,
        system_cached=system_cached,
        full_price=full_price,
        fewest_hits=fewest,
        most_hits=most,
        batches=len(server.batches),
        trades=(len(old["trades"]), len(new["trades"])),
    )


def print_tables(found: dict[str, Bills]) -> None:
    def table(heading: str, rows: list[list[str]]) -> None:
        print(f"\n| {heading} |\n" + "| --- " * len(rows[0]) + "|")
        print("\n".join(f"| {' | '.join(cells)} |" for cells in rows))

    bills, levers = [], []
    for name, each in found.items():
        ledgers = (each.every_candle, each.released, each.full_price)
        first, *_, dearest, cheapest = steps = each.steps()
        bills.append(
            [
                name,
                *(f"${one.total:.2f} ({one.calls:,} calls)" for one in ledgers),
                f"${cheapest:.2f} to ${dearest:.2f} ({each.batches:,} sent)",
                "1/{:.1f}; 1/{:.1f} to 1/{:.1f}".format(
                    *(first / bill for bill in (each.full_price.total, cheapest, dearest))
                ),
                "{} and {}".format(*each.trades),
            ]
        )
        shares = [(a - b) / (first - dearest) for a, b in pairwise(steps[:-1])]
        factors = [b / a for a, b in pairwise(steps[:-1])]
        levers.append([name, *map("× {:.2f} ({:.1%})".format, factors, shares)])
    table(
        "Starter | Every candle, JSON | 0.1.0 | Now | Economy | Of 0.1.0's | Trades then and now",
        bills,
    )
    table("Starter | Fewer calls | The prompt | Breakpoints | Batches", levers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("released", type=Path, help="a checkout of Cortiq 0.1.0")
    parser.add_argument("--weeks", type=int, default=52)
    parser.add_argument("--only", default="", help="a part of a starter's name")
    given = parser.parse_args()
    starters = {
        file: starter
        for file, starter in starter_sessions().items()
        if starter.name in followers.FOLLOWERS and given.only.lower() in starter.name.lower()
    }
    end = START + given.weeks * WEEK
    with tempfile.TemporaryDirectory() as scratch:
        released = Version(given.released.resolve(), Path(scratch, "released"), end)
        now = Version(HERE, Path(scratch, "now"), end)
        for symbol in {starter.symbol for starter in starters.values()}:
            write_candles(path := Path(scratch, f"{symbol}.csv"), symbol, end)
            for version in (released, now):
                version.command("data", "import", path, "--symbol", symbol, "--timezone", "UTC")
        found = {
            starter.name: bills_of(file, starter, released, now)
            for file, starter in starters.items()
        }
    print_tables(found)


if __name__ == "__main__":
    main()
