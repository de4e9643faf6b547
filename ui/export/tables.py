"""Trades and cycles as CSV, in which a spreadsheet finds no formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from cortiq.analysis.rows import TradeRow
from services.facade.results import Report, ReportCycle
from ui.presenters.decisions import Words
from ui.presenters.trade_list import POSITION_COLUMNS, trade_facts

# Excel spills a cell of over 32,767 characters into further rows.
LONGEST_CELL = 32_000
# Where the list separator is a semicolon, Excel ignores our quotes, so a cell can also start
# after a semicolon, a tab or a line break.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@＝＋－＠])")
_NESTED = {"actions", "trigger", "ignored"}


def trades_csv(report: Report) -> str:
    rows = (
        facts | {"rationale": report.cycles[facts["open_cycle"] - 1].rationale}
        for facts in trade_facts(report.trades)
    )
    return _csv(report, [*TradeRow.model_fields, "rationale", "memory", *POSITION_COLUMNS], rows)


def cycles_csv(report: Report, words: Mapping[str, Words]) -> str:
    rows = (
        cycle.model_dump(mode="json", exclude=_NESTED)
        | {
            "actions": "\n".join(f"{real.action(a)}. {real.verdict(a)}" for a in cycle.actions),
            "trigger": real.trigger(cycle.trigger),
            "ignored": " ".join(cycle.ignored),
        }
        for cycle in report.cycles
        for real in [words[cycle.symbol]]
    )
    return _csv(report, [*ReportCycle.model_fields, "memory"], rows)


def _csv(report: Report, columns: list[str], rows: Iterable[dict[str, Any]]) -> str:
    return csv_text(columns, (row | {"memory": report.memory} for row in rows))


def csv_text(columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> str:
    # The byte order mark tells Excel that the file is UTF-8.
    text = io.StringIO()
    text.write("\ufeff")
    writer = csv.writer(text)
    writer.writerow(columns)
    for row in rows:
        writer.writerow(_cell(row[name]) for name in columns)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return format(Decimal(repr(value)), "f")
    if not isinstance(value, str):
        return value
    text = _FORMULA.sub(r"\1'", value.replace("\0", ""))
    return text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}…"
