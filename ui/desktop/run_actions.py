"""What can be done to a run, from the list or from its page."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from services.facade.jobs import FINISHED, RESUMABLE
from services.facade.runs import Run, annotate, delete_run, finish_at_full_price
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.cancelling import ask_to_cancel
from ui.desktop.exporting import export_menu, hides_playbooks, write_and_offer
from ui.desktop.navigation import CompareRuns, OpenPlaybooks
from ui.desktop.spending import (
    agree_to_full_price,
    ask_higher_cap,
    ask_higher_daily_cap,
    ask_longer_replies,
)

EXPORTS = {
    "HTML report…": ("html", "report.html"),
    "Trades as CSV…": ("trades", "trades.csv"),
    "Cycles as CSV…": ("cycles", "cycles.csv"),
    "Report as JSON…": ("report", "report.json"),
}
OnRun = Callable[[Callable[[Run], object]], Callable[[], object]]


class RunActions:
    """Asks the user what each action on a run needs, and carries it out."""

    def __init__(self, ctx: AppContext, parent: QWidget) -> None:
        self._ctx, self._parent = ctx, parent

    def more_button(self, on_run: OnRun) -> kit.MoreButton:
        """`on_run` ties an action to the run that the page means."""
        acts = {
            "Run again": self.again,
            "Compare with the previous run": self.compare_with_previous,
            "Open its playbooks": self.open_playbooks,
            "Notes…": self.edit_notes,
            "Pin as test…": self.pin,
            "Delete…": self.delete,
        }
        return kit.MoreButton({caption: on_run(act) for caption, act in acts.items()})

    def export_button(self, on_run: OnRun) -> kit.MenuButton:
        exports = {name: on_run(partial(self.export, caption=name)) for name in EXPORTS}
        return export_menu(self._ctx, exports)

    def pause(self, run: Run) -> None:
        self._do(lambda: self._ctx.backtests.pause(run.id))

    def resume(self, run: Run) -> None:
        if run.study_id:
            return self._ctx.open_study(run.study_id)
        caps: dict[str, Any] | None = {}
        if run.stop_reason == "max_cost":
            caps = ask_higher_cap(self._parent, run, run.max_cost, run.max_tokens)
        elif run.stop_reason == "max_daily_cost":
            from services.facade.results import load_settings

            forward = load_settings(self._ctx.home, run.id).forward
            caps = ask_higher_daily_cap(self._parent, run, forward.max_daily_cost if forward else 0)
        elif run.stop_reason == "replies_cut_off":
            from services.facade.backtests import output_limit

            limit = output_limit(self._ctx.home, run.id)
            caps = ask_longer_replies(self._parent, run.message or "", limit)
        return (
            None if caps is None else self._do(lambda: self._ctx.backtests.resume(run.id, **caps))
        )

    def finish_at_full_price(self, run: Run) -> None:
        def go_on(_: None) -> None:
            self._ctx.refresh_runs()
            if run.status in RESUMABLE:
                self.resume(run)

        if agree_to_full_price(self._parent):
            self._ctx.call(lambda: finish_at_full_price(self._ctx.home, run.id), go_on)

    def cancel(self, run: Run) -> None:
        kept = "Its positions close and its results so far are kept."
        ctx = self._ctx
        ask_to_cancel(ctx, self._parent, run.id, "run", kept, lambda: ctx.backtests.cancel(run.id))

    def again(self, run: Run) -> None:
        self._ctx.new_backtest(run.session, run.id)

    def compare_with_previous(self, run: Run) -> None:
        """With its session's last completed backtest before it. A study's runs are left out, as
        they may be controls."""
        earlier = [
            each
            for each in self._ctx.runs
            if each.session == run.session
            and each.created_at < run.created_at
            and each.status == "Completed"
            and not (each.forward or each.study_id)
        ]
        if not earlier:
            text = f"“{run.session}” has no earlier completed backtest outside a study."
            return self._ctx.notify(text, "warning")
        previous = max(earlier, key=lambda each: each.created_at)
        return self._ctx.go(CompareRuns([run.id, previous.id]))

    def open_playbooks(self, run: Run) -> None:
        from services.facade.library import SESSIONS

        history = SESSIONS.history(self._ctx.home, run.session)
        if not history:
            text = f"“{run.session}” is gone. The run's Settings tab still has its playbooks."
            return self._ctx.notify(text, "warning")
        if 0 < run.session_version < (latest := max(each.number for each in history)):
            text = f"This is version {latest}. The run's, {run.session_version}, is under History."
            self._ctx.notify(text, "accent")
        return self._ctx.go(OpenPlaybooks(run.session))

    def forward(self, run: Run) -> None:
        # It brings the trading core, which the list of runs does not need.
        from ui.desktop.forward_dialog import start_forward_test

        start_forward_test(self._ctx, self._parent, run)

    def edit_notes(self, run: Run) -> None:
        box = QPlainTextEdit(run.notes)
        dialog = kit.Dialog(self._parent, "Notes", box)
        dialog.add_cancel()
        dialog.add_choice("Save", "primary")
        if dialog.ask():
            notes = box.toPlainText().strip()
            self._do(lambda: annotate(self._ctx.home, run.id, notes=notes))

    def delete(self, run: Run) -> None:
        text = f"The results of “{run.session}” go. Its paid replies stay, for other runs to reuse."
        if kit.confirm(self._parent, "Delete this run?", text, "Delete", danger=True):
            self._do(lambda: delete_run(self._ctx.home, run.id))

    def export(self, run: Run, caption: str) -> None:
        def write(path: Path) -> None:
            from ui.export.files import export_run

            targets: dict[Any, Path] = {kind: path}
            export_run(self._ctx.home, run.id, targets, hide_playbooks=hide)

        (kind, name), hide = EXPORTS[caption], hides_playbooks(self._ctx)
        if path := kit.pick_save_path(self._parent, "Export", f"cortiq-{run.id}-{name}"):
            how = ", without the playbooks' text." if hide else ""
            write_and_offer(self._ctx, path, partial(write, path), how)

    def pin(self, run: Run) -> None:
        def write(folder: Path) -> str:
            from services.facade.regression import pin

            return (
                f"Wrote {pin(self._ctx.home, run.id, folder)}. See “Regression tests” under Help."
            )

        if run.status not in FINISHED or run.forward:
            self._ctx.notify("Only a finished backtest can be pinned as a test.", "warning")
        elif folder := kit.pick_folder(self._parent, "The folder of your regression tests"):
            self._ctx.call(lambda: write(folder), self._ctx.notify)

    def _do(self, work: Callable[[], object]) -> None:
        self._ctx.call(work, lambda _: self._ctx.refresh_runs())
