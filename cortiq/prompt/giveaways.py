"""Dates and price levels in free text, which masking has to find, remove or shift."""

import re
from collections.abc import Iterator

_MONTHS_BUT_MAY = (
    r"Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?"
)
# In lower case, "may" is a verb.
_MONTH = rf"(?:(?i:{_MONTHS_BUT_MAY})|May|MAY)"
_YEAR, _DAY = r"(?:19|20)\d\d", r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_NUMBER_ENDS = r"(?!\w|[.,:]\d|\s?%)"
_DATE = re.compile(
    rf"(?<![\w.])(?:{_YEAR}(?P<a>[-./])\d\d?(?P=a)\d\d?(?=T\d|\b)"
    rf"|(?:\d\d?(?P<b>[-./])\d\d?(?P=b){_YEAR}|{_YEAR}-(?:0[1-9]|1[0-2])"
    rf"|{_DAY}(?:\.? |-| of ){_MONTH}(?:(?:,? |-){_YEAR})?|{_MONTH}\.? {_DAY}(?:,? {_YEAR})?"
    rf"|(?:{_MONTH}|Q[1-4])(?:,? | of |-){_YEAR}){_NUMBER_ENDS})"
)
# Words that make a year of the number after them, and of a month's name a month.
_WHEN = r"(?i:in|since|during|until|early|mid|late|year|last|next|this)[ -]"
_LONE_YEAR = re.compile(rf"\b{_WHEN}(?P<year>{_YEAR}){_NUMBER_ENDS}")
_ANY_YEAR = re.compile(rf"(?<![\w.,]){_YEAR}{_NUMBER_ENDS}")
_LONE_MONTH = re.compile(
    rf"\b(?:(?=[A-Z])(?:{_MONTHS_BUT_MAY})|Q[1-4]|(?<=[a-z,] )May|(?<=\()May)\b"
)
_EMPTIED = re.compile(r"[ \t]*\([ \t,/-]*\)|(?<=\S)[ \t]+(?=[ \t.,;:]|$)", re.MULTILINE)

_NUMBER = re.compile(
    r"(?<![\w.:])(?<!\d,)(?:(?P<comma>\d,\d{4,})|(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.(?P<decimals>\d+))?)"
    r"(?P<thousands>[kK])?(?!\w|[.:]\d)"
)
_UNIT_AFTER = re.compile(
    r"[ -]*(?:[%×]|(?:x|percent|times|points?|pts|pips?|ticks?|lots?|R|ATRs?|[SEW]?MA|periods?"
    r"|candles?|bars?|min|minutes?|hours?|days?|weeks?|trades?)\b)",
    re.IGNORECASE,
)
_PERIOD_BEFORE = re.compile(r"(?:[A-Za-z]\([\d., ]*|\b(?:[SEW]?MA|ATR)[ -]?|S&P |Nasdaq[ -])$")
# An oscillator's name, followed only by words that lead to its reading.
_READING_BEFORE = re.compile(
    r"(?:\b(?:RSI|ADX|DI|CCI|MFI|Stoch|Stochastics?|overbought|oversold)|%[KD])(?:\([\d, ]*\))?"
    r"(?:[\s:=<>≤≥(/–-]|\d++(?:\.\d++)?|\b(?:is|was|at|of|to|and|or|the|on|from|now|has|above"
    r"|below|over|under|near|around|between|back|up|down|than|less|more|still|[MHDW]\d+"
    r"|(?:read|cross|ris|ros|fall|fell|drop|stay|hold|reach|exceed|turn)\w*)\b)*+$",
    re.IGNORECASE,
)
# Round numbers as a kind, such as "round levels" or "a big figure like 1.1000", not one of them.
_ROUND_NUMBERS = re.compile(
    r"\b(?:round|whole|psychological|big)[ -](?:price[ -])?(?:number|level|figure|price)"
    r"(?:s\b|\W+(?:\w+\W+)?(?:such as|like|e\.g|for example)\b)|\bmultiples? of\b"
    r"|\b(?:a|any|each|every) (?:round|whole|psychological|big)[ -](?:number|level|figure|price)",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?;]\s|\n")


def levels(text: str, low: float, high: float) -> Iterator[tuple[re.Match[str], float]]:
    """Numbers that read as prices of an instrument that traded between `low` and `high`."""
    dates = [found.span() for pattern in (_DATE, _LONE_YEAR) for found in pattern.finditer(text)]
    undated = [*text]
    for start, stop in dates:
        undated[start:stop] = "_" * (stop - start)
    for found in _NUMBER.finditer("".join(undated)):
        digits = found[0].rstrip("kK").replace(",", "." if found["comma"] else "")
        value = float(digits) * (1000 if found["thousands"] else 1)
        before = text[max(found.start() - 60, 0) : found.start()]
        if (
            0.8 * low <= value <= 1.25 * high
            and (value >= 10 or len(digits.partition(".")[2]) >= 2)
            and not _UNIT_AFTER.match(text, found.end())
            and not _PERIOD_BEFORE.search(before)
            and not (value <= 100 and _READING_BEFORE.search(before))
        ):
            yield found, value


def giveaways(text: str, low: float, high: float) -> list[str]:
    """The dates and price levels in a text. Examples of round numbers are none: those stay
    round under the mask."""
    dates = [found[0] for found in _DATE.finditer(text)]
    years = [found["year"] for found in _LONE_YEAR.finditer(_DATE.sub("", text))]
    prices = [
        found[0]
        for sentence in _SENTENCE_END.split(text)
        for found, value in levels(sentence, low, high)
        if not (_is_round(value) and _ROUND_NUMBERS.search(sentence))
    ]
    return dates + years + prices


def _is_round(price: float) -> bool:
    """As 2,050, 1.1050 and 42,250 are."""
    digits = f"{price:.10f}".replace(".", "").strip("0")
    return len(digits) <= 3 or (len(digits) == 4 and digits.endswith("5"))


def undated(text: str, low: float, high: float) -> str:
    """Prose less its dates, months and years. Its lines and its prices stay."""
    text = _LONE_MONTH.sub("", _DATE.sub("", text))
    prices = {found.start() for found, _ in levels(text, low, high)}

    def unless_a_quantity(found: re.Match[str]) -> str:
        return found[0] if found.start() in prices or _UNIT_AFTER.match(text, found.end()) else ""

    return _EMPTIED.sub("", _ANY_YEAR.sub(unless_a_quantity, text))
