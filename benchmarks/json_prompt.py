"""A prompt as other tools write it, with the candles and indicators in JSON."""

import json
from dataclasses import replace
from typing import Any

from cortiq.market.candles import PRICES
from cortiq.market.clock import iso
from cortiq.market.history import Frame
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.request import Request
from cortiq.prompt.view import View


def as_json(view: View, request: Request, spec: SymbolSpec, **style: Any) -> Request:
    """Only the market becomes JSON. The prose before and after it stays as it is."""
    market = json.dumps({frame.timeframe: _frame(frame, spec) for frame in view.frames}, **style)
    rest = [part for part in request.user.split("\n\n") if " candles\n" not in part]
    return replace(request, user="\n\n".join([market, *rest]), breakpoints=(0,))


def _frame(frame: Frame, spec: SymbolSpec) -> dict[str, Any]:
    def candle(time: int, *values: Any) -> dict[str, Any]:
        prices = {name: spec.price(value) for name, value in zip(PRICES, values, strict=False)}
        return {"time": iso(time)[:16], **prices, "volume": int(values[4])}

    columns = [column.tolist() for column in frame.closed.columns().values()]
    indicators = {
        label: [round(v, 2) if unit == "percent" else spec.price(round(v)) for v in last]
        for label, unit, values in frame.lines
        if (last := values[-3:].tolist())
    }
    unfinished = {"unfinished": candle(*frame.unfinished)} if frame.unfinished else {}
    return {"candles": [*map(candle, *columns)], "indicators": indicators} | unfinished
