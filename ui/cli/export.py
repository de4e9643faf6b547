"""`cortiq export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cortiq.errors import refusal
from ui.cli import options
from ui.cli.output import AsJson, out, print_json

app = typer.Typer()


def _file(description: str) -> Any:
    return typer.Option(metavar="FILE", help=description)


@app.command()
def export(
    run_id: options.RunId,
    html: Annotated[Path | None, _file("The report with charts, as one HTML file.")] = None,
    trades: Annotated[Path | None, _file("The trades, as CSV.")] = None,
    cycles: Annotated[Path | None, _file("The cycles, as CSV.")] = None,
    report: Annotated[Path | None, _file("The report, as JSON.")] = None,
    hide_playbooks: Annotated[
        bool,
        typer.Option(
            "--hide-playbooks",
            help="Leave out the playbooks' text, the instructions and the model's own words.",
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write a run to files: an HTML report, CSV tables or JSON."""
    from services.facade.storage import Home
    from ui.export.files import export_run

    targets: dict[Any, Path] = options.given(html=html, trades=trades, cycles=cycles, report=report)
    if not targets:
        raise refusal(
            "nothing_to_export",
            "No file was named.",
            "Add --html, --trades, --cycles or --report, each with a file.",
        )
    export_run(Home(), run_id, targets, hide_playbooks=hide_playbooks)
    if as_json:
        return print_json({kind: str(path) for kind, path in targets.items()})
    return out.print("\n".join(f"Wrote {path}" for path in targets.values()), soft_wrap=True)
