"""Real prompts, built without a call: how large they are, and which have a reply already."""

from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
from sqlalchemy import func, select

from cortiq.engine.replay import Replay, trading_days
from cortiq.engine.triggers import LONGEST_WAIT
from cortiq.market.candles import Ints
from cortiq.market.clock import DAY, MINUTE
from cortiq.market.gaps import Flags
from cortiq.prompt.builder import PromptBuilder
from cortiq.prompt.decision import Decision, Trigger
from cortiq.prompt.parser import parse_reply
from cortiq.prompt.tokens import likely_tokens
from cortiq.session.scenario import Scenario
from services.backtests.ahead import why_not_parallel
from services.backtests.settings import RunSettings
from services.llm.consultation import decision_in
from services.llm.reuse import StoredReplies
from services.providers import baseline
from services.store.home import Home
from services.store.schema import cycles, replies, runs

PLACES_SAMPLED, CYCLES_AT_EACH = 12, 3
# Stored replies that are followed one by one. Beyond them the rest is inferred, to stay quick.
FOLLOWED = 300
_SKIP_THE_DAY = Decision(trigger=Trigger(after_minutes=LONGEST_WAIT / MINUTE))


@dataclass
class Reusable:
    """Cycles that were found to have a stored reply and, by beat, where no call will be needed."""

    cycles: int
    found: Flags
    inferred: Flags


class Rehearsal:
    def __init__(self, home: Home, settings: RunSettings, scenario: Scenario) -> None:
        self._home, self._settings, self._scenario = home, settings, scenario
        self._replay = Replay(scenario)
        self._prompts = PromptBuilder(scenario.session, scenario.spec, scenario.mask_offset)

    def prompt_tokens(self, beats: Ints, rationale: str) -> float:
        """The mean over places across the window, with the baseline standing in for the model."""
        whole, sizes = self._scenario, []
        places = ((np.arange(PLACES_SAMPLED) + 0.5) * len(beats) / PLACES_SAMPLED).astype(int)
        for start in sorted({*whole.bars.time[beats[places]].tolist()}):
            scenario = replace(whole, start=start, end=min(start + DAY, whole.end))
            replay = Replay(scenario, CYCLES_AT_EACH, beside=self._replay)
            while replay.advance():
                request = self._prompts.build(replay.view())
                sizes.append(likely_tokens(request))
                decision = parse_reply(baseline.answer(request), whole.spec, whole.mask_offset)
                replay.act(decision._replace(rationale=rationale or decision.rationale))
        return fmean(sizes)

    def reusable(self, beats: Ints) -> Reusable:
        """Plays the run on stored replies. After a prompt with none, nothing can be known until
        a day that does not depend on it."""
        settings, replay = self._settings, self._replay
        result = Reusable(0, np.zeros(len(beats), bool), np.zeros(len(beats), bool))
        if settings.fresh or settings.session.provider.kind == "baseline" or not self._any_reply():
            return result
        days_apart = not why_not_parallel(settings.session)
        stops = np.array([day.stop for day in trading_days(self._scenario)])
        stored = StoredReplies(self._home, settings.session.provider, settings.repeat)
        followed_from = None
        while True:
            playing = replay.advance()
            bar = replay.simulator.bar
            if followed_from is not None:
                result.found[slice(*beats.searchsorted([followed_from, bar]))] = True
            if not playing or bar > beats[-1] or result.cycles == settings.max_cycles:
                return result
            request = self._prompts.build(replay.view())
            reply, followed_from = stored.find(request), None
            if reply and result.cycles < FOLLOWED:
                result.cycles, followed_from = result.cycles + 1, bar
                replay.act(decision_in(reply, self._scenario, replay.last_close))
                continue
            if reply:
                day_end = stops[stops.searchsorted(bar, "right")]
                until = day_end if days_apart else self._furthest(result.cycles + 1, reply.id)
                result.inferred[slice(*beats.searchsorted([bar, until]))] = True
            if not days_apart:
                return result
            replay.act(_SKIP_THE_DAY)

    def _any_reply(self) -> bool:
        with self._home.read() as db:
            return db.scalar(select(replies.c.id).filter_by(reuse="anyone").limit(1)) is not None

    def _furthest(self, number: int, reply_id: int | None) -> int:
        """The bar reached by the runs that were at this very point."""
        same_point = select(cycles.c.run_id).filter_by(
            run_id=runs.c.id, number=number, reply_id=reply_id
        )
        with self._home.read() as db:
            reached = db.scalar(select(func.max(runs.c.reached)).where(same_point.exists()))
        return self._scenario.bars.index((reached or 0) + 1)
