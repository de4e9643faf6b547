"""The answer, the ranked variants with their curves, every run, and what was different."""

from functools import partial
from operator import itemgetter

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from cortiq.analysis.verdict import Verdict
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.charts.curve_plot import Curve, CurvePlot
from ui.desktop.kit import STRETCH, Card, Column, Label, column, row
from ui.presenters.comparison import Comparison, Entrant
from ui.presenters.ranking import (
    HEADINGS,
    Setting,
    legend_names,
    percent_curves,
    ranking_note,
    ranking_rows,
    settings_rows,
)
from ui.presenters.standings import STANDING_TONES, STANDING_WORDS, STANDINGS

# As many variants are drawn, the first of the ranking.
COLORS = ("accent", "up", "warning", "down", "violet", "cyan", "pink", "neutral")
_ABOUT_SHARPE = "This Sharpe ratio goes by daily returns. MetaTrader works its own out another way."
_RANKING_WIDTHS = (None, 60, 86, 104, 104, 88, 140)
_RUN_WIDTHS = {
    "Net profit": 96,
    "Return": 76,
    "Drawdown": 88,
    "Trades": 62,
    "Win rate": 74,
    "Sharpe": 66,
    "Model cost": 92,
}


class ComparisonView(QWidget):
    """Shows a `Comparison`."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self.found: Comparison | None = None
        self._colors: dict[str, str] = {}
        self.headline, self._reasons = Label("", "heading", wrap=True), column(spacing=6)
        # Each row ends with its variant's name.
        self.ranking: kit.Table[tuple[str, ...]] = kit.Table(
            [
                Column(title, itemgetter(n), width=width, right=True)
                if n
                else Column(title, itemgetter(0), icon=lambda cells: self._dot(cells[-1]))
                for n, (title, width) in enumerate(zip(HEADINGS, _RANKING_WIDTHS, strict=True))
            ],
            itemgetter(-1),
            sortable=False,
        )
        self.table = kit.Table(
            self._run_columns(), lambda each: each.report.id, empty="No run has begun yet."
        )
        self.table.opened.connect(lambda each: ctx.open_run(each.report.id))
        self.equity = CurvePlot("Return of each variant")
        self.equity.setMinimumHeight(280)
        self.findings, self._note = Label(wrap=True, selectable=True), Label("", "muted", wrap=True)
        self._settings = column()
        self._ranking_card = Card("", self.ranking, self._note)
        self._settings_card = Card("Settings that differ", self._settings)
        self._findings_card = Card("How the runs differ", self.findings)
        column(
            Card("", column(self.headline, self._reasons, spacing=8)),
            self._ranking_card,
            Card("Return in percent", self.equity),
            self._settings_card,
            self.table,
            Label(_ABOUT_SHARPE, "muted", wrap=True),
            self._findings_card,
            STRETCH,
            margins=(0, 0, 8, 0),
            on=self,
        )

    def show_comparison(self, found: Comparison | None) -> None:
        self.found, entrants = found, found.entrants if found else []
        ranked = [each.name for each in found.answer.ranking.variants] if found else []
        order = dict.fromkeys([*ranked, *(each.variant for each in entrants)])
        self._colors = dict(zip(order, COLORS, strict=False))
        self._show_verdict(found and found.answer.verdict)
        rows = ranking_rows(found.answer.ranking) if found else []
        self.ranking.set_rows((*cells, name) for cells, name in zip(rows, ranked, strict=True))
        self._note.setText(ranking_note(found.answer.ranking) if found else "")
        self._ranking_card.setVisible(bool(rows))
        self.table.set_rows(entrants)
        for table in (self.ranking, self.table):
            table.fit_rows(8)
        self.findings.setText("\n\n".join(found.lines() if found else ()))
        self._findings_card.setVisible(bool(self.findings.text()))
        self._show_settings(settings_rows(found) if found else [])
        times, returns, held = percent_curves(entrants)
        legend = legend_names(found.answer.ranking) if found else {}
        curves = [
            Curve(legend.get(name, name), c, returns[name])
            for name, c in self._colors.items()
            if name in returns
        ]
        if held is not None:
            curves.append(Curve("Buy and hold", "faint", held))
        self.equity.show_whole(times, curves)

    def _show_verdict(self, verdict: Verdict | None) -> None:
        kit.clear(self._reasons)
        if verdict is None:
            return self.headline.set("Weighing the evidence…", "muted")
        for finding in verdict.findings:
            words = Label(finding.text, wrap=True, selectable=True)
            self._reasons.addLayout(row(kit.Icon(*STANDINGS[finding.standing], 16), (words, 1)))
        return self.headline.set(verdict.headline, STANDINGS[verdict.standing][1])

    def _show_settings(self, settings: list[Setting]) -> None:
        kit.clear(self._settings)
        table = QGridLayout()
        table.setHorizontalSpacing(24)
        table.setVerticalSpacing(8)
        for line, (name, variants, value) in enumerate(settings):
            cells = (
                Label(name, "muted", wrap=True),
                Label(variants, wrap=True),
                Label(value, wrap=True, selectable=True),
            )
            for place, (cell, share) in enumerate(zip(cells, (2, 2, 5), strict=True)):
                cell.setAlignment(Qt.AlignmentFlag.AlignTop)
                table.addWidget(cell, line, place)
                table.setColumnStretch(place, share)
        self._settings.addLayout(table)
        self._settings_card.setVisible(bool(settings))

    def _dot(self, variant: str) -> tuple[str, str]:
        return "dot", self._colors.get(variant, "border")

    def _verdict(self, entrant: Entrant) -> Verdict | None:
        return self.found.answer.run_verdicts.get(entrant.report.id) if self.found else None

    def _run_columns(self) -> list[Column[Entrant]]:
        verdict = self._verdict
        return [
            Column("Run", lambda each: each.label, icon=lambda each: self._dot(each.variant)),
            Column(
                "Verdict",
                lambda e: STANDING_WORDS[v.standing] if (v := verdict(e)) else e.report.status,
                width=100,
                chip=True,
                tone=lambda e: STANDING_TONES[v.standing] if (v := verdict(e)) else None,
                tip=lambda e: v.headline if (v := verdict(e)) else "",
            ),
            *(
                Column(name, partial(_figure, name), partial(_order, name), width, right=True)
                for name, width in _RUN_WIDTHS.items()
            ),
        ]


def _figure(name: str, entrant: Entrant) -> str:
    return entrant.figures()[name]


def _order(name: str, entrant: Entrant) -> float | None:
    try:
        return float(_figure(name, entrant).strip("$%").replace(",", ""))
    except ValueError:
        return None
