"""`cortiq data`: candles, symbol specs and the economic calendar."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from rich.table import Table

from cortiq.errors import refusal
from ui.cli import data_splits, options
from ui.cli.output import AsJson, err, out, print_json

app = typer.Typer(help="Import, inspect and export market data.", no_args_is_help=True)

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="CSV, Excel, Parquet, Feather, JSON or .hst files, zips or folders."
    ),
]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The symbol, such as EURUSD.")]
From = Annotated[str | None, typer.Option("--from", metavar="T", help="Default: the first candle.")]
To = Annotated[str | None, typer.Option("--to", metavar="T", help="Default: the last candle.")]
TerminalPath = Annotated[
    str | None, typer.Option(metavar="PATH", help="Which terminal64.exe to use from now on.")
]


@app.command("import")
def import_files(
    paths: Files,
    symbol: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Such as EURUSD. Default: the one that each file names."),
    ] = None,
    timezone: options.Zone = None,
    stamps: Annotated[
        Literal["start", "end"] | None,
        typer.Option(help="Which end of a bar its time is, where the file does not tell."),
    ] = None,
    spec: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file with the symbol's spec.")
    ] = None,
    skip_bad_lines: options.SkipBadLines = False,
    date_order: options.DateOrder = None,
    digits: Annotated[
        int | None, typer.Option(min=0, max=10, help="Change the symbol's digits to keep prices.")
    ] = None,
    round_prices: Annotated[
        bool, typer.Option("--round", help="Round prices that are finer than the symbol's digits.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let it change many candles that are stored.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Import M1 candles or ticks, or H1 and D1 for warm-up. Of a symbol, all or none is stored."""
    from services.facade.data import read_spec
    from services.facade.imports import (
        Answers,
        CandleFile,
        ImportReport,
        import_candles,
        named_groups,
        read_candle_files,
    )
    from services.facade.storage import Home
    from ui.cli.data_dialogue import asking, print_report, progress_shown

    home = Home()

    def read(answers: Answers) -> list[CandleFile]:
        with progress_shown() as progress:
            return read_candle_files(paths, answers.date_order, progress)

    def take(name: str, files: list[CandleFile]) -> ImportReport:
        given = Answers(
            timezone=timezone,
            stamps=stamps,
            spec=read_spec(home, name, spec) if spec else None,
            digits=digits,
            round_prices=round_prices,
            skip_bad_lines=skip_bad_lines,
            replace=replace,
        )
        return asking(lambda answers: import_candles(home, files, name, answers), given)

    files = asking(read, Answers(date_order=date_order))
    groups = named_groups(files) if symbol is None else {symbol: files}
    if len(groups) > 1 and (spec or digits is not None or as_json):
        message = f"These files are of several symbols: {', '.join(groups)}."
        raise refusal("other_instrument", message, "--spec, --digits and --json are for one.")
    for name, alike in groups.items():
        print_report(take(name, alike), as_json)
        data_splits.ask_about_splits(home, name)


app.command()(data_splits.splits)


@app.command()
def calendar(
    paths: Files,
    timezone: options.Zone = None,
    skip_bad_lines: options.SkipBadLines = False,
    date_order: options.DateOrder = None,
    as_json: AsJson = False,
) -> None:
    """Import economic calendars."""
    from services.facade.imports import Answers, import_calendars
    from services.facade.storage import Home
    from ui.cli.data_dialogue import asking, print_report

    home = Home()
    given = Answers(timezone=timezone, date_order=date_order, skip_bad_lines=skip_bad_lines)
    print_report(asking(lambda answers: import_calendars(home, paths, answers), given), as_json)


@app.command()
def download(
    name: Name,
    start: options.Start,
    end: options.End,
    timezone: options.Zone = None,
    terminal: TerminalPath = None,
    as_json: AsJson = False,
) -> None:
    """Fetch missing candles and the spec from MetaTrader 5. After Ctrl-C it goes on from there."""
    from services.facade.storage import Home
    from ui.cli.data_dialogue import download_asking, print_report

    home = Home()
    print_report(download_asking(home, name, *_period(start, end), timezone, terminal), as_json)
    data_splits.ask_about_splits(home, name)


@app.command()
def symbols(terminal: TerminalPath = None, as_json: AsJson = False) -> None:
    """List the symbols that MetaTrader 5 offers."""
    from services.facade.storage import Home
    from services.facade.terminal import connect

    with connect(Home(), terminal) as connected:
        names = connected.symbols
    return print_json(names) if as_json else out.print("\n".join(names))


