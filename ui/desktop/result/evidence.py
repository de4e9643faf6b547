"""What the verdict rests on, and booking the run again under other costs."""

from functools import partial
from operator import itemgetter

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from cortiq.analysis.recall import CAN_BE_PROBED
from cortiq.analysis.what_if import Change, WhatIfResult
from services.facade.jobs import FINISHED
from services.facade.results import Assessment, what_if
from services.facade.review import ProbeJob
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.charts.luck_plot import LuckPlot
from ui.desktop.forms.from_models import form_of, validated
from ui.desktop.forms.parts import Line
from ui.desktop.kit import STRETCH, Button, Column, Label, column, row
from ui.desktop.result.asking import AskModel
from ui.desktop.wording import plain
from ui.presenters import findings
from ui.presenters.review import ABOUT_PROBE
from ui.presenters.standings import STANDINGS
from ui.presenters.story import Story


class EvidenceTab(QWidget):
    """The result's tab with one section for each finding of the verdict."""

    # The memory probe has ended, so the verdict has more to go on.
    probed = Signal()

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self._cards = ctx, column()
        self._assessed: Assessment | None = None
        self._built = False
        # By run. They outlive the cards, which are built anew while a probe may be working.
        self._probes: dict[str, AskModel] = {}
        self.sections: dict[str, kit.Card] = {}
        self._area = kit.scrolled(
            column(self._cards, Label(findings.NO_ADVICE, "caption"), STRETCH, margins=(0, 0, 8, 0))
        )
        column(self._area, on=self)

    def show_assessment(self, assessed: Assessment | None) -> None:
        self._assessed, self._built = assessed, False
        if self.isVisible():
            self._build()

    def show_story(self, _: Story) -> None:
        if not self._built:
            self._build()

    def reveal(self, topic: str) -> None:
        if card := self.sections.get(topic):
            # Its place is known only once the layout has run.
            QTimer.singleShot(30, card, lambda: self._area.verticalScrollBar().setValue(card.y()))

    def _build(self) -> None:
        for probe in self._probes.values():
            probe.setParent(self)
        kit.clear(self._cards)
        self._built, self.sections, assessed = True, {}, self._assessed
        if not assessed or assessed.evidence.lacking:
            waiting = assessed.evidence.lacking if assessed else "Weighing the evidence…"
            self._cards.addWidget(kit.Banner(waiting or "", "neutral"))
        if not assessed:
            return
        for section, finding in zip(
            findings.sections(assessed), assessed.verdict.findings, strict=True
        ):
            facts, beside = kit.Facts(), column(spacing=8)
            facts.set(section.figures)
            if section.topic == "luck" and assessed.evidence.luck:
                beside.addWidget(LuckPlot(assessed.evidence.luck))
            if section.topic == "costs":
                beside.addWidget(WhatIf(self._ctx, assessed))
            beside.addWidget(Label(plain(section.note), "muted", wrap=True))
            if section.topic == "memory" and _can_probe(assessed):
                beside.addWidget(probe := self._probe(assessed.id))
                probe.show()
            beside.addStretch(1)
            said = row(
                kit.Icon(*STANDINGS[finding.standing], 16), (Label(finding.text, wrap=True), 1)
            )
            card = kit.Card(section.title, said, row((facts, 1), (beside, 2), spacing=32))
            self.sections[section.topic] = card
            self._cards.addWidget(card)

    def _probe(self, run_id: str) -> AskModel:
        if run_id not in self._probes:
            job = partial(ProbeJob, self._ctx.home, run_id)
            self._probes[run_id] = AskModel(
                self._ctx, "Probe its memory", job, lambda _: ABOUT_PROBE, self.probed.emit
            )
        return self._probes[run_id]


def _can_probe(assessed: Assessment) -> bool:
    probe = assessed.evidence.probe
    unprobed = not probe or probe.run_id != assessed.id
    return unprobed and assessed.memory in CAN_BE_PROBED and assessed.status in FINISHED


class WhatIf(QWidget):
    """The table of a run under other costs, with inputs for one more change."""

    def __init__(self, ctx: AppContext, assessed: Assessment) -> None:
        super().__init__()
        self._ctx, self._assessed, self._more = ctx, assessed, list[WhatIfResult]()
        widths = (None, 126, 96, 66, 96)
        self.table: kit.Table[tuple[str, ...]] = kit.Table(
            [
                Column(title, itemgetter(place), width=widths[place], right=place > 0)
                for place, title in enumerate(findings.what_if_table(assessed)[0])
            ],
            sortable=False,
        )
        self.form = form_of(
            Change,
            4,
            spread=Line("Spread", empty="+ points"),
            slippage=Line("Slippage", empty="+ points"),
            commission=Line("Commission", empty="a lot and side"),
            delay=Line("Delay", empty="1 to 5 minutes"),
            optimistic="Resolve ambiguous bars the other way",
        )
        self._book = Button("Book it again", self._ask)
        column(self.table, self.form, row(self._book, STRETCH), on=self)
        self._show()

    def _ask(self) -> None:
        if change := validated(Change, self.form):
            home, run_id = self._ctx.home, self._assessed.id
            self._ctx.call(
                lambda: what_if(home, run_id, change),
                self._show,
                owner=self,
                busy=self._book,
            )

    def _show(self, *outcomes: WhatIfResult) -> None:
        self._more += outcomes
        self.table.set_rows(findings.what_if_table(self._assessed, self._more)[1:])
        self.table.fit_rows()
