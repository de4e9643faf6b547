"""Starting a forward test from a backtest."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from cortiq.errors import RefusedError
from services.facade.backtests import Plan
from services.facade.forward import (
    DEFAULT_MAX_DAILY_COST,
    FORWARD_WARNINGS,
    ForwardRequest,
    plan_forward,
)
from services.facade.imports import Answers
from services.facade.runs import Run
from services.facade.spending import DEFAULT_MAX_COST
from services.facade.times import local_zone_name
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.kit import Button, Field, Label
from ui.desktop.kit.fields import read_number
from ui.desktop.questions import asking
from ui.presenters.forward import plan_lines

_ABOUT = "The session of this run goes on, on candles that no model can have seen."
_ABOUT_FILES = "For several symbols, one file each, with the symbol in its name."


class ForwardDialog(kit.Dialog):
    """Asks where the candles come from, until when, and within which caps."""

    def __init__(self, parent: QWidget, run: Run) -> None:
        self._run, self.note = run, kit.Banner()
        self.request: ForwardRequest | None = None
        self.file, self.end = QLineEdit(), kit.TimeInput("To", end=True)
        self.cap, self.daily_cap = QLineEdit(), QLineEdit()
        self.file.setPlaceholderText("None: take them from MetaTrader 5")
        self.end.setPlaceholderText("In a year")
        self.cap.setPlaceholderText(f"{DEFAULT_MAX_COST:g}")
        self.daily_cap.setPlaceholderText(f"{DEFAULT_MAX_DAILY_COST:g}")
        file_row = kit.boxed(kit.row(self.file, Button("Choose…", self._pick)))
        super().__init__(
            parent,
            "Test forward",
            Label(_ABOUT, "muted", wrap=True),
            Field("A file that M1 candles are appended to", file_row, _ABOUT_FILES),
            kit.grid(
                Field(f"To ({local_zone_name()})", self.end),
                Field("Cap in all (USD)", self.cap),
                Field("Cap for a day (USD)", self.daily_cap),
                columns=3,
            ),
            self.note,
            width=600,
        )
        self.add_cancel()
        self.add_checked("Continue", self._read)

    def _pick(self) -> None:
        if paths := kit.pick_files(self, "The files of candles"):
            self.file.setText("; ".join(map(str, paths)))

    def _read(self) -> ForwardRequest | None:
        caps = [box.text().strip() for box in (self.cap, self.daily_cap)]
        if any(text and read_number(text) is None for text in caps):
            self.note.set("Give each cap as a number, such as 5 or 0.50.", "danger")
            return None
        # Windows's "Copy as path" adds quotes.
        files = [each.strip().strip('"') for each in self.file.text().split(";")]
        try:
            self.request = ForwardRequest(
                backtest=self._run.id,
                files=[Path(file) for file in files if file],
                end=self.end.value() if self.end.text().strip() else None,
                max_cost=read_number(caps[0]),
                max_daily_cost=read_number(caps[1]),
            )
        except RefusedError as error:
            self.note.set(str(error), "danger")
        return self.request


def start_forward_test(ctx: AppContext, parent: QWidget, run: Run) -> None:
    dialog = ForwardDialog(parent, run)
    if not (dialog.ask() and (request := dialog.request)):
        return

    def plan(answers: Answers) -> tuple[ForwardRequest, Plan]:
        answered = replace(request, answers=answers)
        return answered, plan_forward(ctx.home, answered, ctx.backtests.clock)

    def agree(found: tuple[ForwardRequest, Plan]) -> None:
        answered, planned = found
        warnings = [f"{title}: {text}" for title, text in FORWARD_WARNINGS.items()]
        lines = [" ".join(plan_lines(planned)), *map(str, planned.warnings), *warnings]
        if kit.confirm(parent, "Start the forward test?", "\n\n".join(lines), "Start"):
            # Planned again, as candles have come while the user read.
            ctx.call(lambda: ctx.backtests.start(plan(answered.answers)[1]), started)

    def started(run_id: str) -> None:
        ctx.refresh_runs()
        ctx.open_run(run_id)

    asking(ctx, parent, plan, agree)
