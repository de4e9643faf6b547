"""The page that starts a run or a study, always with the token of the estimate that it shows."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from cortiq.errors import CortiqError, Notice
from cortiq.session.overrides import overridden
from cortiq.session.session import Session
from services.facade.backtests import (
    RUN_WARNINGS,
    Estimate,
    RunRequest,
    describe_repeat,
    estimate,
    held_out_window,
    preflight,
    remember_capital,
    request_like,
    spec_facts,
    usual_window,
)
from services.facade.library import SESSIONS
from services.facade.runs import Run
from services.facade.storage import Home
from services.facade.studies import Design, StudyEstimate, estimate_study
from services.facade.times import parse_time
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.context_layers.coverage import CoveragePanel
from ui.desktop.kit import STRETCH, Button, Label, column, row
from ui.desktop.navigation import DownloadCandles, ListRuns, Page
from ui.desktop.new_backtest.estimate_view import EstimateView
from ui.desktop.new_backtest.form import RunForm
from ui.desktop.new_backtest.remedies import Remedies
from ui.desktop.wording import plain

ESTIMATE_AFTER_MS = 200
_ABOUT = "Whatever costs money shows its price first."


class NewBacktestPage(QWidget):
    """The run form beside its estimate and the Start button."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self.form = ctx, RunForm(ctx)
        self.view = EstimateView(self.form.economy)
        self._sessions: dict[str, Session] = {}
        self._asked: RunRequest | Design | None = None
        self.found: Estimate | StudyEstimate | None = None
        self._obstacle = ""
        # The session and symbols that the period is for, and the one that was suggested for them.
        self._period_for: tuple[str, str] | None = None
        self._suggested = self._period
        # The run that is being repeated, and its request.
        self._repeated: tuple[str, RunRequest] | None = None
        self.repeating = kit.Banner("", "accent", Button("Use the latest version", self._unpin))
        self.coverage = CoveragePanel(ctx)
        self.form.extras.addWidget(self.coverage)
        self.coverage.hide()
        self.understood = QCheckBox("I understand these five points")
        self.understood.toggled.connect(self._allow)
        points = (Label(f"{t}. {text}", "caption", wrap=True) for t, text in RUN_WARNINGS.items())
        self.warnings = kit.Card("", column(self.understood, *points, spacing=2))
        self.warnings.body.setContentsMargins(16, 10, 16, 10)
        self.warnings.hide()
        self._scroll = kit.scrolled(self.form)
        left = column((self._scroll, 1), row(self.warnings, 8, spacing=0), spacing=8)
        self.reason = kit.ElidedLabel("", "muted")
        self.start = Button("Start", self._start, kind="primary", icon="play")
        self.pilot = Button("Run a pilot first", partial(self._start, pilot=True))
        side = kit.scrolled(column(self.view, STRETCH, margins=(0, 0, 8, 0)))
        side.setFixedWidth(410)
        back = partial(ctx.go, ListRuns())
        column(
            kit.PageHeader("New backtest", _ABOUT, back=back),
            self.repeating,
            (row((left, 1), side, spacing=8), 1),
            row(STRETCH, self.reason, self.pilot, self.start, spacing=10),
            margins=kit.PAGE_MARGINS,
            on=self,
        )
        self._timer = QTimer(self, interval=ESTIMATE_AFTER_MS, singleShot=True)
        self._timer.timeout.connect(self._estimate)
        self.form.changed.connect(self._outdate)
        self.form.session.activated.connect(self._take_session)
        # A study stores its session as the latest version.
        self.form.is_study.toggled.connect(self._unpin)
        self.form.open_holdout.clicked.connect(self._suggest_period)
        ctx.changed.connect(self._changed_elsewhere)
        ctx.runs_changed.connect(self._allow)

    @property
    def _session(self) -> Session | None:
        if self._repeated and isinstance(session := self._repeated[1].session, Session):
            return session
        return self._sessions.get(self.form.session.value())

    def begin(self, name: str | None, run_id: str | None) -> None:
        self._read_sessions()
        recent = self._ctx.runs[0].session if self._ctx.runs else "Sample"
        self.form.session.set_value(name or recent)
        self.understood.setChecked(False)
        self._take_session()
        if run_id:
            self._repeat(run_id)
        elif name and name not in self._sessions:
            self._ctx.notify(f"There is no session named “{name}” any more.", "warning")

    def showEvent(self, event: QShowEvent) -> None:
        self._read_sessions()
        self._outdate()

    def _changed_elsewhere(self) -> None:
        if self.isVisible():
            self._read_sessions()
            self._outdate()

    def _read_sessions(self) -> None:
        self._sessions = {each.name: each.content for each in SESSIONS.all(self._ctx.home)}
        repeated = [self._session.name] if self._repeated and self._session else []
        self.form.session.set_options([*dict.fromkeys([*self._sessions, *repeated])])

    def _repeat(self, run_id: str) -> None:
        self.form.is_study.setChecked(False)
        request = request_like(self._ctx.home, run_id)
        self._repeated = run_id, request
        assert isinstance(request.session, Session)
        self._read_sessions()
        self.form.session.set_value(request.session.name)
        self.form.show_session(request.session)
        self.form.load(request)
        self._period_for = None
        self.repeating.set(describe_repeat(request, run_id), "accent")
        self._outdate()

    def _unpin(self) -> None:
        self._repeated = None
        self.repeating.set("")
        self._read_sessions()
        self._outdate()

    def _take_session(self) -> None:
        self._unpin()
        self.form.reset()
        self._scroll.verticalScrollBar().setValue(0)
        if session := self._session:
            self.form.show_session(session)
        chosen = (session.name, session.symbols_label) if session else None
        # Dates that were typed stay while the user mends the session.
        if chosen != self._period_for or self._period == self._suggested:
            self._suggest_period()
            if session and (run := self._latest_run(session)):
                self.form.start.set_value(run.start)
                self.form.end.set_value(run.end)
            self._period_for, self._suggested = chosen, self._period
        self._outdate()

    @property
    def _period(self) -> tuple[str, str]:
        return self.form.start.text(), self.form.end.text()

    def _latest_run(self, session: Session) -> Run | None:
        """Its latest backtest of these symbols that leaves the held-out period closed."""
        held = held_out_window(self._ctx.home, session)
        alike = (
            run
            for run in self._ctx.runs
            if (run.session, run.symbol) == (session.name, session.symbols_label)
            and not run.forward
            and not (held and run.end > parse_time(held[0], "from"))
        )
        return next(alike, None)

    def _suggest_period(self) -> None:
        suggest = held_out_window if self.form.open_holdout.isChecked() else usual_window
        if (session := self._session) and (window := suggest(self._ctx.home, session)):
            self.form.start.setText(window[0])
            self.form.end.setText(window[1])

    def _offer_holdout(self, session: Session) -> None:
        """To a single run alone."""
        box = self.form.open_holdout
        offered = not self.form.is_study.isChecked() and held_out_window(self._ctx.home, session)
        box.setVisible(bool(offered))
        if box.isChecked() and not offered:
            box.click()
        self.coverage.open_holdout = box.isChecked()

    def _outdate(self) -> None:
        self.found, self._asked, self._obstacle = None, None, "Estimating…"
        self._timer.start()
        self._allow()

    def _estimate(self) -> None:
        home = self._ctx.home
        if not (session := self._session):
            return self._refused(CortiqError("There is no session yet. Create one under Sessions."))
        self.form.show_session(session)
        self._offer_holdout(session)
        self.form.symbol.setText(spec_facts(home, session))
        run_id, like = self._repeated or (None, None)
        try:
            asked = self._asked = self.form.asked(session, like)
            session = overridden(session, asked.overrides)
        except CortiqError as error:
            return self._refused(error)

        def work() -> tuple[Estimate | StudyEstimate, str | None]:
            if isinstance(asked, Design):
                lacking = _downloadable(home, session, *asked.windows[0])
                return estimate_study(home, asked), lacking
            lacking = _downloadable(home, session, int(asked.start), int(asked.end))
            return estimate(home, asked, repeats=run_id), lacking

        def show(found: tuple[Estimate | StudyEstimate, str | None]) -> None:
            if asked is self._asked:
                self._show(session, *found)

        return self._ctx.call(work, show, self._refused, owner=self, latest="estimate")

    def _show(self, session: Session, found: Estimate | StudyEstimate, lacking: str | None) -> None:
        one = found.first if isinstance(found, StudyEstimate) else found
        self.found, self._obstacle = found, found.refusals[0].message if found.refusals else ""
        if found.tokens or not found.refusals:
            self.warnings.setVisible(_may_spend(found))
        if self._repeated:
            run_id, request = self._repeated
            unlike = [str(notice) for notice in one.warnings if notice.code == "cannot_repeat"]
            text = " ".join([describe_repeat(request, run_id), *unlike])
            self.repeating.set(text, "warning" if unlike else "accent")
        self.form.show_priced(not one.cap or one.cap.cost is not None)
        self.coverage.setVisible(bool(one.coverage.context))
        if one.coverage.context and one.start and one.end:
            covered = {name: c.context for name, c in one.coverage.symbols.items() if c.context}
            self.coverage.show_coverage(session, one.start, one.end, covered)
        download = DownloadCandles(lacking, one.start, one.end) if lacking else None
        self.view.show_estimate(found, self._remedies(session, download))
        self._allow()

    def _remedies(self, session: Session, download: DownloadCandles | None = None) -> Remedies:
        return Remedies(
            self._ctx,
            self.form,
            self.coverage,
            session,
            self._suggest_period,
            download=download,
            is_latest=not self._repeated,
        )

    def _refused(self, error: CortiqError) -> None:
        refusals = error.refusals or [Notice("error", str(error))]
        if session := self._session:
            self.view.show_refusals(refusals, self._remedies(session).for_refusal)
        else:
            create = partial(self._ctx.go, Page.SESSIONS)
            self.view.show_refusals(refusals, lambda _: {"Go to Sessions": create})
        self.found, self._obstacle = None, str(error).partition("\n")[0]
        self._allow()

    def _allow(self) -> None:
        active = self._ctx.active_run
        unticked = not (self.warnings.isHidden() or self.understood.isChecked())
        reason = (
            self._obstacle
            or (
                active
                and f"“{active.session}” is {active.status.lower()}. Let it end, or cancel it."
            )
            or (unticked and "Tick “I understand” to start.")
            or ""
        )
        self.reason.setText(plain(reason))
        self.start.setEnabled(not reason)
        self.pilot.setEnabled(not reason)
        self.pilot.setVisible(isinstance(self.found, Estimate) and bool(self.found.pilot))

    def _start(self, pilot: bool = False) -> None:
        ctx, asked, token = self._ctx, self._asked, self.found and self.found.confirm
        if not (asked and token):
            return

        def start() -> str:
            remember_capital(ctx.home, asked.capital)
            if isinstance(asked, Design):
                return ctx.studies.start(asked, token)
            # By its name, so that an edit since the estimate is refused rather than undone.
            assert isinstance(asked.session, Session)
            session = asked.session.name if asked.store_session else asked.session
            request = replace(asked, session=session, confirm=token, pilot=pilot)
            return ctx.backtests.start(preflight(ctx.home, request)[0])

        def started(job_id: str) -> None:
            self._period_for = None
            ctx.refresh_runs()
            (ctx.open_study if isinstance(asked, Design) else ctx.open_run)(job_id)

        def refused(error: CortiqError) -> None:
            ctx.show_error(error)
            self._changed_elsewhere()

        self._obstacle = "Starting…"
        self._allow()
        ctx.call(start, started, refused, owner=self)


def _downloadable(home: Home, session: Session, start: int, end: int) -> str | None:
    """The first symbol that lacks candles which a terminal might have."""
    from services.facade.terminal import downloadable

    names = (*session.all_symbols, *session.references)
    return next((name for name in names if downloadable(home, name, start, end)), None)


def _may_spend(found: Estimate | StudyEstimate) -> bool:
    """A model with no known price may cost money."""
    return bool(found.tokens and found.tokens.high and (not found.cost or found.cost.high))
