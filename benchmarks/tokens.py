"""The size of a prompt against the same content as JSON, by a real tokenizer."""

import json
from itertools import pairwise
from statistics import fmean
from typing import Any

from tokenizers import Tokenizer

from benchmarks import workload
from benchmarks.harness import Figure
from cortiq.engine.replay import Replay
from cortiq.market.candles import PRICES
from cortiq.market.clock import WEEK, iso
from cortiq.market.history import Frame
from cortiq.prompt.builder import PromptBuilder
from cortiq.prompt.parser import parse_reply
from cortiq.prompt.request import Request
from cortiq.prompt.view import View
from cortiq.session.scenario import Scenario
from services.llm.providers import baseline

TOKENIZER = "openai-community/gpt2"


def _candle(time: int, *values: Any) -> dict[str, Any]:
    prices = {name: workload.SPEC.price(value) for name, value in zip(PRICES, values, strict=False)}
    return {"time": iso(time)[:16], **prices, "volume": int(values[4])}


def _frame(frame: Frame) -> dict[str, Any]:
    columns = [column.tolist() for column in frame.closed.columns().values()]
    indicators = {
        label: [round(v, 2) if unit == "percent" else workload.SPEC.price(round(v)) for v in last]
        for label, unit, values in frame.lines
        if (last := values[-3:].tolist())
    }
    unfinished = {"unfinished": _candle(*frame.unfinished)} if frame.unfinished else {}
    return {"candles": [*map(_candle, *columns)], "indicators": indicators} | unfinished


def _as_json(view: View, request: Request, **style: Any) -> str:
    """Only the market becomes JSON. The prose before and after it stays as it is."""
    market = json.dumps({frame.timeframe: _frame(frame) for frame in view.frames}, **style)
    rest = [part for part in request.user.split("\n\n") if " candles\n" not in part]
    return "\n\n".join([request.system, market, *rest])


def _shared_start(one: str, other: str) -> str:
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return one[: next(differing, len(other))]


def measure() -> list[Figure]:
    start, encoder = workload.START + 4 * WEEK, Tokenizer.from_pretrained(TOKENIZER).compile()
    scenario = Scenario(workload.session(), workload.SPEC, workload.candles(), start, start + WEEK)
    replay, builder = Replay(scenario), PromptBuilder(scenario.session, scenario.spec)
    cycles = []
    while replay.advance():
        request = builder.build(view := replay.views()[0])
        cycles.append((view, request))
        replay.act(parse_reply(baseline.answer(request), scenario.spec))

    def tokens(texts: list[str]) -> float:
        return fmean(len(encoder.encode(text).ids) for text in texts)

    texts = [request.text for _, request in cycles]
    ours = tokens(texts)
    plain = tokens([_as_json(*cycle) for cycle in cycles])
    minified = tokens([_as_json(*cycle, separators=(",", ":")) for cycle in cycles])
    repeated = tokens([_shared_start(*pair) for pair in pairwise(texts)])
    what = "Input tokens in a cycle of the sample"
    return [
        Figure(what, ours, "tokens", "as JSON", plain),
        Figure(what, ours, "tokens", "as minified JSON", minified),
        Figure("Of those, the fixed prefix", 100 * tokens([request.system]) / ours, "%"),
        Figure("Of those, the prefix shared with the cycle before", 100 * repeated / ours, "%"),
    ]
