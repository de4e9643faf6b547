"""A run's trades by position, as every list shows them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from cortiq.analysis.positions import by_position
from cortiq.analysis.rows import TradeRow
from ui.presenters.decisions import exit_reason

POSITION_COLUMNS = ("position", "parts", "position_net", "position_r")
_SUMMED = ("gross", "commission", "swap", "net")


class Position(NamedTuple):
    """The closed parts of one position. Positions are numbered from 1, by their last close."""

    number: int
    parts: list[TradeRow]
    # The parts as one trade, at their average exit price.
    total: TradeRow

    def facts(self) -> dict[str, object]:
        """As JSON."""
        shown = {"side", "lots", "open_time", "open_price", "close_time", "close_price", "r"}
        total = self.total.model_dump(
            mode="json", include={*shown, *_SUMMED, "ticket", "order", "playbook", "symbol"}
        )
        parts = [part.model_dump(mode="json") for part in self.parts]
        return {"position": self.number, **total, "parts": parts}


class ListRow(NamedTuple):
    """A line of a trade list: a position, or one of its parts below it."""

    position: Position
    trade: TradeRow
    is_part: bool = False

    @property
    def ended_by(self) -> str:
        count = len(self.position.parts)
        if count > 1 and not self.is_part:
            return f"Closed in {count} parts"
        return exit_reason(self.trade)


def positions_of(trades: Sequence[TradeRow]) -> list[Position]:
    return [Position(n, parts, _total(parts)) for n, parts in enumerate(by_position(trades), 1)]


def list_rows(trades: Sequence[TradeRow]) -> Iterator[ListRow]:
    for position in positions_of(trades):
        yield ListRow(position, position.total)
        if len(position.parts) > 1:
            yield from (ListRow(position, part, is_part=True) for part in position.parts)


def trade_facts(trades: Sequence[TradeRow], first: int = 0) -> Iterator[dict[str, Any]]:
    """Each trade as JSON, with its position. That one's result stands on its last part alone, so
    that it sums once."""
    positions = {position.total.order: position for position in positions_of(trades)}
    for trade in trades[first:]:
        number, parts, total = positions[trade.order]
        result = (total.net, total.r) if trade is parts[-1] else (None, None)
        columns = zip(POSITION_COLUMNS, (number, len(parts), *result), strict=True)
        yield trade.model_dump(mode="json") | dict(columns)


def _total(parts: list[TradeRow]) -> TradeRow:
    if len(parts) == 1:
        return parts[0]
    lots = round(sum(part.lots for part in parts), 10)
    total = {name: round(sum(getattr(part, name) for part in parts), 2) for name in _SUMMED}
    total["lots"] = lots
    total["close_price"] = round(sum(part.close_price * part.lots for part in parts) / lots, 10)
    if parts[0].r is not None:
        total["r"] = round(sum((part.r or 0) * part.lots for part in parts) / lots, 3)
    return parts[-1].model_copy(update=total)
