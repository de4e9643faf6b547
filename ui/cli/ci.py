"""`cortiq ci`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NoReturn

import typer
from rich.table import Table
from rich.text import Text

from ui.cli import options
from ui.cli.output import DONE, FAILED, AsJson, err, out, print_json

if TYPE_CHECKING:
    from services.facade.regression import Live, SuiteResult
    from services.facade.spending import Quote

app = typer.Typer(help="Regression tests for sessions.", no_args_is_help=True)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A folder of tests, or one test.")]
FAILURES_SHOWN = 12


@app.command()
def pin(
    run_id: options.RunId,
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    as_json: AsJson = False,
) -> None:
    """Write a golden test, with its replies and candles, from a run."""
    from services.facade.regression import pin
    from services.facade.storage import Home

    path = pin(Home(), run_id, folder)
    return (
        print_json({"test": str(path)}) if as_json else out.print(f"Wrote {path}", soft_wrap=True)
    )


@app.command()
def run(
    folder: Folder,
    junit: Annotated[bool, typer.Option("--junit", help="Print JUnit XML.")] = False,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes. Default: by size.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Fuzz with this seed alone.")] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Ask the model anew on fuzzed candles.")
    ] = False,
    max_cost: options.MaxCost = None,
    yes: options.Agreed = False,
    as_json: AsJson = False,
) -> None:
    """Run the tests, with no key, network or data folder. Exits with 1 on drift."""
    from services.facade.regression import junit_xml, run_suite

    asker = _asker(live, max_cost)
    if asker:
        from services.facade.regression import quote_run

        _agree(quote_run(folder, seed), yes)
    suite = run_suite(folder, jobs, seed, asker)
    if junit:
        print(junit_xml(suite))
        raise typer.Exit(DONE if suite.passed else FAILED)
    _finish(suite, asker, as_json)


@app.command()
def bless(
    folder: Folder,
    live: Annotated[
        bool, typer.Option("--live", help="Ask the model where a prompt has changed.")
    ] = False,
    max_cost: options.MaxCost = None,
    yes: options.Agreed = False,
    as_json: AsJson = False,
) -> None:
    """Pin the tests' reports again."""
    from services.facade.regression import bless

    asker = _asker(live, max_cost)
    if asker:
        from services.facade.regression import quote_bless

        _agree(quote_bless(folder), yes)
    _finish(bless(folder, asker), asker, as_json)


@app.command("list")
def list_all(folder: Folder, as_json: AsJson = False) -> None:
    """List the tests."""
    from services.facade.regression import find_tests, name_of, read_test

    rows = [
        {"name": name_of(path, folder)} | read_test(path).facts() for path in find_tests(folder)
    ]
    if as_json:
        return print_json(rows)
    table = Table("Test", "From", "To", "Checks", box=None)
    for row in rows:
        table.add_row(row["name"], row["start"][:10], row["end"][:10], ", ".join(row["checks"]))
    return out.print(table if rows else "There are no tests.")


@app.command()
def schema(name: Literal["test", "session", "report"]) -> None:
    """Print the JSON Schema of a test file, a session or a report."""
    from services.facade.regression import schema

    print_json(schema(name))


def _asker(live: bool, max_cost: float | None) -> "Live | None":
    from services.facade.regression import Live

    return Live(**options.given(max_cost=max_cost)) if live else None


def _agree(quote: "Quote", yes: bool) -> None:
    """In a pipeline nobody can answer, and `--live` under its cap is the consent."""
    options.agree_to_pay(quote, yes or not sys.stdin.isatty())


def _finish(suite: "SuiteResult", live: "Live | None", as_json: bool) -> NoReturn:
    if live:
        from services.facade.spending import describe_spent

        err.print(f"Spent {describe_spent(live.budget.spent)}.")
    if as_json:
        print_json(suite.model_dump(mode="json"))
        raise typer.Exit(DONE if suite.passed else FAILED)
    width = max((len(test.name) for test in suite.tests), default=0)
    for test in suite.tests:
        mark = Text("ok    ", "green") if test.passed else Text("FAIL  ", "red")
        line = f"{test.name:<{width}}  {' '.join(test.notes)}".rstrip()
        out.print(mark + Text(line, "default"), soft_wrap=True)
        for failure in test.failures[:FAILURES_SHOWN]:
            for line in [failure.message, *(failure.diff or "").splitlines()[:40]]:
                out.print(f"      {line}", soft_wrap=True)
        if more := test.failures[FAILURES_SHOWN:]:
            out.print(f"      And {len(more):,} more, which --json lists.")
    out.print(suite.message, style="bold")
    raise typer.Exit(DONE if suite.passed else FAILED)
