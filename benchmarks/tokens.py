"""The size of a prompt against the same content as JSON, by a real tokenizer."""

from itertools import pairwise
from statistics import fmean

from tokenizers import Tokenizer

from benchmarks import workload
from benchmarks.harness import Figure
from benchmarks.json_prompt import as_json
from cortiq.engine.replay import Replay
from cortiq.market.clock import WEEK
from cortiq.prompt.builder import PromptBuilder
from cortiq.prompt.parser import parse_reply
from cortiq.session.scenario import Scenario
from services.llm.providers import baseline

TOKENIZER = "openai-community/gpt2"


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
    plain = tokens([as_json(*cycle, scenario.spec).text for cycle in cycles])
    minified = tokens(
        [as_json(*cycle, scenario.spec, separators=(",", ":")).text for cycle in cycles]
    )
    repeated = tokens([_shared_start(*pair) for pair in pairwise(texts)])
    what = "Input tokens in a cycle of the sample"
    return [
        Figure(what, ours, "tokens", "as JSON", plain),
        Figure(what, ours, "tokens", "as minified JSON", minified),
        Figure("Of those, the fixed prefix", 100 * tokens([request.system]) / ours, "%"),
        Figure("Of those, the prefix shared with the cycle before", 100 * repeated / ours, "%"),
    ]
