"""`cortiq data splits`, and the same question after an import."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from cortiq.errors import RefusedError, refusal
from ui.cli.output import AsJson, err, out, print_json

if TYPE_CHECKING:
    from services.store.home import Home


def splits(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The symbol, such as AAPL.")],
    adjust: Annotated[
        str | None, typer.Option(metavar="DATE", help="Rescale the candles before this split.")
    ] = None,
    ratio: Annotated[
        str | None, typer.Option(metavar="NEW:OLD", help="Such as 4:1. Default: the one listed.")
    ] = None,
    confirm: Annotated[
        str | None, typer.Option(metavar="DATE", help="The price really moved so on this day.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the jumps that look like splits, or resolve one. A run across one is refused."""
    from services.data import splits as stored
    from services.store.home import Home
    from services.store.market import get_symbol

    home = Home()
    if (adjust and confirm) or (ratio and not adjust):
        message = "Give either --adjust, with or without --ratio, or --confirm."
        raise refusal("invalid_field", message)
    if adjust:
        count = stored.adjust_for_split(home, name, stored.split_on(home, name, adjust), ratio)
        err.print(f"Adjusted {count:,} candles.")
    if confirm:
        stored.confirm_jump(home, name, stored.split_on(home, name, confirm))
    symbol, left = get_symbol(home, name), stored.unresolved_splits(home, name)
    if as_json:
        return print_json([stored.split_facts(symbol, split) for split in left])
    lines = [stored.describe_split(symbol, split) for split in left]
    return out.print("\n".join(lines) or f"{symbol.name} has no unresolved jumps.", soft_wrap=True)


def ask_about_splits(home: "Home", name: str) -> None:
    """Only where somebody is there to answer. Writes to standard error."""
    from services.data import splits as stored
    from services.store.market import get_symbol

    # Newest first, since adjusting one changes the prices of those before it.
    asked_from = float("inf")
    while sys.stdin.isatty() and (
        left := [s for s in stored.unresolved_splits(home, name) if s.time < asked_from]
    ):
        split = left[-1]
        err.print(stored.describe_split(get_symbol(home, name), split), soft_wrap=True)
        question = "Type its ratio to adjust, 'real' if there was no split, or 'later'"
        answer = typer.prompt(question, stored.ratio_text(split), err=True).strip().lower()
        try:
            if answer == "real":
                stored.confirm_jump(home, name, split)
            elif answer != "later":
                err.print(
                    f"Adjusted {stored.adjust_for_split(home, name, split, answer):,} candles."
                )
            asked_from = split.time
        except RefusedError as error:
            err.print(str(error), style="red")
