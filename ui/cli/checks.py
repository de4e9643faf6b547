"""`cortiq checks`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NoReturn

import typer
from rich.table import Table
from rich.text import Text

from ui.cli import options
from ui.cli.output import DONE, FAILED, AsJson, err, out, print_json

if TYPE_CHECKING:
    from cortiq.session.session import Session
    from services.facade.jobs import Job
    from services.facade.storage import Home

app = typer.Typer(help="Prove that the model follows the playbook.", no_args_is_help=True)

_STYLES = {"passed": "green", "failed": "red", "error": "red", "unwritten": "yellow"}


@app.command()
def init(session: options.SessionName, as_json: AsJson = False) -> None:
    """Create a suite of stubs, or add the stubs that it lacks."""
    from services.facade.checks import init_suite

    home, found = options.opened(session)
    added = init_suite(home, found)
    print_overview(home, found, as_json)
    err.print(
        f"Cases added: {len(added)}. Write them in the app, or with `cortiq checks export` and "
        "`import`. The session cannot run until they pass."
    )


@app.command()
def run(
    session: options.SessionName,
    max_cost: options.MaxCost = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Ask the model anew.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run the checks. Unchanged cases cost nothing. Exits with 1 unless they are green."""
    from services.facade.checks import CheckJobs, get_suite, quote_checks

    home, found = options.opened(session)
    suite = get_suite(home, found.name)
    err.print(str(quote_checks(home, found, suite, fresh)))
    job = CheckJobs(home).run(found, fresh=fresh, **options.given(max_cost=max_cost))
    await_job(job)
    options.say_spent(job.budget)
    _finish(home, found, as_json)


@app.command()
def show(session: options.SessionName, as_json: AsJson = False) -> None:
    """Print how the checks stand. Exits with 1 while they keep the session from running."""
    _finish(*options.opened(session), as_json)


@app.command()
def export(session: options.SessionName, file: Path) -> None:
    """Write the suite to a TOML file."""
    from services.facade.checks import get_suite, write_suite

    home, found = options.opened(session)
    write_suite(file, get_suite(home, found.name))
    out.print(f"Wrote {file}.")


@app.command("import")
def import_file(session: options.SessionName, file: Path) -> None:
    """Store the suite in a TOML file as the session's."""
    from services.facade.checks import import_suite

    home, found = options.opened(session)
    suite = import_suite(home, found, file)
    out.print(f"Cases of {found.name}: {len(suite.cases)}.")


@app.command()
def keep(run_id: options.RunId, cycle: int) -> None:
    """Save a run's cycle as a case of its session, expecting what the model did."""
    from services.facade.checks import case_from_cycle, keep_case
    from services.facade.storage import Home

    home = Home()
    cut = case_from_cycle(home, run_id, cycle)
    keep_case(home, cut.session, cut.case)
    out.print(f"Added “{cut.case.name}”. {cut.session.name} cannot run until its checks pass.")


@app.command()
def remove(session: options.SessionName, yes: options.Agreed = False) -> None:
    """Remove the suite, so that the session runs unchecked."""
    from services.facade.checks import get_suite, remove_suite

    home, found = options.opened(session)
    get_suite(home, found.name)
    options.agree(f"Remove the checks of {found.name}?", yes)
    remove_suite(home, found.name)
    out.print(f"{found.name} has no checks now.")


@app.command()
def preview(
    session: options.SessionName,
    cycles: int = 3,
    max_cost: options.MaxCost = None,
    yes: options.Agreed = False,
    as_json: AsJson = False,
) -> None:
    """Play a few cycles on the latest candles."""
    from services.facade.checks import Preview
    from services.facade.times import format_time
    from ui.presenters.decisions import Words

    trial = Preview(*options.opened(session), cycles, **options.given(max_cost=max_cost))
    options.agree_to_pay(trial.quote(), yes)
    if as_json:
        print_json([step.cycle.model_dump(mode="json") for step in trial.steps()])
        return options.say_spent(trial.budget)
    for cycle, _, _ in trial.steps():
        decision = cycle.error or Words(trial.scenario.spec).decision(cycle) or "Wait"
        out.print(f"{format_time(cycle.time)}  {decision}", style="bold")
        out.print(" ".join(filter(None, (" ", cycle.drop_reason, cycle.rationale))))
    return options.say_spent(trial.budget)


@app.command()
def fix(
    session: options.SessionName,
    add: Annotated[bool, typer.Option("--add", help="Write the missing checks instead.")] = False,
    max_cost: options.MaxCost = None,
    yes: options.Agreed = False,
    as_json: AsJson = False,
) -> None:
    """Have the model propose a repair, in four attempts at most. Nothing is applied."""
    from services.facade.checks import CheckJobs
    from services.facade.models import with_user_price
    from services.facade.spending import cap_in_words

    home, found = options.opened(session)
    cap = cap_in_words(with_user_price(home, found.provider), max_cost)
    options.agree(f"Spend up to {cap} on a repair?", yes)
    await_job(CheckJobs(home).repair(found, "add" if add else "fix", None, max_cost))
    proposal(session, as_json)


@app.command()
def proposal(session: options.SessionName, as_json: AsJson = False) -> None:
    """Print the latest repair's attempts and diffs. Exits with 1 unless it ended green."""
    from services.facade.checks import get_repair
    from ui.cli.repairs import print_repair

    home, found = options.opened(session)
    repair = get_repair(home, found.name)
    print_repair(repair, as_json)
    raise typer.Exit(DONE if repair.ending == "green" else FAILED)


@app.command()
def accept(
    session: options.SessionName, group: Literal["session", "expectations", "setup"]
) -> None:
    """Apply one group of the latest repair's changes."""
    from services.facade.checks import accept_repair, gate
    from services.facade.library import SESSIONS

    home, found = options.opened(session)
    accept_repair(home, found.name, [group])
    out.print(f"Accepted. {gate(home, SESSIONS.get(home, found.name).content).message}")


def await_job(job: "Job") -> None:
    from ui.cli.watch import counting_interrupts, follow

    with counting_interrupts() as presses:
        follow(job.future, presses, job.stop, lambda: job.progress)


def print_overview(home: "Home", session: "Session", as_json: bool) -> bool:
    from services.facade.checks import STATUS_LABELS, checks_overview

    found = checks_overview(home, session)
    if as_json:
        print_json(found.record())
        return found.gate.open
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    for each in found.cases:
        words = Text.assemble(each.case.name, (f"\n{each.message}" if each.message else "", "dim"))
        table.add_row(Text(STATUS_LABELS[each.outcome], _STYLES.get(each.outcome, "")), words)
    out.print(table)
    out.print(f"{found.gate.message} {found.gate.remedy}".strip(), style="bold", soft_wrap=True)
    return found.gate.open


def _finish(home: "Home", session: "Session", as_json: bool) -> NoReturn:
    raise typer.Exit(DONE if print_overview(home, session, as_json) else FAILED)
