"""The prompt from which a context artifact is written. It holds nothing from its time on."""

from collections.abc import Sequence
from typing import NamedTuple

from cortiq.market.calendar import CalendarEvent, events_as_of
from cortiq.market.candles import Candles
from cortiq.market.clock import DAY, HOUR
from cortiq.market.history import NO_LONGER_HISTORY, History, LongerHistory
from cortiq.market.symbol import SymbolSpec
from cortiq.market.timeframes import Timeframe
from cortiq.prompt.market_text import MarketText, candle_legend
from cortiq.prompt.masking import Mask
from cortiq.prompt.request import Request
from cortiq.session.context import ContextKind, ContextPackage
from cortiq.session.data_package import DataPackage, TimeframeData
from cortiq.session.session import Session

NEWS_BACK, NEWS_AHEAD = 2 * DAY, DAY
MOST_HEADLINES = 60
_CANDLES: dict[ContextKind, dict[Timeframe, int]] = {
    "profile": {"W1": 20, "D1": 40},
    "preparation": {"D1": 15, "H4": 24, "H1": 36},
    "sentiment": {"D1": 5, "H1": 24},
}
_TASKS: dict[ContextKind, str] = {
    "profile": "Profile the instrument: its usual ranges, its trends and how it tends to move.",
    "preparation": "Prepare the coming hours: the structure, the regime and the key levels.",
    "sentiment": "Judge the sentiment: what the news says, and which coming events matter.",
}


class Headline(NamedTuple):
    """A news headline and when it came out, in UTC seconds."""

    time: int
    text: str


class Brief(NamedTuple):
    """What the writer of an artifact is asked, and what that was made from."""

    request: Request
    # The real low and high that the writer was shown.
    price_range: tuple[float, float]


def shown_for(kind: ContextKind) -> DataPackage:
    return DataPackage(
        timeframes=tuple(
            TimeframeData(timeframe=name, candles=count, indicators=("ATR(14)",))
            for name, count in _CANDLES[kind].items()
        )
    )


def brief(
    session: Session,
    spec: SymbolSpec,
    package: ContextPackage,
    time: int,
    bars: Candles,
    calendar: Sequence[CalendarEvent] = (),
    headlines: Sequence[Headline] = (),
    mask_offset: int = 0,
    longer: LongerHistory = NO_LONGER_HISTORY,
) -> Brief | None:
    """None where no candle comes before `time`."""
    shown = shown_for(package.kind)
    past = bars[: bars.index(time)][-shown.warm_up_bars :]
    # A bar at `time` tells which candles have closed. Nothing of it is shown.
    now = Candles.of(time=[time])
    mask = Mask(spec, mask_offset)
    known, text = Candles.join([past, now]), MarketText(session, mask)
    frames = [
        History(known, data.timeframe, session.broker, data.indicators, longer).as_of(
            len(past), data.candles
        )
        for data in shown.timeframes
    ]
    if not (seen := [candles for candles in (past, *(f.closed for f in frames)) if len(candles)]):
        return None
    low = spec.price(min(int(candles.low.min()) for candles in seen))
    high = spec.price(max(int(candles.high.max()) for candles in seen))
    sections = [*map(text.table, frames, shown.timeframes), text.unfinished(frames)]
    if package.kind != "profile":
        sections.append(text.calendar(events_as_of(calendar, time, NEWS_BACK, NEWS_AHEAD)))
    if package.kind == "sentiment":
        news = [each for each in headlines if time - NEWS_BACK <= each.time < time]
        rows = [
            f"{text.moment(published)} {' '.join(mask.prose(words, (low, high)).split())}"
            for published, words in news[-MOST_HEADLINES:]
        ]
        sections.append("\n".join(["# Headlines", *(rows or ["None listed."])]))
    # The last frame is the finest.
    forming = frames[-1].unfinished
    last = text.price(forming.close if forming else seen[-1].close.item(-1))
    sections.append(f"# Now\nTime: {text.moment(time, dated=True)}\nLast price {last}")
    user = "\n\n".join(filter(None, sections))
    return Brief(Request(_system(session, spec, package), user), (low, high))


def _system(session: Session, spec: SymbolSpec, package: ContextPackage) -> str:
    own = f"\n\n# Instructions\n{package.instructions}" if package.instructions else ""
    return (
        f"You brief a trader of {session.symbol}. {_TASKS[package.kind]} Your note will be used "
        f"for {package.lifetime // HOUR} hours. Use only the data below, name no dates, and "
        "answer in plain text of at most 250 words.\n\n"
        f"# Market\nTimes are {session.local.name}. {candle_legend(spec)}{own}"
    )
