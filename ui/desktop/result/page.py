"""A run: its controls, its progress and its tabs."""

import time
from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from cortiq.errors import CortiqError
from cortiq.wording import versioned
from services.facade.jobs import ACTIVE, FINISHED, RESUMABLE, WORKING
from services.facade.results import Assessment, assess
from services.facade.runs import Run, annotate
from services.facade.times import format_time, local_zone, local_zone_name
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.kit import Button, column, row
from ui.desktop.navigation import ListRuns
from ui.desktop.result.analysis import AnalysisTab
from ui.desktop.result.evidence import EvidenceTab
from ui.desktop.result.explorer import Explorer
from ui.desktop.result.frozen import SettingsTab, WarningsTab
from ui.desktop.result.overview import Overview
from ui.desktop.run_actions import RunActions
from ui.desktop.sidebar import progress_text
from ui.presenters.decisions import status_note
from ui.presenters.economy import economy_note
from ui.presenters.story import Story, read_story

TABS = ("Overview", "Trades", "AI cycles", "Analysis", "Evidence", "Warnings", "Settings")
# Reading a working run again takes at most this share of the time.
READING_SHARE = 0.2


class ResultPage(QWidget):
    """The page of one run, which follows it while it is under way."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self.run_id, acts = ctx, "", RunActions(ctx, self)
        self.story: Story | None = None
        self._reading, self._next_reading = False, 0.0
        self.status, self.note = kit.Chip(), kit.Banner()
        self.full_price = Button("Finish at full price", self._on_run(acts.finish_at_full_price))
        self.economy = kit.Banner("", "accent", self.full_price)
        self.progress, self.progress_label = kit.Progress(), kit.Label("", "muted")
        self.pause = Button("Pause", self._on_run(acts.pause), icon="pause")
        self.resume = Button("Resume", self._on_run(acts.resume), kind="primary", icon="play")
        self.cancel = Button("Cancel", self._on_run(acts.cancel), kind="danger")
        self.whole_run = Button("Estimate the whole run", self._on_run(acts.again), kind="primary")
        self._study = Button(
            "Its study", self._on_run(lambda run: ctx.open_study(run.study_id or ""))
        )
        self.forward = Button("Test forward", self._on_run(acts.forward), icon="fast-forward")
        self.header = kit.PageHeader(
            "",
            "",
            *(self.pause, self.resume, self.whole_run, self.cancel, self._study),
            self.forward,
            acts.export_button(self._on_run),
            acts.more_button(self._on_run),
            back=partial(ctx.go, ListRuns()),
        )
        self.header.chips.addWidget(self.status)
        self.header.chips.addWidget(
            Button("Playbooks", self._on_run(acts.open_playbooks), kind="link")
        )
        self._strip = kit.boxed(row((self.progress, 1), self.progress_label, spacing=12))
        self.overview, self.explorer = Overview(self._show_evidence), Explorer(ctx)
        self.evidence, self.warnings, self.settings = EvidenceTab(ctx), WarningsTab(), SettingsTab()
        self.analysis = AnalysisTab(ctx)
        self.analysis.trades_asked.connect(self._list_trades)
        self.analysis.tried.connect(self._assess)
        self.evidence.probed.connect(self._assess)
        self.tabs, self._stack = QTabBar(), QStackedWidget()
        self.tabs.setExpanding(False)
        self._pages = (
            self.overview,
            self.explorer,
            self.explorer,
            self.analysis,
            self.evidence,
            self.warnings,
            self.settings,
        )
        self._stack.addWidget(kit.EmptyState("hourglass", "Opening…"))
        for title, page in zip(TABS, self._pages, strict=True):
            self.tabs.addTab(title)
            self._stack.addWidget(page)
        tabs = column(self.tabs, kit.rule(), spacing=0)
        column(
            self.header,
            self._strip,
            self.economy,
            self.note,
            tabs,
            (self._stack, 1),
            spacing=10,
            margins=(20, 14, 20, 14),
            on=self,
        )
        self.tabs.currentChanged.connect(self._show_tab)
        ctx.polled.connect(self._keep_up)

    def open(self, run_id: str) -> None:
        if run_id != self.run_id:
            self.run_id, self.story = run_id, None
            self._stack.setCurrentIndex(0)
            self.tabs.setCurrentIndex(0)
            self.header.setEnabled(False)
            self.note.set("")
            self.economy.set("")
            self._strip.hide()
            self.overview.show_verdict(None)
            self.evidence.show_assessment(None)
        self._ctx.watched = run_id
        self._read()

    def show_tab(self, title: str) -> None:
        self.tabs.setCurrentIndex(TABS.index(title))

    def showEvent(self, event: QShowEvent) -> None:
        self._ctx.watched = self.run_id

    def hideEvent(self, event: QHideEvent) -> None:
        self._ctx.watched = ""

    def _on_run(self, act: Callable[[Run], object]) -> Callable[[], object]:
        return lambda: (run := self._run()) and act(run)

    def _listed(self) -> Run | None:
        return next((run for run in self._ctx.runs if run.id == self.run_id), None)

    def _run(self) -> Run | None:
        return self._listed() or (self.story.run if self.story else None)

    def _keep_up(self) -> None:
        run = self._listed()
        if not (self.isVisible() and self.story) or self._reading:
            return
        if run is None or _point(run) != _point(self.story.run):
            if run is None or run.status not in WORKING or time.monotonic() > self._next_reading:
                self._read()
        elif run.unread:
            self._ctx.call(lambda: annotate(self._ctx.home, run.id, unread=False))
        if run:
            self._show_run(run)

    def _read(self) -> None:
        run_id, before, began = self.run_id, self.story, time.monotonic()

        def done(story: Story) -> None:
            self._reading = False
            self._take(story)
            self._next_reading = began + (time.monotonic() - began) / READING_SHARE

        def failed(error: CortiqError) -> None:
            self._reading, self.run_id, self.story = False, "", None
            self._ctx.go(ListRuns())
            if not (before and error.refusals and error.refusals[0].code == "unknown_run"):
                self._ctx.show_error(error)

        self._reading = True
        home = self._ctx.home
        self._ctx.call(
            lambda: read_story(home, run_id, before), done, failed, owner=self, latest="story"
        )

    def _take(self, story: Story) -> None:
        before, self.story = self.story, story
        self.header.setEnabled(True)
        self._show_run(story.run)
        counts = {1: len(story.trades), 2: len(story.entries), 5: len(story.report.warnings)}
        for index, count in counts.items():
            self.tabs.setTabText(index, f"{TABS[index]}  {count:,}" if count else TABS[index])
        self._show_tab()
        if not before or before.run.status != story.run.status or story.run.status not in ACTIVE:
            self._assess()

    def _assess(self) -> None:
        if story := self.story:
            home = self._ctx.home
            self._ctx.call(
                lambda: assess(home, story.report), self._take_verdict, owner=self, latest="verdict"
            )

    def _take_verdict(self, assessed: Assessment) -> None:
        if assessed.id == self.run_id:
            self.overview.show_verdict(assessed.verdict)
            self.evidence.show_assessment(assessed)

    def _show_run(self, run: Run) -> None:
        working, span = run.status in WORKING, " to ".join(map(format_time, run.period))
        self.header.title.setText(versioned(run.session, run.session_version))
        kind = "Forward test · " if run.forward else ""
        self.header.subtitle.setText(
            f"{kind}{run.symbol} · {run.model} · {span} ({local_zone_name()})"
        )
        doing = {"pause": "Pausing…", "cancel": "Cancelling…", None: run.status}[run.stop_request]
        self.status.set(doing, kit.STATUS_TONES[run.status])
        self.pause.setVisible(working)
        self.pause.setEnabled(not run.stop_request)
        self.resume.setVisible(run.status in RESUMABLE)
        self.cancel.setVisible(working or run.status in RESUMABLE)
        self.forward.setVisible(run.status in FINISHED and not run.forward)
        self.whole_run.setVisible(run.stop_reason == "pilot")
        self._study.setVisible(bool(run.study_id))
        self._strip.setVisible(run.status in ACTIVE)
        self.progress.set(run.progress)
        self.progress_label.setText(
            f"{format_time(run.reached)} · {run.cycles:,} cycles · {progress_text(run)}"
        )
        self.economy.set(economy_note(run), "accent")
        plain = working or (run.status == "Paused" and not run.message)
        trouble = self.story.trouble if self.story else ""
        if working and run.forward:
            trouble = trouble or run.message or ""
        self.note.set(
            trouble or ("" if plain else status_note(run, local_zone())),
            "warning" if trouble or run.message else "neutral",
        )

    def _show_tab(self) -> None:
        if not self.story:
            return
        page = self._pages[self.tabs.currentIndex()]
        self._stack.setCurrentWidget(page)
        if page is self.explorer:
            self.explorer.show_list(trades=self.tabs.currentIndex() == 1)
        page.show_story(self.story)

    def _list_trades(self, caption: str, orders: Iterable[int]) -> None:
        self.show_tab("Trades")
        self.explorer.list_only(caption, orders)

    def _show_evidence(self, topic: str) -> None:
        self.show_tab("Evidence")
        self.evidence.reveal(topic)


def _point(run: Run) -> object:
    return run.status, run.cycles, run.reached
