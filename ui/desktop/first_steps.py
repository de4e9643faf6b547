"""The sidebar's guide from the sample to a backtest of one's own."""

from typing import TYPE_CHECKING

from ui.desktop.app_context import AppContext
from ui.desktop.kit import STRETCH, Button, Card, Label, row
from ui.desktop.navigation import Page

if TYPE_CHECKING:
    from services.facade.library import FirstSteps


class FirstStepsCard(Card):
    """Ticks off each step, and is gone once a model has been backtested."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self._runs, self._over = ctx, len(ctx.runs), False
        self._session, self._known = "", False
        steps = {
            "Run the sample": self._run_sample,
            "Set up a model": self._set_up_model,
            "Add candles": lambda: ctx.go(Page.MARKET_DATA),
            "Pick a starter": self._pick_starter,
            "Backtest it": lambda: ctx.new_backtest(self._session or None),
        }
        self.steps = {text: Button(text, act, kind="nav") for text, act in steps.items()}
        skip = Button("", self._skip, kind="ghost", icon="x", tip="Hide the first steps")
        self.body.setContentsMargins(4, 4, 4, 6)
        self.body.setSpacing(0)
        self.body.addLayout(row(10, Label("First steps", "label"), STRETCH, skip, spacing=0))
        for button in self.steps.values():
            self.body.addWidget(button)
        # The first change comes when the starters are installed, after the first frame.
        ctx.changed.connect(self._read)
        ctx.runs_changed.connect(self._count_runs)
        self.hide()

    def _count_runs(self) -> None:
        if self._runs != len(self._ctx.runs):
            self._runs = len(self._ctx.runs)
            self._read()
        self._set_visible()

    def _read(self) -> None:
        def read() -> "FirstSteps | None":
            from services.facade.library import first_steps

            return first_steps(self._ctx.home)

        if not self._over:
            self._ctx.call(read, self._show, owner=self, latest="steps")

    def _show(self, done: "FirstSteps | None") -> None:
        self._over, self._known = self._over or done is None, True
        self._set_visible()
        if done:
            self._session, states = done.session, [*map(bool, done), False]
            for number, (text, button) in enumerate(self.steps.items()):
                mark = "arrow-right" if number == states.index(False) else "circle"
                button.set(f" {text}", "check-circle-fill" if states[number] else mark)

    def _set_visible(self) -> None:
        # A small window has no room for both this and the active run.
        self.setVisible(self._known and not (self._over or self._ctx.active_run))

    def _skip(self) -> None:
        from services.facade.library import skip_first_steps

        skip_first_steps(self._ctx.home)
        self._show(None)

    def _run_sample(self) -> None:
        self._ctx.run_sample(self)

    def _set_up_model(self) -> None:
        from ui.desktop.model_setup.dialog import set_up_model

        set_up_model(self._ctx, self.window())

    def _pick_starter(self) -> None:
        from ui.desktop.editors.from_starter import begin_from_starter

        begin_from_starter(self._ctx, self.window())
