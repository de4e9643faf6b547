"""Figures, overlaid equity, the spread of repeats, where decisions part, and what was different."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.charts.curve_plot import Curve, CurvePlot
from ui.desktop.kit import STRETCH, Card, Column, Label, column
from ui.presenters.comparison import FIGURES, Comparison, Entrant

COLORS = ("accent", "up", "warning", "down", "violet", "cyan", "pink", "neutral")
MOST_POINTS = 3000
_WIDTHS = {
    "Trades": 62,
    "Sharpe": 66,
    "Return": 76,
    "Win rate": 74,
    "Memory": 124,
    "Buy and hold": 104,
}


class ComparisonView(QWidget):
    """Shows a `Comparison`."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._colors: dict[str, str] = {}
        shown = [name for name in FIGURES if name != "Profit factor"]
        columns: list[Column[Entrant]] = [
            Column(
                "Run", lambda each: each.label, icon=lambda e: ("dot", self._colors[e.report.id])
            ),
            *(
                Column(
                    name, partial(_figure, name), partial(_order, name), _WIDTHS.get(name, 92), True
                )
                for name in shown
            ),
        ]
        self.table = kit.Table(columns, lambda each: each.report.id, empty="No run has begun yet.")
        self.table.opened.connect(lambda each: ctx.open_run(each.report.id))
        self.equity, self.findings, self._settings = (
            CurvePlot("Equity of each run"),
            Label(wrap=True, selectable=True),
            kit.Facts(),
        )
        self.equity.setMinimumHeight(280)
        self._cards = (
            Card("Repeats, and where decisions part", self.findings),
            Card("Settings that differ", self._settings),
        )
        column(
            self.table, Card("", self.equity), *self._cards, STRETCH, margins=(0, 0, 8, 0), on=self
        )

    def show_comparison(self, found: Comparison | None) -> None:
        found = found or Comparison([], [], [], {})
        entrants = found.entrants
        self._colors = {each.report.id: COLORS[n % len(COLORS)] for n, each in enumerate(entrants)}
        self.table.set_rows(entrants)
        self.table.fit_rows(8)
        self.findings.setText("\n\n".join(found.lines()))
        self._settings.set(
            {
                name: "\n".join(
                    f"{e.label}: {v or 'not set'}" for e, v in zip(entrants, values, strict=True)
                )
                for name, values in found.settings.items()
            }
        )
        for card, content in zip(self._cards, (self.findings.text(), found.settings), strict=True):
            card.setVisible(bool(content))
        self._plot([each for each in entrants if each.equity.time])

    def _plot(self, entrants: list[Entrant]) -> None:
        times = np.unique([time for each in entrants for time in each.equity.time]).astype(np.int64)
        times = times[:: len(times) // MOST_POINTS + 1]
        curves = [
            Curve(
                "",
                self._colors[each.report.id],
                np.interp(times, each.equity.time, each.equity.equity),
            )
            for each in entrants
        ]
        for first in entrants[:1]:
            held = np.interp(times, first.equity.time, first.equity.buy_and_hold)
            curves.append(Curve("Buy and hold", "faint", held))
        self.equity.show_whole(times, curves)


def _figure(name: str, entrant: Entrant) -> str:
    return entrant.figures()[name]


def _order(name: str, entrant: Entrant) -> float | None:
    try:
        return float(_figure(name, entrant).strip("$%").replace(",", ""))
    except ValueError:
        return None
