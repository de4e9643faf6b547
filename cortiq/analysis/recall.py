"""The memory probe: whether a model can date a period's candles, or tell the day after them."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from cortiq.analysis.contamination import Memory
from cortiq.analysis.inference import LEVEL, best_of
from cortiq.market.candles import PRICES, Candles
from cortiq.market.clock import DAY, Clock, naive
from cortiq.market.stream import Bars
from cortiq.market.timeframes import aggregate, first_bars
from cortiq.prompt.masking import Mask
from cortiq.prompt.reply_text import objects_in, without_thoughts
from cortiq.prompt.request import Request, strict_schema
from cortiq.records import Record

# How a day is put to the model: under the mask, with real prices, or with real dates as well.
Form = Literal["masked", "priced", "dated"]
FORMS: tuple[Form, ...] = ("masked", "priced", "dated")

CAN_BE_PROBED: tuple[Memory, ...] = ("after_cutoff", "masked", "exposed")
FEWEST_DAYS, MOST_DAYS = 10, 24
FEWEST_CANDLES, MOST_CANDLES = 5, 15
# A date is near within so many days.
NEAR_WITHIN = 31
_SHUFFLES = 2000

_BRIEF = """\
This is a test of your memory of market history. You get a symbol's daily candles, oldest first, \
as open, high, low and close. The prices may all be shifted by one constant.
Reply with one JSON object, and give your best guess even if you do not know:
- date: that of the last candle, as YYYY-MM-DD.
- next_day: "up" or "down": whether the next trading day closed above or below the last close."""


class Market(NamedTuple):
    """A symbol's M1 bars, which may begin before the period, and the mask to test."""

    symbol: str
    bars: Bars
    mask: Mask


class Question(NamedTuple):
    """The daily candles before one day of the period, and whether that day `rose`."""

    market: Market
    candles: Candles
    dates: list[date]
    rose: bool

    def request(self, form: Form) -> Request:
        mask = self.market.mask if form == "masked" else Mask(self.market.mask.spec)
        prices = zip(*(getattr(self.candles, name).tolist() for name in PRICES), strict=True)
        # Weekdays would let a model with no memory rule out four wrong dates in five.
        labels = (f"{day} " if form == "dated" else "" for day in self.dates)
        rows = (
            label + " ".join(map(mask.price, row))
            for label, row in zip(labels, prices, strict=True)
        )
        return Request(_BRIEF, "\n".join((self.market.symbol, *rows)), (), strict_schema(_Reply))


class _Reply(BaseModel):
    model_config = ConfigDict(defer_build=True)

    date: str
    next_day: Literal["up", "down"]


class Guess(NamedTuple):
    """A model's answer. A part that it did not give is None."""

    day: date | None = None
    rose: bool | None = None


class Score(Record):
    """How many answers of one kind were right, and the chance of so many without memory."""

    answered: int
    right: int
    p_value: float


class Recall(Record):
    """What a model could tell of the period, either under the mask or without it."""

    dates: Score
    directions: Score
    # Dates that were within a month of the truth.
    near_dates: int

    @property
    def p_value(self) -> float:
        return best_of(min(self.dates.p_value, self.directions.p_value), 2)

    @property
    def remembers(self) -> bool:
        return self.p_value <= LEVEL


class Probe(Record):
    """The outcome of a memory probe over so many `days`."""

    days: int
    masked: Recall
    unmasked: Recall
    # Other models that wrote the run's context, whose memory this says nothing of.
    unasked: tuple[str, ...] = ()
    # The run that it was made for.
    run_id: str = ""

    @property
    def remembers(self) -> bool:
        """Either way."""
        return best_of(min(self.masked.p_value, self.unmasked.p_value), 2) <= LEVEL

    def counts_against(self, memory: Memory) -> bool:
        """What the mask hides cannot help a masked run."""
        return self.masked.remembers if memory == "masked" else self.remembers