@app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the stored symbols."""
    from services.facade.data import (
        ORIGINS,
        calendar_summary,
        describe_longer,
        list_symbols,
        symbol_facts,
    )
    from services.facade.storage import Home

    home = Home()
    stored = list_symbols(home)
    rows = [*map(symbol_facts, stored)]
    if as_json:
        return print_json(rows)
    table = Table("Symbol", "Candles", "First (UTC)", "Last (UTC)", "Spec", box=None)
    table.columns[1].justify = "right"
    for row in rows:
        times = [(row[end] or "")[:16].replace("T", " ") for end in ("first", "last")]
        origin = ORIGINS[row["spec_origin"]]
        table.add_row(row["symbol"], f"{row['candles']:,}", *times, origin)
    out.print(table if rows else "There are no candles yet. `cortiq data import` adds some.")
    for symbol in stored:
        if symbol.longer:
            out.print(f"{symbol.name}, for warm-up and context: {describe_longer(symbol)}.")
    return out.print(calendar_summary(home))


@app.command()
def gaps(name: Name, start: From = None, end: To = None, as_json: AsJson = False) -> None:
    """List the times at which the market was open and candles are missing."""
    from services.facade.data import gap_facts, gaps_in, get_symbol, minute_text, stored_period
    from services.facade.storage import Home

    home = Home()
    found = gaps_in(
        home, name, *_period(start, end, stored_period(get_symbol(home, name)) or (0, 0))
    )
    if as_json:
        return print_json([*map(gap_facts, found)])
    table = Table("From (UTC)", "To (UTC)", "Minutes", box=None)
    table.columns[2].justify = "right"
    for gap in found:
        table.add_row(minute_text(gap.start), minute_text(gap.end), f"{gap.minutes:,}")
    return out.print(table if found else "There are no gaps.")


@app.command()
def spec(
    name: Name,
    file: Annotated[
        Path | None, typer.Option("--set", metavar="FILE", help="Take fields from a TOML file.")
    ] = None,
    from_terminal: Annotated[
        bool, typer.Option("--from-terminal", help="Take the spec from MetaTrader 5.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Print a symbol's spec as TOML, or change it. Earlier runs keep the one that they used."""
    from services.facade.data import ORIGINS, known_symbol, read_spec, save_spec
    from services.facade.imports import SpecQuestion
    from services.facade.library import to_toml
    from services.facade.storage import Home
    from services.facade.terminal import connect, get_account, take_spec

    home = Home()
    if from_terminal:
        with connect(home) as terminal:
            take_spec(home, terminal, name)
        err.print(str(get_account(home, name)), soft_wrap=True)
    if file:
        save_spec(home, name, read_spec(home, name, file))
    if (symbol := known_symbol(home, name)) is None:
        raise SpecQuestion(name, "--set")
    if as_json:
        return print_json(symbol.spec.model_dump(mode="json"))
    origin = ORIGINS[symbol.origin]
    return print(f"# {symbol.name}: {origin}\n{to_toml(symbol.spec)}", end="")


@app.command()
def account(
    name: Name,
    use_in: Annotated[
        str | None, typer.Option(metavar="SESSION", help="Give a stored session these terms.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the leverage, stop-out and commission that MetaTrader 5 last gave for a symbol."""
    from services.facade.storage import Home
    from services.facade.terminal import adopt_account, get_account

    home = Home()
    terms = get_account(home, name)
    if use_in:
        version = adopt_account(home, name, use_in)
        err.print(f"Version {version.number} of {version.name} has these terms.")
    return print_json(terms.model_dump()) if as_json else out.print(str(terms), soft_wrap=True)


@app.command()
def export(name: Name, file: Path) -> None:
    """Write a symbol's candles as CSV, with times in UTC and spreads in points."""
    from services.facade.data import export_candles
    from services.facade.storage import Home

    err.print(f"Wrote {export_candles(Home(), name, file):,} candles to {file}.", soft_wrap=True)


@app.command()
def remove(
    name: Name,
    start: From = None,
    end: To = None,
    timeframe: Annotated[
        Literal["M1", "H1", "D1"] | None, typer.Option(case_sensitive=False, help="Default: all.")
    ] = None,
    yes: options.Agreed = False,
) -> None:
    """Remove a period's candles, or the whole symbol. Earlier runs keep theirs."""
    from services.facade.data import END_OF_TIME, get_symbol, remove_candles
    from services.facade.storage import Home

    home, period = Home(), _period(start, end, (0, END_OF_TIME))
    what = get_symbol(home, name).name
    if start or end or timeframe:
        what = f"these candles of {what}"
    options.agree(f"Remove {what}?", yes)
    out.print(f"Removed {remove_candles(home, name, *period, timeframe):,} candles.")


def _period(start: str | None, end: str | None, whole: tuple[int, int] = (0, 0)) -> tuple[int, int]:
    from services.facade.times import parse_time

    first = whole[0] if start is None else parse_time(start, "from")
    stop = whole[1] if end is None else parse_time(end, "to", end=True)
    if first >= stop and (start or end):
        raise refusal("empty_window", "The period ends before it starts.", "Check the dates.")
    return first, stop
