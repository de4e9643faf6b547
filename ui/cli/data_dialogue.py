"""Asking what an import cannot decide, and telling what it did.

With no terminal on standard input there is nobody to ask, and the question stays a refusal.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

import typer

from cortiq.errors import RefusedError
from cortiq.market.symbol import SymbolSpec
from services.facade.data import SPEC_LABELS
from services.facade.imports import (
    STAMPS,
    Answers,
    BadLinesQuestion,
    ClockQuestion,
    DataReport,
    DateOrderQuestion,
    DigitsQuestion,
    ReplaceQuestion,
    SpecQuestion,
    StampsQuestion,
    describe_clock,
    named_clock,
)
from services.facade.storage import Home
from ui.cli.output import PAUSED, err, out, print_json

T = TypeVar("T")

_ASKED_OF_A_SPEC = (
    "digits",
    "tick_size",
    "tick_value",
    "contract_size",
    "currency_profit",
    "volume_min",
    "volume_step",
    "spread",
)


def asking(work: Callable[[Answers], T], answers: Answers) -> T:
    """Do the work, and again with each answer that it needs."""
    while True:
        try:
            return work(answers)
        except RefusedError as question:
            changes = _ask(question, answers) if sys.stdin.isatty() else None
            if not changes:
                raise
            answers = replace(answers, **changes)


def print_report(report: DataReport, as_json: bool = False) -> None:
    if as_json:
        print_json(report.facts())
    else:
        out.print("\n".join(report.lines()), soft_wrap=True)
    _warn(report)


@contextmanager
def progress_shown() -> Iterator[Callable[..., None]]:
    if not err.is_terminal:
        yield lambda *_: None
        return
    from ui.cli.watch import progress_bar

    with progress_bar() as bar:
        task = bar.add_task("", total=1)
        yield lambda share, text="": bar.update(task, completed=share, description=text)


def download_asking(
    home: Home, name: str, start: int, end: int, zone: str | None = None, path: str | None = None
) -> DataReport:
    from services.facade.terminal import connect, download_candles

    def work(answers: Answers) -> DataReport:
        with progress_shown() as progress:
            clock = answers.zone_of(terminal.server)
            return download_candles(home, terminal, name, start, end, clock, progress)

    try:
        with connect(home, path) as terminal:
            return asking(work, Answers(timezone=zone))
    except KeyboardInterrupt:
        err.print("Stopped. Finished months are kept, and the same command goes on from there.")
        raise typer.Exit(PAUSED) from None


def offer_download(home: Home, name: str, start: int, end: int) -> bool:
    """Offer to fetch what a run's window lacks. True if that was done. Writes to stderr only."""
    from services.facade.terminal import describe_lack, downloadable

    lack = downloadable(home, name, start, end)
    if lack is None:
        return False
    err.print(describe_lack(name, lack), soft_wrap=True)
    if not sys.stdin.isatty():
        err.print("`cortiq data download` fetches them from MetaTrader 5.")
        return False
    if not typer.confirm("Download them from MetaTrader 5?", default=True, err=True):
        return False
    report = download_asking(home, name, lack.start, lack.end)
    err.print(report.lines()[0], soft_wrap=True)
    _warn(report)
    return True


def _warn(report: DataReport) -> None:
    for warning in report.warnings:
        label = "Skipped" if warning.code == "bad_line" else "Warning"
        err.print(f"{label}: {warning}", style="yellow", soft_wrap=True)


def _ask(question: RefusedError, answers: Answers) -> dict[str, Any] | None:
    """The answers that change, or None where this is no question or the user declines."""
    match question:
        case ClockQuestion():
            return {"zones": {**answers.zones, question.file: _ask_clock(question)}}
        case SpecQuestion():
            return {"spec": _ask_spec(question)}
        case DateOrderQuestion():
            err.print(question.refusals[0].message)
            return {"date_order": ("day-first", "month-first")[_pick("Day first", "Month first")]}
        case StampsQuestion():
            err.print(question.refusals[0].message, soft_wrap=True)
            stamps = list(STAMPS)[_pick(*STAMPS.values())]
            return {"file_stamps": {**answers.file_stamps, question.file: stamps}}
        case DigitsQuestion():
            err.print(str(question.example))
            choice = _pick(f"Give the symbol {question.needed} digits", "Round them", "Stop")
            return ({"digits": question.needed}, {"round_prices": True}, None)[choice]
        case ReplaceQuestion():
            err.print(question.refusals[0].message, soft_wrap=True)
            agreed = typer.confirm("Are the new candles the right ones?", err=True)
            return {"replace": True} if agreed else None
        case BadLinesQuestion():
            err.print("\n".join(map(str, question.lines.examples)), soft_wrap=True)
            skip = typer.confirm(f"{question.lines}. Import the rest?", err=True)
            return {"skip_bad_lines": True} if skip else None
    return None


def _ask_clock(question: ClockQuestion) -> str:
    err.print(question.question)
    numbered = _listed([f"{name:<18}{describe_clock(name)}" for name in question.choices])
    while True:
        typed = typer.prompt("Its number, or another zone's name", err=True).strip()
        try:
            return (
                question.choices[numbered[typed]] if typed in numbered else named_clock(typed).name
            )
        except RefusedError as error:
            err.print(str(error), style="red")


def _ask_spec(question: SpecQuestion) -> SymbolSpec:
    err.print(f"{question.refusals[0].message} MetaTrader shows it under Specification.")
    fields = SymbolSpec.model_fields
    typed = {
        name: str(fields[name].default)
        for name in _ASKED_OF_A_SPEC
        if not fields[name].is_required()
    }
    while True:
        for name in _ASKED_OF_A_SPEC:
            typed[name] = typer.prompt(SPEC_LABELS[name], typed.get(name), err=True)
        try:
            return SymbolSpec.parse(typed)
        except RefusedError as error:
            err.print(str(error), style="red")


def _pick(*choices: str) -> int:
    numbered = _listed(list(choices))
    while (typed := typer.prompt("Its number", err=True).strip()) not in numbered:
        pass
    return numbered[typed]


def _listed(choices: list[str]) -> dict[str, int]:
    for number, choice in enumerate(choices, 1):
        err.print(f"  {number}  {choice}", soft_wrap=True)
    return {str(index + 1): index for index in range(len(choices))}
