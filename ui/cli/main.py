"""The `cortiq` command. Each command imports its use case itself, so that starting is quick."""

import gc
import sys
from glob import glob
from typing import Annotated

import typer

from cortiq import __version__
from cortiq.errors import CortiqError, RefusedError
from ui.cli import (
    analysis,
    belief,
    checks,
    ci,
    context,
    data,
    estimate,
    export,
    forward,
    holdout,
    keys,
    mcp,
    review,
    run,
    runs,
    selftest,
    sessions,
    storage,
    studies,
)
from ui.cli.output import FAILED, REFUSED, err, print_json

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for commands in (run, forward, estimate, export, belief, analysis, review, selftest, mcp):
    app.add_typer(commands.app)
for group in (runs, data, sessions, context, checks, studies, holdout, ci, keys, storage):
    app.add_typer(group.app, name=group.__name__.rpartition(".")[2])


@app.callback(invoke_without_command=True)
def root(
    invocation: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Replay an AI trading session on historical candles. With no command, open the app."""
    if version:
        print(f"Cortiq {__version__}")
        raise typer.Exit
    if invocation.invoked_subcommand is None:
        from ui.desktop.launch import launch

        raise typer.Exit(launch())


def relax_collector() -> None:
    # A run is many small objects that stay. By default a third of its time goes to sweeping them.
    gc.set_threshold(50_000, 20, 100)


def expand_wildcards(arguments: list[str]) -> list[str]:
    """Windows's shells leave `*.csv` to the program. Typer would also expand $ and brackets."""
    expanded: list[str] = []
    for argument in arguments:
        is_pattern = "*" in argument or "?" in argument
        pattern = argument.replace("[", "[[]")
        expanded += (is_pattern and sorted(glob(pattern))) or [argument]  # noqa: PTH207
    return expanded


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    relax_collector()
    for stream in (sys.stdout, sys.stderr):
        # A Windows pipe cannot encode every character that a model may write.
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    if sys.platform == "win32":
        arguments = expand_wildcards(arguments)
    try:
        app(arguments, prog_name="cortiq")
    except CortiqError as error:
        refused = isinstance(error, RefusedError)
        err.print(str(error), style="red", soft_wrap=True)
        if "--json" in arguments:
            print_json(error.facts())
        sys.exit(REFUSED if refused else FAILED)
