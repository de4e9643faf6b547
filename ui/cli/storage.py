"""`cortiq storage`."""

import typer

from ui.cli import options
from ui.cli.output import AsJson, err, out, print_json

app = typer.Typer(help="See and free the data folder's disk space.", no_args_is_help=True)


@app.command()
def show(as_json: AsJson = False) -> None:
    """Say where the data folder is, and what takes its space."""
    from services.facade.storage import Home, folder_size, spare_replies
    from ui.presenters.storage import describe_size, describe_spare

    home = Home()
    size, spare = folder_size(home), spare_replies(home)
    if as_json:
        facts = {"bytes": size._asdict(), "spare_replies": spare._asdict()}
        return print_json({"folder": str(home.folder)} | facts)
    lines = (str(home.folder), describe_size(size), describe_spare(spare))
    return out.print("\n".join(lines), soft_wrap=True)


@app.command()
def free(as_json: AsJson = False) -> None:
    """Remove the candle files and database pages that nothing uses. No paid reply goes."""
    from services.facade.storage import Home, free_space

    _print_freed(free_space(Home()), as_json)


@app.command()
def clear_replies(yes: options.Agreed = False, as_json: AsJson = False) -> None:
    """Delete the stored replies that belong to no run or artifact. They were paid for."""
    from services.facade.storage import Home, clear_replies, spare_replies
    from ui.presenters.storage import describe_spare

    home = Home()
    spare = spare_replies(home)
    err.print(describe_spare(spare))
    options.agree("Delete them?", yes or not spare.replies)
    _print_freed(clear_replies(home), as_json)


def _print_freed(size: int, as_json: bool) -> None:
    from ui.presenters.storage import megabytes

    return print_json({"freed_bytes": size}) if as_json else out.print(f"Freed {megabytes(size)}.")
