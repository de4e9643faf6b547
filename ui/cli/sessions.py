"""`cortiq sessions`."""

from pathlib import Path

import typer
from rich.table import Table

from ui.cli import options
from ui.cli.output import AsJson, out, print_json

app = typer.Typer(help="List, import and export sessions.", no_args_is_help=True)


@app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the stored sessions."""
    from services.facade.library import SESSIONS, version_facts
    from services.facade.storage import Home

    rows = [*map(version_facts, SESSIONS.all(Home()))]
    if as_json:
        return print_json(rows)
    if not rows:
        return out.print("There are no sessions yet. `cortiq demo` adds the starters.")
    table = Table("Name", "Version", "Symbol", "Model", box=None)
    for row in rows:
        table.add_row(*map(str, row.values()))
    return out.print(table)


@app.command("import")
def import_file(file: Path) -> None:
    """Store the session in a TOML file, as a new version if anything changed."""
    from services.facade.library import SESSIONS, import_document
    from services.facade.storage import Home

    stored = import_document(Home(), SESSIONS, file)
    out.print(f"{stored.name} is at version {stored.number}.")


@app.command()
def export(session: options.SessionName, file: Path) -> None:
    """Write a session to a TOML file."""
    from services.facade.library import find_session, write_toml
    from services.facade.storage import Home

    write_toml(file, find_session(Home(), session))
    out.print(f"Wrote {file}.")
