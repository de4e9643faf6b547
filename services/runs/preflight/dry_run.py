"""Real prompts, built without a call: how large they are, and which have a reply already."""

import json
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean

import numpy as np

from cortiq.engine.days import trading_days
from cortiq.engine.replay import Replay
from cortiq.engine.trader import FunctionTrader
from cortiq.engine.triggers import LONGEST_WAIT
from cortiq.market.candles import Ints
from cortiq.market.clock import DAY, MINUTE
from cortiq.market.gaps import Flags
from cortiq.prompt.request import Request
from cortiq.prompt.tokens import likely_tokens
from cortiq.session.scenario import Scenario
from services.llm.providers import baseline
from services.llm.reuse import StoredReplies
from services.runs.days_ahead import why_not_parallel
from services.runs.settings import RunSettings
from services.store.earlier_runs import any_reusable_reply, furthest_time_after
from services.store.home import Home

PLACES_SAMPLED, CYCLES_AT_EACH = 12, 3
# Stored replies that are followed one by one. Beyond them the rest is inferred, to stay quick.
FOLLOWED = 300
_SKIP_THE_DAY = json.dumps({"nextTrigger": {"afterMinutes": LONGEST_WAIT // MINUTE}})


@dataclass
class Reusable:
    """Cycles that were found to have a stored reply and, by beat, where no call will be needed."""

    cycles: int
    found: Flags
    inferred: Flags


class DryRun:
    """Plays a run without a call, to size its prompts in tokens and find stored replies."""

    def __init__(self, home: Home, settings: RunSettings, scenario: Scenario) -> None:
        self._home, self._settings, self._scenario = home, settings, scenario
        self._replay = Replay(scenario)

    def prompt_tokens(self, beats: Ints, rationale: str) -> float:
        """The mean over places across the window, with the baseline standing in for the model."""
        whole, sizes = self._scenario, []

        def answer(request: Request) -> str:
            sizes.append(likely_tokens(request))
            reply = baseline.answer(request)
            return json.dumps(json.loads(reply) | {"rationale": rationale}) if rationale else reply

        trader = FunctionTrader([whole], answer)
        places = ((np.arange(PLACES_SAMPLED) + 0.5) * len(beats) / PLACES_SAMPLED).astype(int)
        for start in sorted({*whole.bars.time[beats[places]].tolist()}):
            scenario = replace(whole, start=start, end=min(start + DAY, whole.end))
            Replay(scenario, CYCLES_AT_EACH, beside=self._replay).run(trader)
        return fmean(sizes)

    def reusable(self, beats: Ints) -> Reusable:
        """Plays the run on stored replies. After a prompt with none, nothing can be known until
        a day that does not depend on it."""
        settings, replay, index = self._settings, self._replay, self._scenario.bars.index
        result = Reusable(0, np.zeros(len(beats), bool), np.zeros(len(beats), bool))
        is_baseline = settings.session.provider.kind == "baseline"
        if settings.fresh or is_baseline or not any_reusable_reply(self._home):
            return result
        days_apart = not why_not_parallel(settings.session)
        stops = np.array([day.stop for day in trading_days(self._scenario)])
        stored = StoredReplies(self._home, settings.session.provider, settings.repeat)
        # Each cycle's bar, and whether its stored reply was followed.
        asked: list[tuple[int, bool]] = []

        def answer(request: Request) -> str:
            reply, bar = stored.find(request), index(replay.time)
            asked.append((bar, reply is not None and result.cycles < FOLLOWED))
            if reply and result.cycles < FOLLOWED:
                result.cycles += 1
                return reply.text
            if reply:
                day_end = stops[stops.searchsorted(bar, "right")]
                until = day_end if days_apart else self._furthest(result.cycles + 1, reply.id)
                result.inferred[slice(*beats.searchsorted([bar, until]))] = True
            return _SKIP_THE_DAY

        def knows_no_more() -> bool:
            lost = bool(asked) and not asked[-1][1] and not days_apart
            return lost or index(replay.time) > beats[-1] or result.cycles == settings.max_cycles

        replay.run(FunctionTrader([self._scenario], answer), until=knows_no_more)
        for (bar, followed), (next_bar, _) in pairwise([*asked, (index(replay.time), False)]):
            result.found[slice(*beats.searchsorted([bar, next_bar]))] = followed
        return result

    def _furthest(self, number: int, reply_id: int | None) -> int:
        """The bar reached by the runs that were at this very point."""
        return self._scenario.bars.index(furthest_time_after(self._home, number, reply_id) + 1)
