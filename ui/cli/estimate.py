"""`cortiq estimate`."""

from typing import TYPE_CHECKING

import typer
from rich.console import Console
from rich.table import Table

from cortiq.errors import RefusedError
from ui.cli import options
from ui.cli.output import REFUSED, AsJson, out

if TYPE_CHECKING:
    from services.facade.backtests import Estimate, Forecast

app = typer.Typer()


@app.command()
def estimate(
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
    as_json: AsJson = False,
) -> None:
    """Say what a run would take and cost, and all that stands in its way. It spends nothing."""
    from services.facade.backtests import estimate
    from services.facade.storage import Home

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
    )
    found = estimate(Home(), request)
    if as_json:
        print(found.model_dump_json(indent=2, ensure_ascii=True))
        raise typer.Exit(REFUSED if found.refusals else 0)
    if found.cycles:
        print_estimate(found, out)
    if found.refusals:
        raise RefusedError(*found.refusals)
    if found.pilot:
        out.print("For the pilot, add --pilot to `cortiq run`.", style="dim")
    out.print(f"To run exactly this, add: --confirm {found.confirm}", style="dim", soft_wrap=True)


def print_estimate(found: "Estimate", console: Console) -> None:
    from services.facade.times import format_time, local_zone
    from ui.presenters import estimates

    console.print(f"{found.session} on {found.symbol}, by {found.model}", style="bold")
    if found.start and found.end:
        console.print(f"{format_time(found.start)} to {format_time(found.end)} ({local_zone()})")
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="dim", no_wrap=True)
    for topic, text in estimates.facts(found).items():
        facts.add_row(topic, text)
    for symbol, covered in found.coverage.symbols.items():
        for layer in covered.context.layers if covered.context else ():
            facts.add_row(
                "Context", f"{symbol}: {layer.summary}" if found.symbols[1:] else layer.summary
            )
    for table in (figures_table(found), facts):
        console.print()
        console.print(table)
    console.print()
    for warning in found.warnings:
        console.print(f"Warning: {warning}", style="yellow")


def figures_table(forecast: "Forecast") -> Table:
    from ui.presenters.estimates import figures

    table = Table("", box=None, pad_edge=False)
    for heading in ("Low", "Likely", "High"):
        table.add_column(heading, justify="right", style="bold" if heading == "Likely" else "")
    for row in figures(forecast):
        table.add_row(*row)
    return table
