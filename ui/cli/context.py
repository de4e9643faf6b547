"""`cortiq context`."""

from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from ui.cli import options
from ui.cli.output import FAILED, PAUSED, AsJson, err, out, print_json

if TYPE_CHECKING:
    from cortiq.session.session import Session
    from services.facade.context import Coverage, Layer
    from services.facade.storage import Home

app = typer.Typer(help="Show and fill context coverage.", no_args_is_help=True)

Package = Annotated[str, typer.Argument(metavar="PACKAGE", help="A pinned package's name.")]
Symbol = Annotated[
    str | None, typer.Option(metavar="NAME", help="Which of the session's several symbols.")
]
# Plain letters, which every console and pipe can encode.
_CELLS = {"covered": "+", "missing": "x", "closed": "."}


@app.command()
def show(
    session: options.SessionName,
    start: options.Start,
    end: options.End,
    symbol: Symbol = None,
    as_json: AsJson = False,
) -> None:
    """Print which days each pinned package covers."""
    from services.facade.context import read_coverage
    from services.facade.times import read_window

    (home, found), window = _opened(session, symbol), read_window(start, end)
    covered = {name: read_coverage(home, found.on(name), *window) for name in found.all_symbols}
    return print_json(_facts(covered)) if as_json else _print_grids(covered)


@app.command()
def generate(
    session: options.SessionName,
    start: options.Start,
    end: options.End,
    package: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Default: all that are pinned.")
    ] = None,
    symbol: Symbol = None,
    max_cost: options.MaxCost = None,
    economy: options.Economy = False,
    open_holdout: options.OpenHoldout = False,
    yes: options.Agreed = False,
    as_json: AsJson = False,
) -> None:
    """Write the missing artifacts, each from what was known when its day began."""
    from cortiq.wording import counted
    from services.facade.context import Generation
    from services.facade.jobs import Jobs
    from services.facade.spending import describe_spent
    from services.facade.times import read_window
    from ui.cli.watch import counting_interrupts, follow

    home, found = _opened(session, symbol)
    generation = Generation(
        home, found, *read_window(start, end), package or (), open_holdout=open_holdout
    )
    options.agree_to_pay(generation.quote(economy=economy), yes)
    job = generation.job
    with counting_interrupts() as presses:
        future = Jobs().start(job, lambda: generation.run(max_cost, economy=economy))
        done = follow(future, presses, job.stop, lambda: job.progress)
    covered = {name: generation.coverage(name) for name in found.all_symbols}
    if as_json:
        print_json(
            {
                "written": len(done.written),
                "skipped": [each._asdict() for each in generation.skipped],
                "failed": [each._asdict() for each in done.failed],
                "halted": done.halted or None,
                "cost": done.cost,
                "possibly_billed": round(done.spent.possibly_billed_cost, 8),
                "coverage": _facts(covered),
            }
        )
    else:
        out.print(
            f"Wrote {counted(len(done.written), 'artifact')} for {describe_spent(done.spent)}."
        )
        _print_grids(covered)
        for label, lines in (("Skipped", generation.skipped), ("Failed", done.failed)):
            for line in lines:
                out.print(f"{label}: {line}", style="yellow", soft_wrap=True)
    if done.halted:
        err.print(f"{done.halted} The same command goes on from here.", style="yellow")
    raise typer.Exit(PAUSED if done.halted else FAILED if done.failed else 0)


@app.command("list")
def list_all(
    session: options.SessionName, package: Package, symbol: Symbol = None, as_json: AsJson = False
) -> None:
    """Print a package's artifacts, with real prices."""
    from cortiq.market.clock import iso
    from services.facade.context import find_package, on_symbol, readable_artifacts

    home, found = options.opened(session)
    found = on_symbol(found, symbol)
    rows = [
        {"id": id, "effective": iso(a.effective), "expires": iso(a.expires)}
        | {"source": a.source, "model": model or None, "text": a.text}
        for id, a, model, _ in readable_artifacts(home, found.symbol, find_package(found, package))
    ]
    if as_json:
        return print_json(rows)
    for row in rows:
        out.print("{id}: {effective} to {expires}, {source}".format(**row), style="bold")
        out.print(f"{row['text']}\n")
    return None if rows else out.print("It has no artifacts yet.")


