"""Keeping a run's cycle as a check."""

from functools import partial

from PySide6.QtWidgets import QWidget

from services.facade.checks import CutCase, case_from_cycle, keep_case
from ui.desktop.app_context import AppContext
from ui.desktop.kit import confirm
from ui.desktop.navigation import OpenChecks


def save_as_case(ctx: AppContext, parent: QWidget, run_id: str, number: int) -> None:
    def edit(cut: CutCase) -> None:
        from ui.desktop.checks.case_editor import edit_case

        text = f"“{cut.session.name}” has none yet. With checks, it can run only while they pass."
        if not (cut.has_suite or confirm(parent, "Give the session checks?", text, "Go on")):
            return
        if case := edit_case(ctx, parent, cut.session, cut.case, set()):
            show = "Open", partial(ctx.go, OpenChecks(cut.session.name))
            ctx.call(
                lambda: keep_case(ctx.home, cut.session, case),
                lambda _: ctx.notify(
                    "Saved. Run the checks before the next backtest.", "success", show
                ),
            )

    ctx.call(partial(case_from_cycle, ctx.home, run_id, number), edit, owner=parent)
