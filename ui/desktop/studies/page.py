"""Runs side by side: those of a study, with its controls, or any that the user picked."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from cortiq.wording import dollars
from services.facade.backtests import output_limit
from services.facade.jobs import RESUMABLE, WORKING
from services.facade.studies import Study, get_study
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.cancelling import ask_to_cancel
from ui.desktop.exporting import export_menu, hides_playbooks, write_and_offer
from ui.desktop.kit import Button, column
from ui.desktop.navigation import ListRuns
from ui.desktop.spending import agree_to_full_price, ask_higher_cap, ask_longer_replies
from ui.desktop.studies.comparison_view import ComparisonView
from ui.export.comparison import export_comparison
from ui.presenters.comparison import Comparison, compare, compare_study
from ui.presenters.economy import economy_note

# Reading a working study's runs again takes at most this share of the time.
READING_SHARE = 0.1


class ComparisonPage(QWidget):
    """The page of a study, or of runs picked for comparing."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self._study_id = ctx, ""
        self.study: Study | None = None
        self._compared: object = None
        self._progressed: object = None
        self._next_reading = 0.0
        self.view, self.status, self.note, self._progress = (
            ComparisonView(ctx),
            kit.Chip(),
            kit.Banner(),
            kit.Progress(),
        )
        self.pause = Button(
            "Pause", lambda: self._do(lambda: ctx.studies.pause(self._study_id)), icon="pause"
        )
        self.resume = Button("Resume", self._resume, kind="primary", icon="play")
        self.cancel = Button("Cancel", self._cancel, kind="danger")
        exports = {f"As {kind.upper()}…": partial(self._export, kind) for kind in ("csv", "json")}
        self.export = export_menu(ctx, exports)
        buttons = self.pause, self.resume, self.cancel, self.export
        self.full_price = Button("Finish at full price", self._finish_at_full_price)
        self.economy = kit.Banner("", "accent", self.full_price)
        self.header = kit.PageHeader("", "", *buttons, back=partial(ctx.go, ListRuns()))
        self.header.chips.addWidget(self.status)
        column(
            self.header,
            self._progress,
            self.economy,
            self.note,
            (kit.scrolled(self.view), 1),
            margins=kit.PAGE_MARGINS,
            on=self,
        )
        ctx.polled.connect(self._keep_up)

    def compare(self, run_ids: list[str]) -> None:
        self._reset("", "Comparison", f"{len(run_ids)} runs")
        self._read_runs(partial(compare, self._ctx.home, run_ids))

    def open_study(self, study_id: str) -> None:
        self._reset(study_id, "Study", "")
        self._read()

    def _reset(self, study_id: str, title: str, subtitle: str) -> None:
        self._study_id, self.study, self._compared = study_id, None, None
        self.header.title.setText(title)
        self.header.subtitle.setText(subtitle)
        self.view.show_comparison(None)
        for widget in (
            self.status,
            self.economy,
            self.note,
            self._progress,
            self.pause,
            self.resume,
            self.cancel,
            self.export,
        ):
            widget.hide()

    def _keep_up(self) -> None:
        if self._study_id and self.isVisible():
            self._read()

    def _read(self) -> None:
        self._ctx.call(
            partial(get_study, self._ctx.home, self._study_id),
            self._show,
            owner=self,
            latest="study",
        )

    def _show(self, study: Study) -> None:
        if study.id != self._study_id:
            return
        self.study, total = study, len(study.labels)
        runs = [run for run in self._ctx.runs if run.study_id == study.id]
        self.header.title.setText(f"Study of {study.design.session.name}")
        spent = study.spent_in_words
        if not study.spent.unpriced_tokens:
            spent += f" of {dollars(study.design.cost_cap)}"
        self.header.subtitle.setText(f"Run {len(study.runs)} of {total} · {spent}")
        self.status.set(study.status, kit.STATUS_TONES[study.status])
        self.status.show()
        self.note.set(study.message or "", "warning")
        self.economy.set(max(map(economy_note, runs), default=""), "accent")
        self._progress.set(sum(run.progress for run in runs) / total)
        self._progress.setVisible(study.status in (*WORKING, *RESUMABLE))
        self.pause.setVisible(study.status in WORKING)
        self.resume.setVisible(study.status in RESUMABLE)
        self.cancel.setVisible(study.status in (*WORKING, *RESUMABLE))
        state = study.runs, study.status, [run.status for run in runs]
        progress = [(run.cycles, run.cost) for run in runs]
        due = progress != self._progressed and time.monotonic() > self._next_reading
        if due or state != self._compared:
            self._compared, self._progressed = state, progress
            self._read_runs(partial(compare_study, self._ctx.home, study))

    def _read_runs(self, work: Callable[[], Comparison]) -> None:
        began, self._next_reading = time.monotonic(), math.inf

        def show(found: Comparison) -> None:
            self.view.show_comparison(found)
            self.export.show()
            self._next_reading = began + (time.monotonic() - began) / READING_SHARE

        self._ctx.call(work, show, owner=self, latest="comparison")

    def _export(self, kind: str) -> None:
        name = f"cortiq-{self._study_id or 'comparison'}.{kind}"
        if (found := self.view.found) and (path := kit.pick_save_path(self, "Export", name)):
            hide = hides_playbooks(self._ctx)
            write_and_offer(self._ctx, path, partial(export_comparison, found, path, hide))

    def _resume(self) -> None:
        study = self.study
        caps: dict[str, Any] | None = {}
        paused = next((run for run in self._ctx.runs if run.study_id == self._study_id), None)
        if study and paused and study.stop_reason == "max_cost":
            design = study.design
            caps = ask_higher_cap(self, paused, design.cost_cap, design.max_tokens, study.message)
        if paused and paused.stop_reason == "replies_cut_off":
            caps = ask_longer_replies(
                self, paused.message or "", output_limit(self._ctx.home, paused.id)
            )
        if caps is not None:
            self._do(lambda: self._ctx.studies.resume(self._study_id, **caps))

    def _finish_at_full_price(self) -> None:
        def go_on(_: None) -> None:
            if self.study and self.study.status in RESUMABLE:
                self._resume()

        if agree_to_full_price(self):
            ctx, study_id = self._ctx, self._study_id
            ctx.call(lambda: ctx.studies.finish_at_full_price(study_id), go_on, owner=self)

    def _cancel(self) -> None:
        ctx, study_id, kept = self._ctx, self._study_id, "Its runs so far are kept."
        ask_to_cancel(ctx, self, study_id, "study", kept, lambda: ctx.studies.cancel(study_id))

    def _do(self, work: Callable[[], object]) -> None:
        self._ctx.call(work, lambda _: self._ctx.refresh_runs())
