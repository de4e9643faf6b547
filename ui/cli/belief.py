"""`cortiq luck`, `what-if` and `compare`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ui.cli import options
from ui.cli.output import AsJson, figures_table, out, print_json, table_of

if TYPE_CHECKING:
    from cortiq.analysis.luck import Luck
    from services.facade.results import Assessment

app = typer.Typer()

HISTOGRAM_ROWS, HISTOGRAM_WIDTH = 10, 40


@app.command()
def luck(run_id: options.RunId, as_json: AsJson = False) -> None:
    """Compare a run with 1,000 random traders. It calls no model."""
    assessed = _assessed(run_id)
    if as_json:
        return print_json(assessed.evidence.model_dump(mode="json", exclude={"what_if"}))
    _print_sections(assessed, "trades", "luck", "period")
    return _print_histogram(found) if (found := assessed.evidence.luck) else None


@app.command("what-if")
def what_if(
    run_id: options.RunId,
    spread: Annotated[int | None, typer.Option(metavar="POINTS", help="Added.")] = None,
    slippage: Annotated[int | None, typer.Option(metavar="POINTS", help="Added.")] = None,
    commission: Annotated[float | None, typer.Option(help="Per lot and side.")] = None,
    delay: Annotated[int | None, typer.Option(metavar="MINUTES", help="1 to 5.")] = None,
    optimistic: Annotated[
        bool, typer.Option("--optimistic", help="Resolve ambiguous bars the other way.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Book a run's decisions again under other costs. It calls no model."""
    from cortiq.analysis.what_if import Change
    from services.facade.results import what_if
    from services.facade.storage import Home
    from ui.presenters import findings

    asked = options.given(spread=spread, slippage=slippage, commission=commission, delay=delay)
    change, assessed = Change.parse(asked | {"optimistic": optimistic}), _assessed(run_id)
    more = [what_if(Home(), run_id, change)] if change != Change() else []
    if as_json:
        limit = assessed.evidence.break_even
        return print_json(
            {
                "note": findings.HELD_FIXED,
                "net_profit": assessed.metrics.net_profit,
                "what_if": [each.model_dump() for each in (*assessed.evidence.what_if, *more)],
                "break_even": limit and limit.model_dump(),
            }
        )
    _print_sections(assessed, "costs" if assessed.evidence.luck else "trades")
    return out.print(table_of(*findings.what_if_table(assessed, more)))


@app.command()
def compare(
    run_ids: Annotated[list[str], typer.Argument(metavar="ID...")],
    export: options.ExportComparison = None,
    as_json: AsJson = False,
) -> None:
    """Say whether one run is really better than the others, and put them side by side."""
    from services.facade.storage import Home
    from ui.cli.comparing import print_answer, print_runs
    from ui.export.comparison import export_comparison
    from ui.presenters.comparison import check_comparable, compare

    check_comparable(run_ids)
    found = compare(Home(), run_ids)
    if export:
        export_comparison(found, export)
    if as_json:
        return print_json(found.facts())
    print_answer(found)
    return print_runs(found)


def _assessed(run_id: str) -> "Assessment":
    from services.facade.results import assess_finished
    from services.facade.storage import Home

    return assess_finished(Home(), run_id)


def _print_sections(assessed: "Assessment", *topics: str) -> None:
    from ui.presenters.findings import sections

    for section, finding in zip(sections(assessed), assessed.verdict.findings, strict=True):
        if section.topic in topics:
            out.print(f"{section.title} {finding.text}", style="bold")
            out.print(figures_table(section.figures))
            out.print(f"{section.note}\n", style="dim")


def _print_histogram(luck: "Luck") -> None:
    step = len(luck.counts) // HISTOGRAM_ROWS
    counts = [sum(luck.counts[i : i + step]) for i in range(0, len(luck.counts), step)]
    edges = luck.edges[::step]
    own = min(max(sum(edge <= luck.net for edge in edges) - 1, 0), len(counts) - 1)
    out.print("Net profit of the random traders", style="bold")
    for row, count in enumerate(counts):
        bar = "#" * -(-count * HISTOGRAM_WIDTH // max(counts))
        mark = f"  <- this run, {luck.net:+z,.2f}" if row == own else ""
        out.print(f"{edges[row]:>+12,.0f} {bar}{mark}")
