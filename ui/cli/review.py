"""`cortiq probe` and `cortiq review`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from ui.cli import options
from ui.cli.output import DONE, AsJson, err, figures_table, out, print_json

if TYPE_CHECKING:
    from services.facade.review import ModelJob, Review
    from services.facade.storage import Home

app = typer.Typer()


@app.command()
def probe(
    run_id: options.RunId,
    max_cost: options.MaxCost = None,
    yes: options.Agreed = False,
    as_json: AsJson = False,
) -> None:
    """Ask a run's model whether it remembers the period, in up to 72 short calls."""
    from services.facade.results import read_assessment
    from services.facade.review import ProbeJob, find_probe
    from services.facade.storage import Home
    from ui.presenters import findings, review

    home = Home()
    if not find_probe(home, run_id):
        _pay_for(ProbeJob(home, run_id), review.ABOUT_PROBE, max_cost, yes)
    assessed = read_assessment(home, run_id)
    finding = next(each for each in assessed.verdict.findings if each.topic == "memory")
    if as_json:
        found = assessed.evidence.model_dump(mode="json", include={"probe"})
        return print_json(found | {"standing": finding.standing, "text": finding.text})
    section = next(each for each in findings.sections(assessed) if each.topic == "memory")
    out.print(finding.text, style="bold")
    out.print(figures_table(section.figures))
    return out.print(section.note, style="dim")


@app.command()
def review(
    run_id: options.RunId,
    accept: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Save that change in the session.")
    ] = None,
    test: Annotated[
        bool, typer.Option("--test", help="Compare old and new on the days that it did not see.")
    ] = False,
    max_cost: options.MaxCost = None,
    yes: options.Agreed = False,
    as_json: AsJson = False,
) -> None:
    """Have a run's model propose at most three changes to the playbooks, or show them again.

    Nothing is applied unless it is accepted. A test has the accepted changes, or else all.
    """
    from services.facade.review import ReviewJob, accept_changes, find_review
    from services.facade.storage import Home
    from ui.presenters import review as words

    home, code = Home(), DONE
    if not (accept or test or find_review(home, run_id)):
        job = ReviewJob(home, run_id)
        _pay_for(job, f"{words.ABOUT_REVIEW} {words.offer(job)}", max_cost, yes)
    if accept:
        accept_changes(home, run_id, accept)
    if test:
        code = _test(home, run_id, max_cost, yes)
    if found := find_review(home, run_id):
        _print_review(home, run_id, found, as_json)
    raise typer.Exit(code)


def _pay_for(job: "ModelJob", about: str, max_cost: float | None, yes: bool) -> None:
    from contextlib import closing

    from services.facade.jobs import Jobs
    from services.facade.spending import Budget
    from ui.cli.checks import await_job

    budget = Budget(max_cost)
    err.print(about)
    options.agree_to_pay(job.quote(), yes)
    try:
        with closing(Jobs()) as jobs:
            jobs.start(job, partial(job.work, budget))
            await_job(job)
    finally:
        options.say_spent(budget)


def _test(home: "Home", run_id: str, max_cost: float | None, yes: bool) -> int:
    """Its exit code."""
    from contextlib import closing
    from dataclasses import replace

    from services.facade.backtests import Backtests, preflight
    from services.facade.review import note_test, request_for_test
    from services.facade.runs import get_run
    from ui.cli.estimate import print_estimate
    from ui.cli.watch import EXIT_CODES, counting_interrupts, follow

    request, numbers = request_for_test(home, run_id)
    planned, estimate = preflight(home, replace(request, max_cost=max_cost))
    planned.ready()
    print_estimate(estimate, err)
    options.agree("Go on?", yes)

    def read_progress() -> tuple[float, str]:
        return get_run(home, started).progress, "Playing the new version"

    with closing(Backtests(home)) as backtests, counting_interrupts() as presses:
        started = backtests.start(planned)
        note_test(home, run_id, started, numbers)
        run = follow(backtests.job(started), presses, backtests.pause_own, read_progress)
    if run.message:
        err.print(run.message)
    return EXIT_CODES.get(run.status, DONE)


def _print_review(home: "Home", run_id: str, found: "Review", as_json: bool) -> None:
    from services.facade.results import StoredRun
    from services.facade.review import change_diff, review_test
    from ui.cli.repairs import print_diff
    from ui.cli.trade_list import print_trades
    from ui.presenters import review as words

    test = review_test(home, run_id, found)
    if as_json:
        changes = [each.model_dump() | {"diff": change_diff(each)} for each in found.changes]
        more = {"changes": changes, "test": test and test.model_dump()}
        return print_json(found.model_dump(mode="json") | more)
    out.print(words.headline(found), style="bold")
    out.print(found.summary)
    for why in found.dropped:
        out.print(f"! {why}", style="yellow")
    for number, change in enumerate(found.changes, 1):
        accepted = " (accepted)" * (number in found.accepted)
        out.print(f"\n{words.title(number, change)}{accepted}", style="bold")
        out.print(change.reason)
        print_diff(change_diff(change))
        print_trades(StoredRun(home, run_id), set(change.orders))
    if test:
        out.print(f"\n{words.outcome(found, test)} That is run {test.run_id}.", style="bold")
    elif found.changes:
        out.print(f"\n{words.CAUTION} {words.planned_test(found)}", style="dim")
    if found.changes:
        out.print("--test compares old and new; --accept N saves a change.", style="dim")
    return None
