"""Timeframes, indicators and levels that a session's prose names, and its model is not shown."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from cortiq.errors import RefusedError
from cortiq.market.indicators import FORMULAS, indicator
from cortiq.market.timeframes import SECONDS, Timeframe
from cortiq.session.data_package import DataPackage, NamedRange, ShownLevels, TimeframeData
from cortiq.session.session import Session

_TIMEFRAME_WORDS: dict[Timeframe, str] = {
    **{name: rf"{name}|{name[1:]}[ -]?(?:m|min|minutes?)" for name in SECONDS if name[0] == "M"},
    "H1": r"H1|hourly|1[ -]?(?:h|hour)",
    "H4": r"H4|(?:4|four)[ -]?(?:h|hour)",
    "D1": r"D1|daily",
    "W1": r"W1|weekly",
}
_TIMEFRAME = "|".join(_TIMEFRAME_WORDS.values())
_CODE = re.compile(rf"\b(?:{'|'.join(SECONDS)})\b")

# Where the kind of average is left open, either will do.
_INDICATOR_WORDS = {
    "exponential moving average": ("EMA",),
    "simple moving average": ("SMA",),
    "moving average": ("SMA", "EMA"),
    "ma": ("SMA", "EMA"),
    "relative strength index": ("RSI",),
    "average true range": ("ATR",),
    "bb": ("Bollinger",),
    "stoch": ("Stochastic",),
    "super trend": ("Supertrend",),
    "psar": ("SAR",),
    **{name.lower(): (name,) for name in FORMULAS},
}
_INDICATOR = re.compile(
    rf"(?<![\w.])(?:(?P<timeframe>{_TIMEFRAME}) )?"
    r"(?:(?P<before>\d{1,4})[ -]?(?P<unit>period|bar|candle|day|week)?[ -]?)?"
    rf"(?:parabolic )?(?P<name>{'|'.join(_INDICATOR_WORDS)})s?(?![a-z])(?: bands?| channels?)?"
    r"(?: ?\((?P<arguments>[\d., ]{1,30})\)|[ -]?(?P<after>\d{1,4})(?![\w%]|\.\d))?"
    rf"(?: (?:on|of) (?:the )?(?P<on>{_TIMEFRAME})\b)?",
    re.IGNORECASE,
)

_EXTREME = r"(?:['’]s)? (?:open|high|low|close|range)s?\b"
_OF = r"(?:high|low|close) of (?:the )?"
_YESTERDAY, _LAST_WEEK = r"(?:yesterday|(?:previous|prior) day)", r"(?:last|previous|prior) week"
_LEVEL_WORDS: dict[ShownLevels, str] = {
    "today": rf"\btoday{_EXTREME}|\b{_OF}day\b|\bdaily open\b|\b[HL]OD\b",
    "yesterday": rf"\b{_YESTERDAY}{_EXTREME}|\b{_OF}{_YESTERDAY}|\bPD[HLC]\b",
    "last week": rf"\b{_LAST_WEEK}{_EXTREME}|\b{_OF}{_LAST_WEEK}|\bPW[HLC]\b",
    "pivots": r"\bpivots?\b(?! (?:high|low))",
}
_SWING = re.compile(
    rf"\b(?:({_TIMEFRAME}) )?(?:swing|fractal|pivot(?= [hl])) (?:high|low|point)s?\b", re.IGNORECASE
)
# Each with its usual hours, for prose that gives none.
_RANGES = {
    "Asia": (r"Asian?|Tokyo", ("00:00", "07:00", "Europe/London")),
    "London": (r"London", ("08:00", "16:30", "Europe/London")),
    "New York": (r"New York|NY", ("09:30", "16:00", "America/New_York")),
}
_HOURS = re.compile(r"(\d\d?:\d\d) ?(?:-|–|to|and|until) ?(\d\d?:\d\d)")


class Missing(NamedTuple):
    """What is lacking, as a user would name it, and the data package with all of that added."""

    names: tuple[str, ...]
    package: DataPackage

    @property
    def message(self) -> str:
        return f"The playbook names what the model is not shown: {', '.join(self.names)}."


def missing_from_package(session: Session) -> Missing | None:
    """Where its sentence names no timeframe for a thing, it goes on the playbook's for
    entries."""
    if not session.data_package:
        return None
    session = session.with_parameters({})
    found, smallest = _Additions(session.package), session.package.smallest
    for playbook in session.playbooks:
        own = playbook.entry_timeframe or playbook.primary_timeframe or smallest
        found.read(". ".join(playbook.prose().values()), own)
    found.read(session.instructions, smallest)
    return Missing(tuple(found.names), found.package) if found.names else None


class _Additions:
    """Adds to a data package whatever a text names and it lacks."""

    def __init__(self, package: DataPackage) -> None:
        self.package = package
        self.names: list[str] = []

    def read(self, text: str, usual: Timeframe) -> None:
        text = " ".join(text.split())
        for code in dict.fromkeys(_CODE.findall(text)):
            if code not in self._shown:
                self._add(f"{code} candles", timeframes=self._with(TimeframeData(timeframe=code)))
        # A bare name, such as "the EMA", may refer to one that is given in full elsewhere.
        mentions = sorted(_INDICATOR.finditer(text), key=lambda found: not _arguments(found))
        for mention in {found[0]: found for found in mentions}.values():
            with suppress(ValueError):
                self._indicator(mention, usual)
        for level, words in _LEVEL_WORDS.items():
            if level not in self.package.levels and re.search(words, text, re.IGNORECASE):
                name = level if level == "pivots" else f"{level}'s levels"
                self._add(name, levels=(*self.package.levels, level))
        for words in dict.fromkeys(_SWING.findall(text)):
            named, swings = _timeframe(words), self.package.swings
            if not swings or (named and named not in swings):
                self._add(f"{named or usual} swings", swings=(*swings, named or usual))
        for each in _ranges(text, self.package):
            name = f"the {each['name']} range ({each['start']} to {each['end']})"
            self._add(name, ranges=(*self.package.ranges, each))

    @property
    def _shown(self) -> dict[Timeframe, TimeframeData]:
        return {data.timeframe: data for data in self.package.timeframes}

    def _indicator(self, mention: re.Match[str], usual: Timeframe) -> None:
        kinds, given = _INDICATOR_WORDS[mention["name"].lower()], _arguments(mention)
        per = {"day": "D1", "week": "W1"}.get((mention["unit"] or "").lower())
        named = _timeframe(mention["timeframe"] or mention["on"] or per or "")
        if kinds == ("VWAP",) and named in ("D1", "W1"):
            # "The daily VWAP" begins each day; it is not read from daily candles.
            named = None
        wanted, count = indicator(f"{kinds[0]}({given})"), len(given.replace(",", " ").split())
        for data in self.package.timeframes:
            for shown in map(indicator, data.indicators if named in (None, data.timeframe) else ()):
                if shown.name in kinds and shown.arguments[:count] == wanted.arguments[:count]:
                    return
        timeframe = named or _in_its_sentence(mention) or usual
        data = self._shown.get(timeframe, TimeframeData(timeframe=timeframe))
        more = data.model_dump() | {"indicators": (*data.indicators, str(wanted))}
        self._add(f"{timeframe} {wanted}", timeframes=self._with(TimeframeData(**more)))

    def _with(self, data: TimeframeData) -> tuple[TimeframeData, ...]:
        return tuple((self._shown | {data.timeframe: data}).values())

    def _add(self, name: str, **changes: Any) -> None:
        """Unless the package has no room for it."""
        with suppress(RefusedError):
            self.package = self.package.replace(**changes)
            self.names.append(name)


def _arguments(mention: re.Match[str]) -> str:
    """A number beside an average is its period. Beside others, as in "RSI 70" or "2 ATR", not."""
    is_average = _INDICATOR_WORDS[mention["name"].lower()][0] in ("SMA", "EMA")
    before = mention["before"] if mention["unit"] or is_average else None
    return mention["arguments"] or before or (mention["after"] if is_average else None) or ""


def _in_its_sentence(mention: re.Match[str]) -> Timeframe | None:
    """As in "H1 is above the 50 EMA": the last timeframe before it, or else the next."""
    before = re.split(r"[.;] ", mention.string[: mention.start()])[-1]
    after = re.split(r"[.;] ", mention.string[mention.end() :])[0]
    codes = _CODE.findall(before)[::-1] + _CODE.findall(after)
    return _timeframe(codes[0]) if codes else None


def _timeframe(words: str) -> Timeframe | None:
    spelled = (
        n for n, each in _TIMEFRAME_WORDS.items() if re.fullmatch(each, words, re.IGNORECASE)
    )
    return next(spelled, None)


def _ranges(text: str, package: DataPackage) -> Iterator[dict[str, str]]:
    """As the fields of a `NamedRange`, with the hours that follow in the same sentence, if any."""
    for name, (words, (start, end, zone)) in _RANGES.items():
        pattern = rf"\b(?:{words})(?: session)?(?:['’]s)? (?:range|high|low|box)s?\b([^.]{{0,120}})"
        sentences = re.findall(pattern, text, re.IGNORECASE)
        if sentences and not any(_is_called(each, words) for each in package.ranges):
            if hours := _HOURS.search(" ".join(sentences)):
                yield {"name": name, "start": hours[1], "end": hours[2]}
            else:
                yield {"name": name, "start": start, "end": end, "timezone": zone}


def _is_called(named: NamedRange, words: str) -> bool:
    return bool(re.search(rf"\b(?:{words})\b", named.name, re.IGNORECASE))
