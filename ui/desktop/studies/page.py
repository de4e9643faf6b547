"""Runs side by side: those of a study, with its controls, or any that the user picked."""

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
from ui.desktop.kit import Button, column
from ui.desktop.navigation import ListRuns
from ui.desktop.spending import ask_higher_cap, ask_longer_replies
from ui.desktop.studies.comparison_view import ComparisonView
from ui.presenters.comparison import compare, compare_study


class ComparisonPage(QWidget):
    """The page of a study, or of runs picked for comparing."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self._study_id = ctx, ""
        self.study: Study | None = None
        self._compared: object = None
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
        self.header = kit.PageHeader(
            "", "", self.pause, self.resume, self.cancel, back=partial(ctx.go, ListRuns())
        )
        self.header.chips.addWidget(self.status)
        column(
            self.header,
            self._progress,
            self.note,
            (kit.scrolled(self.view), 1),
            margins=kit.PAGE_MARGINS,
            on=self,
        )
        ctx.polled.connect(self._keep_up)

    def compare(self, run_ids: list[str]) -> None:
        self._reset("", "Comparison", f"{len(run_ids)} runs")
        work = partial(compare, self._ctx.home, dict.fromkeys(run_ids, ""))
        self._ctx.call(work, self.view.show_comparison, owner=self, latest="comparison")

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
            self.note,
            self._progress,
            self.pause,
            self.resume,
            self.cancel,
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
        self._progress.set(sum(run.progress for run in runs) / total)
        self._progress.setVisible(study.status in (*WORKING, *RESUMABLE))
        self.pause.setVisible(study.status in WORKING)
        self.resume.setVisible(study.status in RESUMABLE)
        self.cancel.setVisible(study.status in (*WORKING, *RESUMABLE))
        if self._compared != (state := (study.runs, study.status, [run.status for run in runs])):
            self._compared = state
            work = partial(compare_study, self._ctx.home, study)
            self._ctx.call(work, self.view.show_comparison, owner=self, latest="comparison")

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

    def _cancel(self) -> None:
        ctx, study_id, kept = self._ctx, self._study_id, "Its runs so far are kept."
        ask_to_cancel(ctx, self, study_id, "study", kept, lambda: ctx.studies.cancel(study_id))

    def _do(self, work: Callable[[], object]) -> None:
        self._ctx.call(work, lambda _: self._ctx.refresh_runs())
