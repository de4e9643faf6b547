"""The estimate against the bill, before and after a pilot, for a model that sleeps and for one that
asks at every close and thinks at length. Both are scripts behind a server on loopback.

    python -m benchmarks.foreseeing XAUUSD gold.csv EURUSD euro.csv [--timezone NY+7]
"""

import argparse
import json
import random
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import followers
from benchmarks.calls import starters
from benchmarks.harness import scratch_home
from cortiq.market.clock import BROKER_CLOCK
from cortiq.prompt.tokens import count_tokens
from cortiq.wording import dollars
from services.data.files.answers import Answers
from services.data.files.candle_file import read_candle_files
from services.data.importing import import_candles
from services.runs.jobs import Backtests
from services.runs.preflight.estimate import Range, estimate
from services.runs.preflight.request import RunRequest
from services.store.home import Home
from tests.model_server import Call, ModelServer, Raw

PRICE = {"input": 3.0, "output": 15.0}
COLUMNS = ("Cycles", "First estimate", "Bill", "The pilot", "Estimate after it", "Off by")


class Model(NamedTuple):
    """How a stand-in changes the starter's own trigger, and its median output tokens."""

    trigger: dict[str, str] | None
    tokens: int


MODELS = {"sleeps": Model(None, 150), "thinks": Model({"candleClose": "M15"}, 4000)}


def answer(model: Model, call: Call) -> Raw:
    prompt = "\n\n".join(call.turns)
    reply = json.loads(followers.answer(prompt))
    reply["nextTrigger"] = model.trigger or reply["nextTrigger"]
    written = min(round(model.tokens * random.Random(prompt).lognormvariate(0, 0.5)), 16_000)
    usage = {"prompt_tokens": count_tokens(prompt), "completion_tokens": written}
    choice = {"message": {"content": json.dumps(reply)}, "finish_reason": "stop"}
    return Raw(200, {"choices": [choice], "usage": usage})


def compare(home: Home, request: RunRequest) -> list[str]:
    """The cells under COLUMNS. The bill and the second estimate include the pilot."""
    with closing(Backtests(home)) as backtests:
        first = estimate(home, request)
        pilot = backtests.job(backtests.start(replace(request, pilot=True))).result()
        second = estimate(home, request)
        rest = backtests.job(backtests.start(request)).result()
    assert rest.status == "Completed", rest.message
    assert first.cycles and first.cost and second.cost and pilot.cost and rest.cost is not None
    bill, likely = pilot.cost + rest.cost, pilot.cost + second.cost.likely
    return [
        f"{rest.cycles:,} ({_range(first.cycles, '{:,}'.format)})",
        _range(first.cost, dollars),
        dollars(bill),
        f"{pilot.cycles} cycles, {dollars(pilot.cost)}",
        dollars(likely),
        f"{likely / bill - 1:+.0%}",
    ]


def _range(found: Range, text: Callable[[float], str]) -> str:
    return f"{text(found.low)} to {text(found.high)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", metavar="SYMBOL FILE", help="M1 candles")
    parser.add_argument("--timezone", default=BROKER_CLOCK)
    given = parser.parse_args()
    if len(given.files) % 2:
        parser.error("Give a symbol before each file.")
    print(f"| Starter | Model | {' | '.join(COLUMNS)} |\n" + "| --- " * (len(COLUMNS) + 2) + "|")
    for symbol, file in zip(given.files[::2], map(Path, given.files[1::2]), strict=True):
        with scratch_home() as home, closing(ModelServer()) as server:
            found = import_candles(home, read_candle_files([file]), symbol, Answers(given.timezone))
            for starter in (each for each in starters() if each.symbol == symbol):
                for name, model in MODELS.items():
                    server.answer = partial(answer, model)
                    provider = server.provider(model=name, price=PRICE, max_output_tokens=16_000)
                    # Under another name, it does not wait for the starter's checks.
                    session = starter.replace(
                        name=f"My {starter.name}", provider=provider, blind="off"
                    )
                    request = RunRequest(session, found.first, found.last, max_cost=10**4)
                    cells = " | ".join(compare(home, request))
                    print(f"| {starter.name} | {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
