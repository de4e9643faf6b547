"""`cortiq studies`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from rich.table import Table

from cortiq.errors import RefusedError, refusal
from ui.cli import options
from ui.cli.output import DONE, REFUSED, AsJson, err, out, print_json

if TYPE_CHECKING:
    from services.facade.studies import Studies

app = typer.Typer(help="Many runs as one job.", no_args_is_help=True)

StudyId = Annotated[str, typer.Argument(metavar="ID", help="As `cortiq studies list` shows it.")]


@app.command()
def run(
    session: options.SessionName,
    start: Annotated[list[str], typer.Option("--from", metavar="T", help="Once for each window.")],
    end: Annotated[list[str], typer.Option("--to", metavar="T", help="Once for each window.")],
    repeats: Annotated[int | None, typer.Option(help="Each gets fresh replies.")] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="A model named in Settings, one at the session's endpoint, "
            "openai:MODEL or anthropic:MODEL."
        ),
    ] = None,
    symbol: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Symbols, each run alone.")
    ] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=A,B", help="Values of a parameter.")
    ] = None,
    changes: options.Overrides = None,
    control: Annotated[bool, typer.Option(help="Run the baseline too.")] = True,
    economy: options.Economy = False,
    stop_early: options.StopEarly = False,
    capital: options.Capital = None,
    max_cycles: options.MaxCycles = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    concurrency: options.Concurrency = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="Only print the estimate.")] = False,
    yes: options.Yes = False,
    as_json: AsJson = False,
) -> None:
    """Run every combination of windows, symbols, models, values and repeats, under one cap."""
    from services.facade.library import find_session
    from services.facade.models import with_named_models
    from services.facade.studies import Design, estimate_study
    from services.facade.times import read_window
    from ui.cli.estimate import figures_table
    from ui.cli.run import acknowledge
    from ui.presenters import estimates

    if len(start) != len(end):
        raise refusal("dates_malformed", "Each --from needs a --to.")
    studies = _service()
    values = options.named_values(param).items()
    design = Design.parse(
        options.given(
            session=find_session(studies.home, session),
            windows=[*map(read_window, start, end)],
            models=with_named_models(studies.home, model or ()),
            symbols=[name for names in symbol or () for name in names.split(",")],
            parameters={name: [*map(str.strip, text.split(","))] for name, text in values},
            overrides=options.overrides(changes),
            repeats=repeats,
            control=control,
            economy=economy,
            stop_early=stop_early,
            capital=capital,
            max_cycles=max_cycles,
            max_cost=max_cost,
            max_tokens=max_tokens,
            concurrency=concurrency,
        )
    )
    found = estimate_study(studies.home, design)
    if estimate and as_json:
        print_json(found.model_dump(mode="json"))
        raise typer.Exit(REFUSED if found.refusals else DONE)
    if found.refusals:
        raise RefusedError(*found.refusals)
    console = out if estimate else err
    console.print(f"Runs: {'; '.join(found.runs) if estimate else len(found.runs)}")
    console.print(figures_table(found))
    if found.economy:
        console.print(f"Economy: {estimates.economy(found.economy)}")
    for warning in found.warnings:
        console.print(f"Warning: {warning}", style="yellow")
    if not estimate:
        if not yes:
            acknowledge()
        _watch(studies, lambda: studies.start(design, found.confirm), as_json)


@app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the studies, newest first."""
    from services.facade.storage import Home
    from services.facade.studies import list_studies

    found = list_studies(Home())
    if as_json:
        return print_json([study.facts() for study in found])
    table = Table("ID", "Status", "Session", "Runs", "Cost", box=None)
    for s in found:
        runs = f"{len(s.runs)} of {len(s.labels)}"
        table.add_row(s.id, s.status, s.design.session.name, runs, s.spent_in_words)
    return out.print(table if found else "There are no studies yet.")


@app.command()
def show(
    study_id: StudyId,
    runs: Annotated[bool, typer.Option("--runs", help="Also put every run side by side.")] = False,
    export: options.ExportComparison = None,
    as_json: AsJson = False,
) -> None:
    """Print a study's variants, ranked, and its verdict."""
    from services.facade.storage import Home
    from services.facade.studies import get_study
    from ui.cli.comparing import print_answer, print_runs
    from ui.export.comparison import export_comparison
    from ui.presenters.comparison import compare_study

    home = Home()
    study = get_study(home, study_id)
    found = compare_study(home, study)
    if export:
        export_comparison(found, export)
    if as_json:
        facts = found.facts()
        answer = {name: facts.pop(name) for name in ("verdict", "ranking")}
        return print_json(study.facts() | answer | {"comparison": facts})
    out.print(f"Study {study.id}: {study.status}, {study.spent_in_words} spent\n", style="bold")
    print_answer(found)
    if study.message:
        out.print(f"{study.message} To go on: cortiq studies resume {study.id}", style="yellow")
    if runs:
        return print_runs(found)
    return out.print(f"Each run: cortiq studies show {study.id} --runs", style="dim")


@app.command()
def pause(study_id: StudyId) -> None:
    """Pause a study, once its calls in flight have been answered."""
    _service().pause(study_id)
    out.print(f"Study {study_id} was asked to pause.")


@app.command()
def resume(
    study_id: StudyId,
    max_cost: options.NewCap = None,
    max_tokens: options.NewTokenCap = None,
    max_output_tokens: options.NewOutputLimit = None,
    full_price: options.FullPrice = False,
    as_json: AsJson = False,
) -> None:
    """Go on with a paused or failed study."""
    from services.facade.jobs import WORKING
    from services.facade.studies import get_study

    studies = _service()
    if full_price:
        studies.finish_at_full_price(study_id)
        if get_study(studies.home, study_id).status in WORKING:
            err.print(f"Study {study_id} goes on at full price.")
            show(study_id, as_json)
            return

    def begin() -> str:
        studies.resume(study_id, max_cost, max_tokens, max_output_tokens)
        return study_id

    _watch(studies, begin, as_json)


@app.command()
def cancel(study_id: StudyId) -> None:
    """End a study. Its runs so far are kept."""
    _service().cancel(study_id)
    out.print(f"Study {study_id} was cancelled.")


def _service() -> "Studies":
    from services.facade.backtests import Backtests
    from services.facade.storage import Home
    from services.facade.studies import Studies

    return Studies(Backtests(Home()))


def _watch(studies: "Studies", begin: Callable[[], str], as_json: bool) -> NoReturn:
    from services.facade.studies import get_study
    from ui.cli.watch import EXIT_CODES, counting_interrupts, follow

    def read_progress() -> tuple[float, str]:
        study = get_study(studies.home, study_id)
        begun, total = len(study.runs), len(study.labels)
        return max(begun - 1, 0) / total, f"run {begun} of {total}, {study.spent_in_words}"

    with counting_interrupts() as presses:
        study_id = begin()
        err.print(f"Study {study_id} is under way. Ctrl-C pauses it.")
        study = follow(studies.job(study_id), presses, studies.pause_own, read_progress)
    show(study_id, as_json=as_json)
    raise typer.Exit(EXIT_CODES.get(study.status, DONE))
