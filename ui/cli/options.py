"""Arguments that several commands take. Their defaults live in the use cases."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cortiq.errors import refusal
from ui.cli.output import err

if TYPE_CHECKING:
    from cortiq.session.session import Session
    from services.facade.backtests import RunRequest
    from services.facade.spending import Budget, Quote
    from services.facade.storage import Home

SessionName = Annotated[
    str, typer.Argument(metavar="SESSION", help="A stored session's name, or a TOML file.")
]
RunId = Annotated[str, typer.Argument(metavar="ID", help="As `cortiq runs list` shows it.")]
Start = Annotated[
    str, typer.Option("--from", metavar="T", help="ISO 8601; local time unless it has an offset.")
]
End = Annotated[str, typer.Option("--to", metavar="T", help="A bare date includes that day.")]
Capital = Annotated[float | None, typer.Option(help="The starting balance. Default: 10,000.")]
Parameters = Annotated[
    list[str] | None,
    typer.Option("--param", metavar="NAME=VALUE", help="Set a declared parameter."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="FIELD=VALUE", help="Change a field of the session, this once."),
]
MaxCycles = Annotated[int | None, typer.Option(help="End after this many cycles. Default: 10,000.")]
MaxTokens = Annotated[
    int | None, typer.Option(help="The cap for a model with no price. Default: 5,000,000.")
]
BatchSize = Annotated[int | None, typer.Option(help="Bars worked on at a time. Changes no result.")]
Concurrency = Annotated[int | None, typer.Option(help="Days asked for at once. Default: 4.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Reuse no earlier run's replies.")]
Economy = Annotated[
    bool, typer.Option("--economy", help="Half price, in batches that may take hours.")
]
FullPrice = Annotated[
    bool, typer.Option("--full-price", help="Leave economy mode, even while it is running.")
]
StopEarly = Annotated[
    bool, typer.Option("--stop-early", help="Stop a run that loses too badly for a good verdict.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Acknowledge the run warnings.")]
Zone = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="The source's clock, such as UTC, NY+7 or Europe/Athens."),
]
DateOrder = Annotated[
    Literal["day-first", "month-first"] | None,
    typer.Option(help="How to read dates such as 01/02/2024, where the file does not tell."),
]
SkipBadLines = Annotated[
    bool, typer.Option("--skip-bad-lines", help="Import the rest of a faulty file.")
]
TextFiles = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="CSV files with a time and a text.")
]
NewCap = Annotated[
    float | None, typer.Option(metavar="USD", help="A new cap, which counts what is spent.")
]
NewTokenCap = Annotated[
    int | None, typer.Option(min=0, help="The same, for a model with no price.")
]
NewOutputLimit = Annotated[
    int | None, typer.Option(help="A new limit on the length of a reply, thinking included.")
]
ExportComparison = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write it as CSV, or as JSON to a .json file.")
]
OpenHoldout = Annotated[
    bool, typer.Option("--open-holdout", help="Reach into the held-out period. It is counted.")
]
Agreed = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


MaxCost = Annotated[
    float | None, typer.Option(metavar="USD", help="Never spend more than this. Default: 10.")
]


def agree(question: str, yes: bool) -> None:
    if not (yes or (sys.stdin.isatty() and typer.confirm(question, err=True))):
        raise refusal("not_confirmed", "Nothing was done.", "Pass --yes to agree.")


def agree_to_pay(quote: "Quote", yes: bool) -> None:
    err.print(str(quote))
    agree("Go on?", yes or not quote.calls)


def say_spent(budget: "Budget") -> None:
    from services.facade.spending import describe_spent

    if budget.spent.tokens:
        err.print(f"Spent {describe_spent(budget.spent)}.")


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set."""
    return {name: value for name, value in options.items() if value is not None}


def named_values(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise refusal("invalid_field", f"--param: {pair!r} has no value.", "Write NAME=VALUE.")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs or ())}


def overrides(lines: list[str] | None) -> dict[str, Any]:
    from cortiq.session.overrides import read_overrides

    return read_overrides(lines or ())


def opened(session: str) -> tuple["Home", "Session"]:
    from services.facade.library import find_session
    from services.facade.storage import Home

    home = Home()
    return home, find_session(home, session)


def run_request(
    session: str, start: str, end: str, param: list[str] | None, **options: Any
) -> "RunRequest":
    from services.facade.backtests import RunRequest

    return RunRequest(session, start, end, parameters=named_values(param), **given(**options))
