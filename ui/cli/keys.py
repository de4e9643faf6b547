"""`cortiq keys`."""

import sys
from typing import Annotated

import typer

from ui.cli.output import out

app = typer.Typer(help="Keep API keys in the system's keyring.", no_args_is_help=True)

Endpoint = Annotated[
    str, typer.Argument(help="openai, anthropic, or a host such as openrouter.ai.")
]


@app.command("set")
def set_one(endpoint: Endpoint) -> None:
    """Store an endpoint's key, typed unseen or piped in."""
    from services.facade.models import endpoint_name, set_key

    name = endpoint_name(endpoint)
    typed = sys.stdin.isatty()
    set_key(name, typer.prompt("Key", hide_input=True, err=True) if typed else sys.stdin.readline())
    out.print(f"The key for {name} is in the keyring.")


@app.command()
def remove(endpoint: Endpoint) -> None:
    """Remove an endpoint's key."""
    from services.facade.models import endpoint_name, remove_key

    name = endpoint_name(endpoint)
    remove_key(name)
    out.print(f"The key for {name} was removed.")