@app.command("import")
def import_files(
    session: options.SessionName,
    package: Package,
    paths: options.TextFiles,
    symbol: Symbol = None,
    timezone: options.Zone = None,
    date_order: options.DateOrder = None,
    skip_bad_lines: options.SkipBadLines = False,
) -> None:
    """Import artifacts. Each takes effect at its time, for the package's lifetime."""
    from services.facade.context import find_package, import_artifacts, on_symbol
    from services.facade.imports import Answers
    from ui.cli.data_dialogue import asking

    home, found = options.opened(session)
    found = on_symbol(found, symbol)
    pinned = find_package(found, package)
    given = Answers(timezone=timezone, date_order=date_order, skip_bad_lines=skip_bad_lines)
    added = asking(lambda said: import_artifacts(home, found.symbol, pinned, paths, said), given)
    out.print(f"Artifacts added: {added:,}.")


@app.command()
def headlines(
    paths: options.TextFiles,
    timezone: options.Zone = None,
    date_order: options.DateOrder = None,
    skip_bad_lines: options.SkipBadLines = False,
) -> None:
    """Import news headlines for sentiment. Copies on another clock are moved."""
    from services.facade.context import import_headlines
    from services.facade.imports import Answers
    from services.facade.storage import Home
    from ui.cli.data_dialogue import asking

    home = Home()
    given = Answers(timezone=timezone, date_order=date_order, skip_bad_lines=skip_bad_lines)
    out.print(str(asking(lambda said: import_headlines(home, paths, said), given)))


@app.command()
def remove_headlines(
    start: Annotated[
        str | None, typer.Option("--from", metavar="T", help="Default: from the first.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="T", help="Default: to the last.")
    ] = None,
    yes: options.Agreed = False,
) -> None:
    """Remove headlines. Sentiment generated from them is set aside; earlier runs keep theirs."""
    from cortiq.wording import counted
    from services.facade.context import count_headlines, read_period, remove_headlines
    from services.facade.storage import Home

    home, period = Home(), read_period(start, end)
    count = count_headlines(home, *period)
    options.agree(f"Remove {counted(count, 'headline')}?", yes or not count)
    out.print(f"Headlines removed: {remove_headlines(home, *period):,}.")


@app.command()
def remove(artifact: Annotated[int, typer.Argument(metavar="ID", min=0, max=2**62)]) -> None:
    """Remove an artifact. Earlier runs keep their copies."""
    from services.facade.context import remove_artifact
    from services.facade.storage import Home

    remove_artifact(Home(), artifact)
    out.print(f"Artifact {artifact} was removed.")


def _opened(session: str, symbol: str | None) -> "tuple[Home, Session]":
    """With all of its symbols, unless one is named."""
    from services.facade.context import on_symbol

    home, found = options.opened(session)
    return home, on_symbol(found, symbol) if symbol else found


def _facts(covered: "dict[str, Coverage]") -> dict[str, object]:
    """Each symbol's coverage and, beside them, that of the first."""
    each = {name: coverage.model_dump(mode="json") for name, coverage in covered.items()}
    return {**next(iter(each.values())), "symbols": each}


def _print_grids(covered: "dict[str, Coverage]") -> None:
    for symbol, coverage in covered.items():
        for layer in coverage.layers:
            out.print(
                f"{symbol}: {layer.summary}" if len(covered) > 1 else layer.summary, style="bold"
            )
            out.print(_months(coverage, layer))
    legend = "+ covered   x missing   . closed"
    out.print(legend if coverage.layers else "The session has no context package.", style="dim")


def _months(coverage: "Coverage", layer: "Layer") -> Table:
    months: dict[str, list[str]] = {}
    for day, cell in zip(coverage.days, layer.cells, strict=True):
        months.setdefault(day.date[:7], [" "] * 31)[int(day.date[8:]) - 1] = _CELLS[cell]
    table = Table.grid(padding=(0, 2))
    table.add_row("", "".join(f"{day:<10}" for day in range(1, 32, 5)).rstrip(), style="dim")
    for month, cells in months.items():
        table.add_row(month, " ".join(cells))
    return table
