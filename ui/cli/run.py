"""`cortiq run` and `cortiq demo`."""

import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

import typer

from cortiq.errors import RefusedError, refusal
from ui.cli import options
from ui.cli.output import AsJson, err

if TYPE_CHECKING:
    from services.facade.backtests import Plan, RunRequest
    from services.facade.storage import Home

app = typer.Typer()


@app.command()
def run(
    session: options.SessionName,
    start: options.Start,
    end: options.End,
    capital: options.Capital = None,
    param: options.Parameters = None,
    changes: options.Overrides = None,
    max_cycles: options.MaxCycles = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    batch_size: options.BatchSize = None,
    concurrency: options.Concurrency = None,
    fresh: options.Fresh = False,
    open_holdout: options.OpenHoldout = False,
    economy: options.Economy = False,
    stop_early: options.StopEarly = False,
    pilot: Annotated[
        bool,
        typer.Option("--pilot", help="Play only the first days, and estimate the rest by them."),
    ] = False,
    confirm: Annotated[
        str | None,
        typer.Option(metavar="TOKEN", help="From an estimate: refuse if anything has changed."),
    ] = None,
    yes: options.Yes = False,
    as_json: AsJson = False,
) -> None:
    """Replay a session over a period, and print the report. Ctrl-C pauses."""
    request = options.run_request(
        session,
        start,
        end,
        param,
        overrides=options.overrides(changes),
        capital=capital,
        max_cycles=max_cycles,
        max_cost=max_cost,
        max_tokens=max_tokens,
        batch_size=batch_size,
        concurrency=concurrency,
        fresh=fresh,
        open_holdout=open_holdout,
        economy=economy,
        stop_early=stop_early,
        pilot=pilot,
        confirm=confirm,
    )
    start_run(request, yes, as_json)


def start_run(request: "RunRequest", yes: bool, as_json: bool, repeats: str | None = None) -> None:
    """Show the estimate, start the run and follow it. `repeats` is the run that it is like."""
    from services.facade.backtests import Backtests, describe_repeat, preflight, repeat_differences
    from services.facade.storage import Home
    from ui.cli.estimate import print_estimate
    from ui.cli.watch import watch

    home = Home()
    planned, estimate = preflight(home, request)
    if _downloaded(home, planned):
        planned, estimate = preflight(home, request)
    planned.ready()
    if repeats and planned.settings:
        for line in (
            describe_repeat(request, repeats),
            *repeat_differences(home, repeats, planned.settings),
        ):
            err.print(str(line), soft_wrap=True)
    if estimate.slot:
        raise RefusedError(estimate.slot)
    if not yes or (estimate.tokens and estimate.tokens.high):
        print_estimate(estimate, err)
    if request.pilot:
        err.print("Only the pilot is played now.", style="bold")
    if not yes:
        acknowledge()
    # Handed over, so that its candles are freed when the run ends.
    backtests, plans = Backtests(home), [planned]
    del planned
    watch(backtests, lambda: backtests.start(plans.pop()), as_json)


@app.command()
def demo(as_json: AsJson = False) -> None:
    """Replay the sample session. It needs no key, data or network."""
    from services.facade.backtests import Backtests, sample_request
    from services.facade.storage import Home
    from ui.cli.watch import watch

    backtests = Backtests(Home())
    watch(backtests, lambda: backtests.start(sample_request(backtests.home)), as_json)


def acknowledge() -> None:
    from services.facade.backtests import RUN_WARNINGS

    for title, text in RUN_WARNINGS.items():
        err.print(f"{title}: {text}")
    if not (sys.stdin.isatty() and typer.confirm("Start?", err=True)):
        message = "The run warnings above were not acknowledged."
        raise refusal("not_acknowledged", message, "Pass --yes to acknowledge them.")


def _downloaded(home: "Home", planned: "Plan") -> bool:
    """Offer to fetch the candles that the period lacks, where there is a terminal to ask."""
    if not (planned.session and planned.window and find_spec("MetaTrader5")):
        return False
    from ui.cli.data_dialogue import offer_download

    names = (*planned.session.all_symbols, *planned.session.references)
    fetched = [offer_download(home, name, *planned.window) for name in names]
    return any(fetched)
