"""Which symbol a file holds, going by its contents and its name."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from cortiq.errors import Notice, refusal
from cortiq.market.presets import find_preset
from services.data.files.candle_file import CandleFile

# How programs name their files: MNQ 03-25.Last.txt, and SOL_USDT-1m.json.
_NINJATRADER = r"(.+)\.(?i:last|bid|ask)\.\w+$"
_FREQTRADE = r"([A-Z\d]+_[A-Z]+)(?:_[A-Z]+)?-\d+[mhd]\b"
# And how people do: AAPL_2024.csv.
_TICKER = r"(?!(?:DAT|DATA|M1|H1|D1|MT[45]|OHLCV?)[\W_])([A-Z][A-Z\d]{0,11})[\W_]"
# The month of a future's contract: ESH5, and MNQ 03-25.
_EXPIRY = r"(?<=\w)([FGHJKMNQUVXZ]\d\d?| \d\d-\d\d)$"


def guess_symbol(file: CandleFile) -> str:
    """A preset's name where one is mentioned. Empty where nothing tells."""
    ticker = re.match(_TICKER, PurePosixPath(file.name).name)
    return _preset_of(file) or _stated(file) or (ticker[1] if ticker else "")


def sort_by_symbol(files: Sequence[CandleFile]) -> dict[str, list[CandleFile]]:
    """Files that tell no symbol come last, under an empty name."""
    groups: dict[str, list[CandleFile]] = {}
    for file in files:
        groups.setdefault(guess_symbol(file), []).append(file)
    return dict(sorted(groups.items(), key=lambda group: (not group[0], group[0])))


def named_groups(files: Sequence[CandleFile]) -> dict[str, list[CandleFile]]:
    """`sort_by_symbol`, where nobody can be asked for a name."""
    groups = sort_by_symbol(files)
    if "" in groups:
        message = f"{groups[''][0].name} does not tell which symbol it holds."
        raise refusal("symbol_needed", message, "Import it with --symbol NAME.")
    return groups


def check_symbol(files: Sequence[CandleFile], name: str) -> list[Notice]:
    """Refuses files that are plainly of other symbols, and warns of one whose name is another's."""
    told = {_preset_of(file) or _stated(file) for file in files} - {""}
    # A future's contracts each have a symbol, and may well be joined into one.
    if len({re.sub(_EXPIRY, "", symbol) for symbol in told}) > 1:
        message = f"These files are of several symbols: {', '.join(sorted(told)[:5])}."
        remedy = "Leave out --symbol to have them sorted, or import them one symbol at a time."
        raise refusal("other_instrument", message, remedy)
    preset = find_preset(name)
    for file in files:
        if preset and (named := _preset_of(file)) and named != preset.name:
            if any(map(find_preset, file.symbols)):
                message = f"{file.name} says that it holds {named}, another instrument than {name}."
                raise refusal("other_instrument", message, "Check the symbol.")
            message = f"{file.name} is named after {named}, but was imported as {name}."
            return [Notice("other_name", message, "If that is wrong, remove these candles.")]
    return []


def _stated(file: CandleFile) -> str:
    """The symbol that a program wrote into the file, or into its name."""
    name = PurePosixPath(file.name).name
    named = re.match(_NINJATRADER, name) or re.match(_FREQTRADE, name)
    return next(iter(file.symbols), named[1] if named else "")


def _preset_of(file: CandleFile) -> str | None:
    # A member's or a sheet's own name comes before that of what holds it.
    names = PurePosixPath(file.name).parts[::-1]
    # ETH_BTC is one symbol, and no spelling of ETH.
    pair = re.match(_FREQTRADE, names[0])
    words = [pair[1]] if pair else re.split(r"[\W_]+", " ".join(names))
    spellings = (spelling for word in (*file.symbols, *words) for spelling in (word, word[:6]))
    return next((preset.name for word in spellings if (preset := find_preset(word))), None)
