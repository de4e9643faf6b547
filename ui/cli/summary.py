"""A run's report in the terminal."""

import gc
import sys
from contextlib import suppress
from itertools import zip_longest

from rich.table import Table
from rich.text import Text

from cortiq.analysis.verdict import Standing, Verdict
from cortiq.errors import CortiqError
from cortiq.session.overrides import written_overrides
from services.facade.results import Report, StoredRun, assess, measured
from services.facade.storage import Home
from services.facade.times import format_time, local_zone
from ui.cli.output import out, table_of
from ui.presenters import bill, forward
from ui.presenters.figures import figures

# Plain letters, which every console and pipe can encode.
_MARKS: dict[Standing, tuple[str, str]] = {
    "good": ("ok", "green"),
    "doubt": ("!", "yellow"),
    "bad": ("x", "red"),
    "unknown": ("?", "cyan"),
}


def print_run(home: Home, run_id: str, as_json: bool) -> None:
    # The replay that has just ended holds its candles until its reference cycles are swept.
    gc.collect()
    # First, so that a long run's candles and its rows are not in memory together.
    with suppress(CortiqError):
        measured(home, run_id)
    gc.collect()
    print_report(home, StoredRun(home, run_id), as_json)


def print_report(home: Home, stored: StoredRun, as_json: bool, *, luck: bool = True) -> None:
    report = assess(home, stored.report(with_cycles=False), luck=luck)
    if as_json:
        _print_json(report, stored)
        return
    reason = f" ({report.stop_reason})" if report.stop_reason else ""
    out.print(f"{report.session} on {report.symbol}, by {report.model}", style="bold")
    out.print(f"{' to '.join(map(format_time, stored.run.period))} ({local_zone()})")
    out.print(f"Run {report.id}: {report.status}{reason}")
    if report.overrides:
        out.print(f"Overrides: {'; '.join(written_overrides(report.overrides))}")
    if report.message:
        out.print(report.message, style="yellow")
    out.print()
    print_verdict(report.verdict)
    if report.evidence.luck:
        evidence = f"The evidence: cortiq luck {report.id}, cortiq what-if {report.id}"
        out.print(evidence, style="dim")
    out.print()
    if tracking := report.tracking:
        out.print(f"{forward.TITLE} {tracking.message}", style="bold")
        out.print(table_of(*forward.pace_table(tracking)))
        out.print(f"{forward.range_note(tracking)}\n", style="dim")
    out.print(_in_pairs(figures(report)))
    if spent := bill.bill_groups(report.bill):
        out.print(f"\n{bill.TITLE}. {bill.month_note(report.bill)}\n", style="bold")
        out.print(_in_pairs(spent))
    for warning in report.warnings:
        out.print(f"Warning: {warning}", style="yellow")
    if report.status in ("Paused", "Failed"):
        cap = "--max-tokens N" if report.metrics.model_cost is None else "--max-cost USD"
        remedies = {"max_cost": f" {cap}", "replies_cut_off": " --max-output-tokens N"}
        raised = remedies.get(report.stop_reason or "", "")
        out.print(f"To go on: cortiq runs resume {report.id}{raised}")


def _print_json(report: Report, stored: StoredRun) -> None:
    """A trade or a cycle to a line, as they are read."""
    rest = report.model_dump_json(indent=2, ensure_ascii=True, exclude={"trades", "cycles"})
    write = sys.stdout.write
    write(rest.removesuffix("\n}"))
    for name, rows in (("trades", report.trades), ("cycles", stored.cycles())):
        write(f',\n  "{name}": [')
        for number, row in enumerate(rows):
            write(f"{',' if number else ''}\n    {row.model_dump_json(ensure_ascii=True)}")
        write("\n  ]")
    write("\n}\n")


def print_verdict(verdict: Verdict) -> None:
    out.print(f"Verdict: {verdict.headline}", style=f"bold {_MARKS[verdict.standing][1]}")
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right", width=3)
    for finding in verdict.findings:
        table.add_row(Text(*_MARKS[finding.standing]), finding.text)
    out.print(table)


def _in_pairs(named: dict[str, dict[str, str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    for _ in range(2):
        table.add_column(style="dim")
        table.add_column(justify="right")
    groups = [*named.items(), *[("", dict[str, str]())] * (len(named) % 2)]
    for (left_name, left), (right_name, right) in zip(groups[::2], groups[1::2], strict=True):
        if table.row_count:
            table.add_row()
        table.add_row(left_name, "", right_name, "", style="bold not dim")
        for one, other in zip_longest(left.items(), right.items(), fillvalue=("", "")):
            table.add_row(*one, *other)
    return table
