"""An estimate: its figures, what stands in the way, and what it rests on."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QVBoxLayout

from cortiq.errors import Notice
from services.facade.backtests import Estimate
from services.facade.studies import StudyEstimate
from ui.desktop import kit
from ui.desktop.kit import Label, column, row
from ui.desktop.new_backtest.remedies import Actions, Remedies
from ui.desktop.wording import plain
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
        self._refusals = column(spacing=6)
        super().__init__(
            "Estimate", self._figures, self._refusals, self._choice, self._notices, self._facts
        )
        self._figures.setVerticalSpacing(6)

    def show_estimate(self, found: Estimate | StudyEstimate, remedies: Remedies) -> None:
        self.show_refusals(found.refusals, remedies.for_refusal)
        _add_notices(
            self._notices, _with_gaps_as_one(found.warnings), "warning", remedies.for_warning
        )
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

    def show_refusals(
        self, refusals: Sequence[Notice], remedy: Callable[[Notice], Actions]
    ) -> None:
        for layout in (self._figures, self._refusals, self._notices, self._facts):
            kit.clear(layout)
        _add_notices(self._refusals, refusals, "danger", remedy)
        # While it is ticked it may be the cause, so it stays within reach.
        self._choice.setVisible(self._economy.isChecked())
        self.terms.setText("")


def _with_gaps_as_one(warnings: Sequence[Notice]) -> list[Notice]:
    """A banner for each gap would bury the other warnings."""
    gaps = [each for each in warnings if each.code == "data_gap"]
    if len(gaps) < 2:
        return [*warnings]
    summary = replace(gaps[0], remedy="There are further gaps, which Market data lists.")
    return [*(each for each in warnings if each.code != "data_gap"), summary]


def _add_notices(
    layout: QVBoxLayout,
    notices: Sequence[Notice],
    tone: kit.Tone,
    remedy: Callable[[Notice], Actions],
) -> None:
    for notice in notices[:MOST_NOTICES]:
        banner = kit.Banner(plain(str(notice)), tone)
        buttons = [kit.Button(caption, act) for caption, act in remedy(notice).items()]
        # Two fit side by side.
        for first in range(0, len(buttons), 2):
            banner.words.addLayout(row(*buttons[first : first + 2], kit.STRETCH))
        layout.addWidget(banner)
        banner.show()
    if (more := len(notices) - MOST_NOTICES) > 0:
        layout.addWidget(kit.Banner(f"And {more} more.", tone))
