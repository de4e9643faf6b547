"""`cortiq forward`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ui.cli import options
from ui.cli.output import AsJson, err

app = typer.Typer()


@app.command()
def forward(
    session: options.SessionName,
    files: Annotated[
        list[Path] | None,
        typer.Option(
            "--file",
            metavar="CSV",
            help="A file that M1 candles are appended to, once for each symbol. Default: MT5.",
        ),
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="T", help="When it ends. Default: in a year.")
    ] = None,
    backtest: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Compare with this run. Default: the session's latest."),
    ] = None,
    timezone: options.Zone = None,
    stamps: Annotated[
        Literal["start", "end"] | None, typer.Option(help="Which end of a bar its time is.")
    ] = None,
    capital: options.Capital = None,
    param: options.Parameters = None,
    changes: options.Overrides = None,
    max_cost: options.MaxCost = None,
    max_daily_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="The cap for one day. Default: 2.")
    ] = None,
    max_tokens: options.MaxTokens = None,
    yes: options.Yes = False,
    as_json: AsJson = False,
) -> None:
    """Test a session on candles as they come. No order is sent. Ctrl-C pauses."""
    from services.facade.backtests import Backtests
    from services.facade.forward import FORWARD_WARNINGS, ForwardRequest, plan_forward
    from services.facade.imports import Answers
    from services.facade.storage import Home
    from ui.cli.watch import watch
    from ui.presenters.forward import plan_lines

    request = ForwardRequest(
        session,
        backtest=backtest,
        files=files or (),
        answers=Answers(timezone=timezone, stamps=stamps),
        end=end,
        capital=capital,
        parameters=options.named_values(param),
        overrides=options.overrides(changes),
        max_cost=max_cost,
        max_daily_cost=max_daily_cost,
        **options.given(max_tokens=max_tokens),
    )
    backtests = Backtests(Home())
    planned = plan_forward(backtests.home, request)
    for line in plan_lines(planned):
        err.print(line, soft_wrap=True)
    for warning in planned.warnings:
        err.print(f"Warning: {warning}", style="yellow", soft_wrap=True)
    if not yes:
        for title, text in FORWARD_WARNINGS.items():
            err.print(f"{title}: {text}")
        options.agree("Start?", yes)
        # Candles have come while the user read.
        planned = plan_forward(backtests.home, request)
    watch(backtests, lambda: backtests.start(planned), as_json)
