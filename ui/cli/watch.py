"""Following a run in the terminal until it stops."""

import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from datetime import timedelta
from typing import NoReturn, TypeVar

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from cortiq.wording import dollars
from services.facade.backtests import Backtests, estimate, request_like
from services.facade.runs import Run, get_run
from services.facade.storage import Home
from ui.cli.estimate import print_estimate
from ui.cli.output import DONE, FAILED, PAUSED, err, out
from ui.cli.summary import print_run
from ui.presenters.forward import ForwardNews

T = TypeVar("T")
EXIT_CODES = {"Paused": PAUSED, "Failed": FAILED}


@contextmanager
def counting_interrupts() -> Iterator[list[int]]:
    """The first Ctrl-C only lands in the list, so that the work can stop in good order. The
    second ends the process, which loses no stored reply."""
    presses: list[int] = []

    def note(number: int, _frame: object) -> None:
        if presses:
            os._exit(PAUSED)
        presses.append(number)

    before = signal.signal(signal.SIGINT, note)
    try:
        yield presses
    finally:
        signal.signal(signal.SIGINT, before)


def progress_bar() -> Progress:
    columns = (BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
    return Progress(*columns, console=err, transient=True)


def follow(
    job: Future[T],
    presses: list[int],
    stop: Callable[[], object],
    read_progress: Callable[[], tuple[float | None, str]],
) -> T:
    """Show a job's progress until it is done, and `stop` it at the first Ctrl-C."""
    stopping = False
    with progress_bar() as bar:
        task = bar.add_task("", total=1)
        while not wait([job], timeout=0.1).done:
            if presses and not stopping:
                stopping = True
                err.print("Pausing after the call in flight. Ctrl-C again abandons that call.")
                stop()
            share, text = read_progress()
            bar.update(task, completed=share, description=text)
    return job.result()


def watch(backtests: Backtests, begin: Callable[[], str], as_json: bool) -> NoReturn:
    def read_progress() -> tuple[float, str]:
        run = get_run(backtests.home, run_id)
        for line in news.since_last_look(run):
            err.print(line, soft_wrap=True)
        return run.progress, _progress_line(run)

    news = ForwardNews(backtests.home)
    with counting_interrupts() as presses:
        run_id = begin()
        err.print(f"Run {run_id} is under way. Ctrl-C pauses it.")
        run = follow(backtests.job(run_id), presses, backtests.pause_own, read_progress)
    backtests.close()
    print_run(backtests.home, run_id, as_json)
    if run.stop_reason == "pilot":
        _print_whole_run(backtests.home, run_id, err if as_json else out)
    raise typer.Exit(EXIT_CODES.get(run.status, DONE))


def _print_whole_run(home: Home, pilot_id: str, console: Console) -> None:
    console.print("\nWhat is left of the whole run, going by the pilot:\n", style="bold")
    found = estimate(home, request_like(home, pilot_id))
    # The report above has given the others.
    about_caps = [each for each in found.warnings if each.code.endswith("below_estimate")]
    print_estimate(found.model_copy(update={"warnings": about_caps}), console)
    console.print(f"To play it: cortiq runs again {pilot_id}")


def _progress_line(run: Run) -> str:
    spent = f"{run.tokens:,} tokens" if run.cost is None else dollars(run.cost)
    left = (
        "" if run.seconds_left is None else f", {timedelta(seconds=round(run.seconds_left))} left"
    )
    waiting = f". {run.waiting_for}" if run.waiting_for else ""
    return f"{run.cycles:,} cycles, {run.trades:,} trades, {spent}{left}{waiting}"
