"""`cortiq runs`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from cortiq.wording import dollars, listed_values, versioned
from ui.cli import options
from ui.cli.output import FAILED, AsJson, out, print_json

if TYPE_CHECKING:
    from services.facade.storage import Home

app = typer.Typer(help="List, read and control runs.", no_args_is_help=True)

# How long `pause` and `cancel` wait to be able to say that it has happened.
SETTLE_SECONDS = 3


@app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the runs, newest first."""
    from services.facade.runs import list_runs, read_listing
    from services.facade.storage import Home
    from services.facade.times import format_time
    from ui.presenters.standings import STANDING_WORDS

    home = Home()
    runs, listing = list_runs(home), read_listing(home)
    values, verdicts = listing.parameters, listing.verdicts
    if as_json:
        return print_json(
            [
                run.facts()
                | {
                    "parameters": values.get(run.id, {}),
                    "verdict": verdicts[run.id]._asdict() if run.id in verdicts else None,
                }
                for run in runs
            ]
        )
    if not runs:
        return out.print("There are no runs yet. Try `cortiq demo`.")
    table = Table("ID", "Result", "Session", "From", "To", box=None, padding=(0, 1, 0, 0))
    for heading in ("P/L", "Cost"):
        table.add_column(heading, justify="right")
    for column in table.columns:
        column.no_wrap = column.header != "Session"
    for run in runs:
        verdict = verdicts.get(run.id) if run.status == "Completed" else None
        result = STANDING_WORDS[verdict.standing] if verdict else run.status
        name = versioned(run.session, run.session_version)
        about = ", ".join(
            filter(
                None, (name, run.model.partition(" (")[0], listed_values(values.get(run.id, {})))
            )
        )
        start, end = run.period
        days = format_time(start)[:10], format_time(end - 1)[:10]
        table.add_row(run.id, result, about, *days, f"{run.net_profit:+,.2f}", dollars(run.cost))
    return out.print(table)


@app.command()
def show(run_id: options.RunId, as_json: AsJson = False) -> None:
    """Print a run's report."""
    from services.facade.storage import Home
    from ui.cli.summary import print_run

    print_run(Home(), run_id, as_json)


@app.command()
def trades(
    run_id: options.RunId,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="BY=GROUP", help="A group of `cortiq why`, such as hour=09:00."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List a run's positions, each with its partial closes below it."""
    from services.facade.results import StoredRun
    from services.facade.storage import Home
    from ui.cli.trade_list import chosen_orders, print_trades
    from ui.presenters.trade_list import positions_of

    stored = StoredRun(Home(), run_id)
    orders = chosen_orders(stored, only or [])
    if as_json:
        positions = positions_of(stored.results.trades)
        return print_json([each.facts() for each in positions if each.total.order in orders])
    return print_trades(stored, orders)


@app.command()
def cycle(
    run_id: options.RunId,
    number: Annotated[int, typer.Argument(min=1, max=10**9)],
    as_json: AsJson = False,
) -> None:
    """Print one cycle's exact prompt and raw replies. Cycles count from 1."""
    from services.facade.results import read_entries, read_prompt
    from services.facade.storage import Home

    home = Home()
    prompt = read_prompt(home, run_id, number).text
    (entry,) = read_entries(home, run_id, number - 1, 1)
    replies = [reply.text for reply in entry.replies]
    if as_json:
        return print_json(
            entry.cycle.model_dump(mode="json") | {"prompt": prompt, "replies": replies}
        )
    return out.print("\n\n--- Reply ---\n".join([prompt, *replies]), soft_wrap=True)


@app.command()
def replay(run_id: options.RunId, as_json: AsJson = False) -> None:
    """Derive a run again from its journal and print the report. It calls no provider."""
    from services.facade.results import replayed
    from services.facade.storage import Home
    from ui.cli.summary import print_report

    home = Home()
    stored = replayed(home, run_id)
    print_report(home, stored, as_json, luck=False)
    if any(warning.code == "trades_differ" for warning in stored.results.warnings):
        raise typer.Exit(FAILED)


@app.command()
def pause(run_id: options.RunId, as_json: AsJson = False) -> None:
    """Pause a run, once its call in flight has been answered."""
    from services.facade.runs import ask_to_pause
    from services.facade.storage import Home

    home = Home()
    ask_to_pause(home, run_id)
    _print_outcome(home, run_id, as_json)


@app.command()
def resume(
    run_id: options.RunId,
    max_cost: options.NewCap = None,
    max_tokens: options.NewTokenCap = None,
    max_output_tokens: options.NewOutputLimit = None,
    max_daily_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="A forward test's new cap for one day.")
    ] = None,
    full_price: options.FullPrice = False,
    as_json: AsJson = False,
) -> None:
    """Go on with a paused or failed run, and print the report."""
    from services.facade.backtests import Backtests
    from services.facade.jobs import WORKING
    from services.facade.runs import finish_at_full_price, get_run
    from services.facade.storage import Home
    from ui.cli.watch import watch

    backtests = Backtests(Home())
    if full_price:
        finish_at_full_price(backtests.home, run_id)
        if (run := get_run(backtests.home, run_id)).status in WORKING:
            if as_json:
                print_json(run.facts())
            else:
                out.print(f"Run {run_id} goes on at full price.")
            return

    def begin() -> str:
        backtests.resume(run_id, max_cost, max_tokens, max_output_tokens, max_daily_cost)
        return run_id

    watch(backtests, begin, as_json)


@app.command()
def again(
    run_id: options.RunId,
    max_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="The cap. Default: the run's own.")
    ] = None,
    open_holdout: options.OpenHoldout = False,
    yes: options.Yes = False,
    as_json: AsJson = False,
) -> None:
    """Start a new run with a run's version of the session, its model and its values."""
    from dataclasses import replace

    from services.facade.backtests import request_like
    from services.facade.storage import Home
    from ui.cli.run import start_run

    changes = options.given(max_cost=max_cost, open_holdout=open_holdout)
    request = replace(request_like(Home(), run_id), **changes)
    start_run(request, yes, as_json, repeats=run_id)


@app.command()
def cancel(run_id: options.RunId, as_json: AsJson = False) -> None:
    """End a run: close its positions and keep its results so far."""
    from services.facade.backtests import Backtests
    from services.facade.storage import Home

    backtests = Backtests(Home())
    backtests.cancel(run_id)
    _print_outcome(backtests.home, run_id, as_json)


@app.command()
def delete(run_id: options.RunId) -> None:
    """Delete a run that has ended. Its replies stay, for other runs to reuse."""
    from services.facade.runs import delete_run
    from services.facade.storage import Home

    delete_run(Home(), run_id)
    out.print(f"Run {run_id} was deleted.")


def _print_outcome(home: "Home", run_id: str, as_json: bool) -> None:
    from services.facade.runs import get_run

    deadline = time.monotonic() + SETTLE_SECONDS
    while (run := get_run(home, run_id)).stop_request and time.monotonic() < deadline:
        time.sleep(0.05)
    if as_json:
        print_json(run.facts())
    elif request := run.stop_request:
        out.print(f"Run {run.id} will {request} once its call in flight has been answered.")
    else:
        out.print(f"Run {run.id} is {run.status.lower()}.")
