"""A forward test's context, which is written as its days come."""

from collections.abc import Iterator, Mapping

import numpy as np

from cortiq.engine.forward import ForwardReplay
from cortiq.errors import CortiqError
from cortiq.market.candles import Candles
from cortiq.market.clock import MINUTE
from cortiq.prompt.context_prompt import NEWS_AHEAD, NEWS_BACK, brief, shown_for
from cortiq.prompt.masking import Mask
from cortiq.session.context import Artifact, ContextPackage
from cortiq.session.scenario import Scenario
from services.context.artifacts import pinned_artifacts
from services.context.coverage import Schedule
from services.context.notes import NO_CANDLES, NOTHING_TO_DRAW_ON, Note, lacks_calendar, write_note
from services.data.news import calendar_for
from services.llm.gateway import ModelGateway
from services.llm.providers.answer import HaltedError
from services.runs.settings import RunSettings
from services.store.home import Home
from services.store.news import load_headlines


def with_context(
    home: Home,
    settings: RunSettings,
    replay: ForwardReplay,
    symbol: str,
    writers: Mapping[str, ModelGateway],
) -> Iterator[RunSettings]:
    """The settings after each artifact that a symbol's due cycle lacked: a stored one, or else one
    that is written now, by its package's gateway. Each is what a backtest would have had."""
    assert settings.forward
    own, now, replies = replay.symbols[symbol], replay.now, settings.forward.context_replies
    scenario = own.scenario
    session, artifacts = scenario.session, tuple(scenario.artifacts)
    # One takes effect only after the cycles that were asked without it.
    earliest = replay.cycles[own.held.cycle - 1].time + MINUTE if own.held.cycle else 0
    known = {(each.package, each.text, each.expires) for each in artifacts}
    for stored in pinned_artifacts(home, session, now, now + 1):
        found = Mask(scenario.spec).artifact(stored.artifact)
        if (found.package, found.text, found.expires) not in known:
            artifacts += (found.replace(effective=max(found.effective, earliest)),)
            yield (settings := settings.changed_on(symbol, artifacts=artifacts))
    schedule = Schedule(session, np.array([now]), now, now + MINUTE)
    for package in session.context:
        for _, opens in schedule.due(package, artifacts, [day.date for day in schedule.days]):
            # The candles may begin only after the day did.
            time = opens if scenario.bars.time[0] < opens else now
            try:
                note, prices = _written(home, scenario, package, time, writers[package.name])
            except HaltedError:
                raise
            except CortiqError as error:
                if session.requires(package.kind):
                    raise HaltedError("missing_context", f"{package.name}: {error}") from None
                continue
            artifact = Artifact(
                package=package.name,
                effective=max(time, earliest),
                expires=opens + package.lifetime,
                text=note.text,
                source="generated",
                price_range=prices,
            )
            artifacts += (artifact,)
            replies += (note.reply_id,) if note.reply_id else ()
            settings = settings.changed_on(symbol, artifacts=artifacts)
            yield (settings := settings.with_forward(context_replies=replies))


def _written(
    home: Home, scenario: Scenario, package: ContextPackage, time: int, gateway: ModelGateway
) -> tuple[Note, tuple[float, float]]:
    """From what was known at `time`. Also the range of the prices that its writer saw."""
    session, spec, wanted = scenario.session, scenario.spec, shown_for(package.kind).warm_up_bars
    calendar = calendar_for(home, spec, time - NEWS_BACK, time + NEWS_AHEAD, "Medium")
    headlines = load_headlines(home, time - NEWS_BACK, time)
    has_news = headlines or any(not e.is_gap and e.time >= time - NEWS_BACK for e in calendar)
    has_no_news = package.kind == "sentiment" and not has_news
    if has_no_news and gateway.provider.kind != "baseline" and lacks_calendar(calendar, time):
        raise CortiqError(NOTHING_TO_DRAW_ON)
    bars = Candles.join([scenario.earlier_bars(wanted), scenario.bars[:]])
    asked = brief(
        session, spec, package, time, bars, calendar, headlines, 0, scenario.longer_history
    )
    if not asked:
        raise CortiqError(NO_CANDLES)
    return write_note(gateway, asked.request, has_no_news=has_no_news), asked.price_range
