"""Real prompts, built without a call: how large they are, and which have a reply already."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from cortiq.engine.replay import Replay
from cortiq.engine.trader import FunctionTrader, Prompter
from cortiq.engine.triggers import LONGEST_WAIT
from cortiq.market.clock import DAY, MINUTE
from cortiq.prompt.decision import Decision, Trigger
from cortiq.prompt.request import Request
from cortiq.prompt.tokens import likely_tokens
from cortiq.prompt.view import View
from cortiq.session.scenario import Scenario
from services.llm.providers import baseline
from services.llm.reuse import StoredReplies
from services.runs.days_ahead import why_not_parallel
from services.runs.preflight.cadence import Beats
from services.runs.settings import RunSettings
from services.store.earlier_runs import any_reusable_reply, furthest_time_after
from services.store.home import Home

PLACES_SAMPLED, CYCLES_AT_EACH = 12, 3
# Stored replies that are followed one by one. Beyond them the rest is inferred, to stay quick.
FOLLOWED = 300
_SKIP_THE_DAY = Decision(trigger=Trigger(after_minutes=LONGEST_WAIT // MINUTE))


@dataclass
class Reusable:
    """Cycles that were found to have a stored reply, the beats that they span, and the further
    beats at which it is inferred that no call will be needed."""

    cycles: int = 0
    found: int = 0
    inferred: int = 0


class DryRun:
    """Plays a run without a call, to size its prompts in tokens and find stored replies."""

    def __init__(self, home: Home, settings: RunSettings, scenarios: Sequence[Scenario]) -> None:
        self._home, self._settings, self._scenarios = home, settings, scenarios
        self._replay = Replay(scenarios)

    def prompt_tokens(self, beats: Beats, rationale: str) -> float:
        """The mean over places across the window, with the baseline standing in for the model."""
        sizes = []

        def answer(request: Request) -> str:
            sizes.append(likely_tokens(request))
            reply = baseline.answer(request)
            return json.dumps(json.loads(reply) | {"rationale": rationale}) if rationale else reply

        places = ((np.arange(PLACES_SAMPLED) + 0.5) * len(beats) / PLACES_SAMPLED).astype(int)
        for place in sorted({*places.tolist()}):
            whole, start = self._scenarios[beats.symbol.item(place)], beats.time.item(place)
            scenario = replace(whole, start=start, end=min(start + DAY, whole.end))
            trader = FunctionTrader([whole], answer)
            Replay(scenario, CYCLES_AT_EACH, beside=self._replay).run(trader)
        return fmean(sizes)

    def reusable(self, beats: Beats) -> Reusable:
        """Plays the run on stored replies."""
        settings, replay = self._settings, self._replay
        is_baseline = settings.session.provider.kind == "baseline"
        if settings.fresh or is_baseline or not any_reusable_reply(self._home):
            return Reusable()
        trader = _StoredTrader(self._home, settings, replay, beats)

        def knows_no_more() -> bool:
            lost = len(trader.lost) == len(replay.symbols)
            capped = trader.result.cycles >= settings.max_cycles
            return lost or capped or replay.time > beats.time[-1]

        replay.run(trader, until=knows_no_more)
        for symbol in replay.symbols:
            trader.count_found(symbol, replay.time)
        return trader.result


class _StoredTrader:
    """Answers from stored replies. After a prompt with none, nothing can be known of its symbol
    until a day that does not depend on it."""

    def __init__(self, home: Home, settings: RunSettings, replay: Replay, beats: Beats) -> None:
        self.result, self.lost = Reusable(), set[str]()
        self._home, self._beats = home, beats
        self._numbers = {symbol: number for number, symbol in enumerate(replay.symbols)}
        self._days_apart = not why_not_parallel(settings.session)
        self._stored = StoredReplies(home, settings.session.provider, settings.repeat)
        self._prompter = Prompter(replay.scenarios)
        # By symbol: the time of its last cycle, if that one's stored reply was followed.
        self._followed_at: dict[str, int] = {}

    def decide(self, view: View) -> Decision:
        self.count_found(view.symbol, view.time)
        if view.symbol in self.lost:
            return _SKIP_THE_DAY
        reply = self._stored.find(self._prompter.request(view))
        if reply and self.result.cycles < FOLLOWED:
            self.result.cycles += 1
            self._followed_at[view.symbol] = view.time
            return self._prompter.decision(view, reply.text)
        if reply:
            until = view.closes if self._days_apart else None
            until = until or furthest_time_after(self._home, self.result.cycles + 1, reply) + 1
            self.result.inferred += self._beats.count(self._numbers[view.symbol], view.time, until)
        if not self._days_apart:
            self.lost.add(view.symbol)
        return _SKIP_THE_DAY

    def count_found(self, symbol: str, until: int) -> None:
        if (since := self._followed_at.pop(symbol, None)) is not None:
            self.result.found += self._beats.count(self._numbers[symbol], since, until)
