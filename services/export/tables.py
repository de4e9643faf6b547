"""Trades and cycles as CSV, in which a spreadsheet finds no formula."""

import csv
import io
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from cortiq.analysis.report import TradeRow
from services.backtests.report import Report, ReportCycle
from services.review.positions import positions_of
from services.review.words import Words

# Excel spills a cell of over 32,767 characters into further rows.
LONGEST_CELL = 32_000
# Where the list separator is a semicolon, Excel ignores our quotes, so a cell can also start
# after a semicolon, a tab or a line break.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@＝＋－＠])")
_NESTED = {"actions", "trigger", "ignored"}


def trades_csv(report: Report) -> str:
    """In the order of closing. A position's result stands on its last part, so it sums once."""
    positions = {position.total.order: position for position in positions_of(report.trades)}

    def row(trade: TradeRow) -> dict[str, Any]:
        position = positions[trade.order]
        is_last = trade is position.parts[-1]
        return trade.model_dump(mode="json") | {
            "rationale": _rationale(report, trade),
            "position": position.number,
            "parts": len(position.parts),
            "position_net": position.total.net if is_last else None,
            "position_r": position.total.r if is_last else None,
        }

    grouping = ["position", "parts", "position_net", "position_r"]
    columns = [*TradeRow.model_fields, "rationale", "memory", *grouping]
    return _csv(report, columns, map(row, report.trades))


def cycles_csv(report: Report, words: Words) -> str:
    rows = (
        cycle.model_dump(mode="json", exclude=_NESTED)
        | {
            "actions": "\n".join(f"{words.action(a)}. {words.verdict(a)}" for a in cycle.actions),
            "trigger": words.trigger(cycle.trigger),
            "ignored": " ".join(cycle.ignored),
        }
        for cycle in report.cycles
    )
    return _csv(report, [*ReportCycle.model_fields, "memory"], rows)


def _rationale(report: Report, trade: TradeRow) -> str:
    return report.cycles[trade.open_cycle - 1].rationale


def _csv(report: Report, columns: list[str], rows: Iterable[dict[str, Any]]) -> str:
    # The byte order mark tells Excel that the file is UTF-8.
    text = io.StringIO()
    text.write("\ufeff")
    writer = csv.writer(text)
    writer.writerow(columns)
    for row in rows:
        cells = row | {"memory": report.memory}
        writer.writerow(_cell(cells[name]) for name in columns)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return format(Decimal(repr(value)), "f")
    if not isinstance(value, str):
        return value
    text = _FORMULA.sub(r"\1'", value.replace("\0", ""))
    return text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}…"
