"""`cortiq data splits`, and the same question after an import."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from cortiq.errors import RefusedError, refusal
from ui.cli.output import AsJson, err, out, print_json

if TYPE_CHECKING:
    from services.facade.storage import Home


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
    from services.facade.data import (
        adjust_for_split,
        confirm_jump,
        describe_split,
        get_symbol,
        split_facts,
        split_on,
        unresolved_splits,
    )
    from services.facade.storage import Home

    home = Home()
    if (adjust and confirm) or (ratio and not adjust):
        message = "Give either --adjust, with or without --ratio, or --confirm."
        raise refusal("invalid_field", message)
    if adjust:
        count = adjust_for_split(home, name, split_on(home, name, adjust), ratio)
        err.print(f"Adjusted {count:,} candles.")
    if confirm:
        confirm_jump(home, name, split_on(home, name, confirm))
    symbol, left = get_symbol(home, name), unresolved_splits(home, name)
    if as_json:
        return print_json([split_facts(symbol, split) for split in left])
    lines = [describe_split(symbol, split) for split in left]
    return out.print("\n".join(lines) or f"{symbol.name} has no unresolved jumps.", soft_wrap=True)


def ask_about_splits(home: "Home", name: str) -> None:
    """Only where somebody is there to answer. Writes to standard error."""
    from services.facade.data import (
        adjust_for_split,
        confirm_jump,
        describe_split,
        get_symbol,
        ratio_text,
        unresolved_splits,
    )

    # Newest first, since adjusting one changes the prices of those before it.
    asked_from = float("inf")
    while sys.stdin.isatty() and (
        left := [s for s in unresolved_splits(home, name) if s.time < asked_from]
    ):
        split = left[-1]
        err.print(describe_split(get_symbol(home, name), split), soft_wrap=True)
        question = "Type its ratio to adjust, 'real' if there was no split, or 'later'"
        answer = typer.prompt(question, ratio_text(split), err=True).strip().lower()
        try:
            if answer == "real":
                confirm_jump(home, name, split)
            elif answer != "later":
                err.print(f"Adjusted {adjust_for_split(home, name, split, answer):,} candles.")
            asked_from = split.time
        except RefusedError as error:
            err.print(str(error), style="red")
