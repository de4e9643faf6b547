"""`cortiq holdout`."""

from typing import Annotated

import typer

from ui.cli import options
from ui.cli.output import AsJson, out, print_json

app = typer.Typer(help="Keep the latest candles unseen, for one final test.", no_args_is_help=True)

Symbol = Annotated[str, typer.Argument(metavar="SYMBOL")]


@app.command()
def seal(
    symbol: Symbol,
    start: Annotated[
        str | None, typer.Option("--from", metavar="T", help="Default: the latest 30%.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Hold out a symbol's candles from a time on. Only `--open-holdout` reaches them."""
    from services.facade.holdouts import seal_holdout
    from services.facade.storage import Home

    sealed = seal_holdout(Home(), symbol, start)
    if as_json:
        return print_json(sealed.facts())
    out.print(f"Held out: {sealed}", soft_wrap=True)
    return out.print("When a version is final, test it there: cortiq run ... --open-holdout")


@app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the held-out periods, and how often each has been opened."""
    from services.facade.holdouts import list_holdouts
    from services.facade.storage import Home

    found = list_holdouts(Home())
    if as_json:
        return print_json([each.facts() for each in found])
    return out.print("\n".join(map(str, found)) or "Nothing is held out.", soft_wrap=True)


@app.command()
def lift(symbol: Symbol, yes: options.Agreed = False) -> None:
    """End a seal. Runs on its period count as openings if it is sealed again."""
    from services.facade.holdouts import lift_holdout
    from services.facade.storage import Home

    options.agree(f"Let any run see all candles of {symbol}?", yes)
    lift_holdout(Home(), symbol)
    out.print(f"Nothing of {symbol} is held out any more.")
