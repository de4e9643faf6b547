"""An estimate: its figures, what stands in the way, and what it rests on."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout

from cortiq.errors import Notice
from services.facade.backtests import Estimate
from services.facade.studies import StudyEstimate
from ui.desktop import kit
from ui.desktop.kit import Label, column, row
from ui.presenters import estimates

MOST_NOTICES = 8


class EstimateView(kit.Card):
    """The card that shows an estimate, or why none can be made."""

    def __init__(self, economy: QCheckBox) -> None:
        self._figures, self._notices, self._facts = (
            QGridLayout(),
            column(spacing=6),
            column(spacing=8),
        )
        self._economy, self.terms = economy, Label("", "caption", wrap=True)
        self._choice = kit.boxed(column(economy, row(24, (self.terms, 1), spacing=0), spacing=0))
        super().__init__("Estimate", self._figures, self._choice, self._notices, self._facts)
        self._figures.setVerticalSpacing(6)

    def show_estimate(self, found: Estimate | StudyEstimate) -> None:
        self.show_refusals(found.refusals)
        self._add_notices(found.warnings, "warning")
        rows = estimates.figures(found)
        for line, cells in enumerate([("", "Low", "Likely", "High"), *rows] if rows else ()):
            for place, text in enumerate(cells):
                label = Label(text, "caption" if not line else "strong" if place == 2 else "muted")
                side = Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
                self._figures.addWidget(label, line, place, side)
        if isinstance(found, Estimate):
            facts = estimates.facts(found)
        else:
            facts = {
                f"{len(found.runs)} runs": "\n".join(
                    [*found.runs[:12], "…"] if len(found.runs) > 12 else found.runs
                )
            }
        # It stands under its checkbox instead.
        facts.pop("Economy", None)
        if (offer := found.economy) and found.tokens and found.tokens.high:
            self.terms.setText(estimates.economy(offer))
            self._economy.setEnabled(offer.applies or self._economy.isChecked())
            self._choice.show()
        for topic, text in facts.items():
            self._facts.addLayout(
                column(Label(topic, "caption"), Label(text, wrap=True), spacing=1)
            )

    def show_refusals(self, refusals: Sequence[Notice]) -> None:
        for layout in (self._figures, self._notices, self._facts):
            kit.clear(layout)
        self._add_notices(refusals, "danger")
        # While it is ticked it may be the cause, so it stays within reach.
        self._choice.setVisible(self._economy.isChecked())
        self.terms.setText("")

    def _add_notices(self, notices: Sequence[Notice], tone: kit.Tone) -> None:
        texts = [*map(str, notices[:MOST_NOTICES])]
        if len(notices) > MOST_NOTICES:
            texts.append(f"And {len(notices) - MOST_NOTICES} more.")
        for text in texts:
            self._notices.addWidget(kit.Banner(text, tone))