def questions(markets: Sequence[Market], broker: Clock, start: int, end: int) -> list[Question]:
    """For whole days, spread evenly over the period. Symbols move together, so each day is asked
    of only one, in turn."""
    days: dict[int, list[tuple[Market, int]]] = {}
    for market in markets:
        times = market.bars.time
        for opened in times[first_bars(times, "D1", broker)][FEWEST_CANDLES:].tolist():
            if start <= opened <= end - DAY:
                days.setdefault(broker.wall(opened) // DAY, []).append((market, opened))
    order = sorted(days)
    places = np.linspace(0, len(order) - 1, min(len(order), MOST_DAYS)).round().astype(int)
    chosen = (days[order[place]] for place in places.tolist())
    asked = (_question(*own[turn % len(own)], broker) for turn, own in enumerate(chosen))
    return [question for question in asked if len(question.candles) >= FEWEST_CANDLES]


def read_guess(text: str) -> Guess:
    found, day = {}, None
    with suppress(ValueError):
        found = next(objects_in(without_thoughts(text), _Reply.model_fields), {})
    with suppress(ValueError):
        day = date.fromisoformat(str(found.get("date")).strip())
    return Guess(day, {"up": True, "down": False}.get(str(found.get("next_day")).strip().lower()))


def score(asked: Sequence[Question], guesses: Mapping[Form, Sequence[Guess]]) -> Probe:
    """Without the mask, the date is asked from real prices, and the direction with real dates."""
    return Probe(
        days=len(asked),
        masked=_recall(asked, guesses["masked"], guesses["masked"]),
        unmasked=_recall(asked, guesses["priced"], guesses["dated"]),
    )


def _question(market: Market, opened: int, broker: Clock) -> Question:
    midnight = broker.utc((broker.wall(opened) // DAY + 1) * DAY)
    bars = market.bars.between(opened - 2 * MOST_CANDLES * DAY, midnight)[:]
    daily = aggregate(bars, "D1", broker)[0][-MOST_CANDLES - 1 :]
    dates = [naive(wall).date() for wall in broker.walls(daily.time[:-1]).tolist()]
    return Question(market, daily[:-1], dates, bool((np.diff(daily.close)[-1:] > 0).any()))


def _recall(asked: Sequence[Question], dating: Sequence[Guess], calls: Sequence[Guess]) -> Recall:
    dated = [(q.dates[-1], g.day) for q, g in zip(asked, dating, strict=True) if g.day]
    called = [(q.rose, g.rose) for q, g in zip(asked, calls, strict=True) if g.rose is not None]
    return Recall(
        dates=_dates(dated),
        directions=_directions(called),
        near_dates=sum(abs((true - guessed).days) <= NEAR_WITHIN for true, guessed in dated),
    )


def _dates(pairs: Sequence[tuple[date, date]]) -> Score:
    """Against the same guesses dealt out at random, so that one lucky date for all is no hit.
    Neighbouring days get like guesses, so any margin would let one lucky guess count often."""
    days = np.array([[day.toordinal() for day in pair] for pair in pairs]).reshape(-1, 2)
    true, guessed = days.T
    right = int((guessed == true).sum())
    dealt = np.random.default_rng(1).permuted(np.tile(guessed, (_SHUFFLES, 1)), axis=1)
    as_good = int(((dealt == true).sum(axis=1) >= right).sum())
    return Score(answered=len(pairs), right=right, p_value=(as_good + 1) / (_SHUFFLES + 1))


def _directions(pairs: Sequence[tuple[bool, bool]]) -> Score:
    """It must beat a coin, and also its own calls dealt out at random (Fisher's exact test), so
    that always saying "up" in a rising market is no hit."""
    count, right = len(pairs), sum(rose == said for rose, said in pairs)
    rises, ups = sum(rose for rose, _ in pairs), sum(said for _, said in pairs)
    by_coin = sum(math.comb(count, hits) for hits in range(right, count + 1)) / 2**count
    by_dealing = sum(
        math.comb(rises, hits) * math.comb(count - rises, ups - hits)
        for hits in range(sum(map(all, pairs)), ups + 1)
    ) / math.comb(count, ups)
    return Score(answered=count, right=right, p_value=max(by_coin, by_dealing))
