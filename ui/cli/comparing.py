"""A study's or a comparison's answer in the terminal."""

from collections.abc import Sequence

from rich.table import Table

from ui.cli.output import out
from ui.cli.summary import print_verdict
from ui.presenters.comparison import Comparison
from ui.presenters.ranking import HEADINGS, ranking_note, ranking_rows, settings_rows
from ui.presenters.standings import STANDING_WORDS

_RUN_FIGURES = ("Net profit", "Drawdown", "Trades", "Sharpe", "Model cost")


def print_answer(found: Comparison) -> None:
    if rows := ranking_rows(found.answer.ranking):
        out.print(_table(HEADINGS, rows))
        out.print(f"{ranking_note(found.answer.ranking)}\n", style="dim")
    print_verdict(found.answer.verdict)


def print_runs(found: Comparison) -> None:
    """Each run's figures, where their decisions part, and the settings that differ."""
    rows = []
    for each in found.entrants:
        verdict = found.answer.run_verdicts.get(each.report.id)
        word = STANDING_WORDS[verdict.standing] if verdict else each.report.status
        figures = map(each.figures().__getitem__, _RUN_FIGURES)
        rows.append((f"{each.label} (run {each.report.id})", word, *figures))
    out.print()
    out.print(_table(("Run", "Verdict", *_RUN_FIGURES), rows))
    for line in found.lines():
        out.print(f"\n{line}")
    if settings := settings_rows(found):
        table = Table("Setting", "Variant", "Value", box=None, pad_edge=False)
        for setting in settings:
            table.add_row(*setting)
        out.print()
        out.print(table)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    """Only the first column gives way in a narrow terminal."""
    table = Table(box=None, pad_edge=False, collapse_padding=True)
    table.add_column(headings[0], overflow="fold")
    for heading in headings[1:]:
        table.add_column(heading, justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*row)
    return table
