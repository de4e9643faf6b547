"""Which symbols a forward test follows, where each one's candles come from, and those so far."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cortiq.errors import Notice, RefusedError, refusal
from cortiq.market.candles import Candles
from cortiq.market.clock import DAY, MINUTE
from cortiq.market.conversion import is_cross
from cortiq.market.presets import find_preset
from cortiq.market.readings import MOST_WARM_UP_BARS
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.context_prompt import shown_for
from cortiq.session.session import Session
from services.data.files.answers import Answers
from services.data.symbols import GENERATED, known_symbol
from services.data.terminal.connection import Terminal, why_unavailable
from services.data.terminal.download import connect, download
from services.runs.forward.feeds import FileFeed
from services.runs.settings import Followed
from services.store.candle_files import by_month, read_months, write_month
from services.store.home import Home
from services.store.market import StoredSymbol, get_symbol

# Nights and weekends have no bars, so a download reaches back this much further.
_CLOSED_DAYS, _MOST_DOWNLOADED = 4 * DAY, 90 * DAY


class Source(NamedTuple):
    """A symbol with its candles up to now, and how later ones are read."""

    symbol: StoredSymbol
    file: Path | None
    answers: Answers
    warnings: list[Notice]

    def followed(self, start: int, warm_up_bars: int) -> Followed:
        return Followed(
            spec=self.symbol.spec,
            file=self.file and str(self.file.resolve()),
            timezone=self.answers.timezone,
            stamps=self.answers.stamps,
            months=self.symbol.months_for(start, start + 1, warm_up_bars)
            or self.symbol.months[-1:],
        )


def converting_pair(session: Session, spec: SymbolSpec) -> str | None:
    """The symbol whose candles convert a cross's profit, unless the session states a rate."""
    account = session.account
    if not is_cross(spec, account.currency) or account.stated_rate(spec):
        return None
    names = (spec.currency_profit + account.currency, account.currency + spec.currency_profit)
    for name in (*session.all_symbols, *session.references, *names):
        if (preset := find_preset(name)) and preset.name in names:
            return name
    raise _no_rate(names[0])


def open_sources(
    home: Home, session: Session, files: Sequence[Path], answers: Answers, now: float
) -> dict[str, Source]:
    """Of the symbols that are traded or shown, and of the pairs that convert their profit."""
    warm_up = max(
        each.warm_up_bars
        for each in (
            session.package,
            *(shown.package for shown in session.references.values()),
            *(shown_for(package.kind) for package in session.context),
        )
    )
    with nullcontext() if files else _terminal(home) as terminal:

        def source(name: str, file: Path | None) -> Source:
            if file:
                return _from_file(home, name, file, answers, warm_up, now)
            assert terminal
            return _from_terminal(home, terminal, name, answers, warm_up, now)

        named = [*dict.fromkeys((*session.all_symbols, *session.references))]
        sources = {name: source(name, _file_of(name, named, files)) for name in named}
        for name in session.all_symbols:
            pair = converting_pair(session, sources[name].symbol.spec)
            if pair and pair not in sources:
                if files and not _named_after(pair, [*named, pair], files):
                    raise _no_rate(pair)
                sources[pair] = source(pair, _file_of(pair, [*named, pair], files))
    if unused := set(files) - {each.file for each in sources.values()}:
        message = f"file: {min(unused).name} is named after none of {', '.join(sources)}."
        raise refusal("unreadable_file", message, "Give one file for each of those.")
    return sources


def _no_rate(pair: str) -> RefusedError:
    message = f"account: nothing gives the coming rates of {pair}, which convert the profit."
    remedy = f"Add a file of its candles, if it has any. State one: `rates = {{ {pair} = … }}`."
    return refusal("no_exchange_rate", message, remedy)


def _named_after(name: str, names: Sequence[str], files: Sequence[Path]) -> list[Path]:
    """Of several names in a file's name, the longest counts."""

    def owner(file: Path) -> str:
        return max((n for n in names if n.casefold() in file.name.casefold()), key=len, default="")

    return [file for file in files if owner(file) == name]


def _file_of(name: str, names: Sequence[str], files: Sequence[Path]) -> Path | None:
    """None if there are no files. A lone symbol's lone file may have any name."""
    if not files or len(files) == len(names) == 1:
        return next(iter(files), None)
    if len(own := _named_after(name, names, files)) != 1:
        message = f"file: {'more than one' if own else 'none'} of the files is named after {name}."
        remedy = "Give one for each symbol, with the symbol in its name."
        raise refusal("unreadable_file", message, remedy)
    return own[0]


def _from_file(
    home: Home, name: str, file: Path, answers: Answers, warm_up_bars: int, now: float
) -> Source:
    symbol = known_symbol(home, name) or get_symbol(home, name)
    if not file.is_file():
        message = f"file: there is no file {file}."
        raise refusal("unreadable_file", message, "Start the program that writes it first.")
    feed = FileFeed(home, name, symbol.spec, file, answers)
    bars = feed.closed_bars(0, now)[-max(warm_up_bars, MOST_WARM_UP_BARS) :]
    return Source(_joined(home, symbol, bars, now), file, feed.answers, feed.warnings)


def _terminal(home: Home) -> Terminal:
    if why_unavailable():
        message = "There is no MetaTrader 5 terminal here to take candles from."
        raise refusal("no_terminal", message, "Name a file that another program appends them to.")
    return connect(home)


def _from_terminal(
    home: Home, terminal: Terminal, name: str, answers: Answers, warm_up_bars: int, now: float
) -> Source:
    first = int(now) - min(2 * warm_up_bars * MINUTE + _CLOSED_DAYS, _MOST_DOWNLOADED)
    fetched = download(home, terminal, name, first, int(now), answers.zone_of(terminal.server))
    symbol = _joined(home, fetched.symbol, Candles.of(), now)
    return Source(symbol, None, Answers(timezone=fetched.zone), fetched.warnings)


def _joined(home: Home, symbol: StoredSymbol, bars: Candles, now: float) -> StoredSymbol:
    """With the feed's bars in place of the stored ones from their time on. The catalogue stays as
    it is. Nothing from this minute on is kept, as that is for the feed to give."""
    cut = bars.time.item(0) if len(bars) else int(now) // MINUTE * MINUTE
    if symbol.origin == GENERATED:
        symbol = replace(symbol, months=(), longer={})
    digits, months = symbol.spec.digits, [file for file in symbol.months if file.last < cut]
    split = [file for file in symbol.months if file.first < cut <= file.last]
    joined = Candles.join([read_months(home, split, digits).between(0, cut), bars])
    months += [write_month(home, month, candles, digits) for month, candles in by_month(joined)]
    if not months:
        message = f"There is no closed candle of {symbol.name} yet, so the model would see nothing."
        raise refusal("no_data", message, "Import its recent candles, or begin the file with them.")
    return replace(symbol, months=tuple(months))
