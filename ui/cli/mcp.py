"""`cortiq mcp`."""

import typer

app = typer.Typer()


@app.command()
def mcp() -> None:
    """Serve AI agents over standard input and output, with the Model Context Protocol."""
    from contextlib import closing

    from services.facade.backtests import Backtests
    from services.facade.library import install_starters
    from services.facade.storage import Home
    from ui.mcp.server import build_server

    home = Home()
    install_starters(home)
    with closing(Backtests(home)) as backtests:
        build_server(backtests).run()
