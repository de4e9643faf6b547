"""The Checks panel of a session."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from cortiq.checks.case import Case
from cortiq.checks.changes import Group
from cortiq.checks.stubs import free_name
from cortiq.errors import CortiqError
from cortiq.session.session import Session
from services.facade.checks import (
    GOALS,
    CaseOverview,
    ChecksOverview,
    Goal,
    Repair,
    accept_repair,
    checks_overview,
    delete_case,
    discard_repair,
    find_repair,
    get_suite,
    import_suite,
    init_suite,
    nothing_to_do,
    quote_checks,
    remove_suite,
    save_case,
    write_suite,
)
from services.facade.library import unchecked_copy
from services.facade.spending import Quote
from services.facade.storage import Home
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.checks.case_editor import edit_case
from ui.desktop.checks.cases_view import CasesView
from ui.desktop.checks.dialogs import ask_repair, show_preview
from ui.desktop.checks.repair_view import RepairView
from ui.desktop.kit import STRETCH, Button, column, row
from ui.desktop.spending import Agreed, ask_to_spend
from ui.desktop.wording import plain

WATCH_MS = 150
_ABOUT = (
    "A dozen cheap calls on made-up candles show whether the model follows your playbook. "
    "A session with checks runs only while they pass."
)


class _State(NamedTuple):
    session: Session
    overview: ChecksOverview
    price: Quote | str
    repair: Repair | None


class ChecksPanel(QWidget):
    """Where a session's checks are written, run and repaired."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self._dirty = ctx, False
        self._session: Session | None = None
        self.state: _State | None = None
        self.summary, self.price = kit.Banner(), kit.ElidedLabel("", "muted")
        self._copy = Button("Make an unchecked copy", self._on(self._copy_unchecked))
        self.summary.buttons.addWidget(self._copy)
        self.cases, self.repair = CasesView(ctx), RepairView(self._accept, self._discard)
        self.views = kit.Segmented({0: "Cases", 1: "Repair"})
        self.run = Button("Run checks", self._run, kind="primary", icon="play")
        self.stop = Button("Stop", self._stop)
        self.preview: Button = Button(
            "Preview", self._on(lambda s: show_preview(ctx, self, s, self.preview))
        )
        self.with_ai = kit.MenuButton(
            "AI",
            {text: partial(self._repair, goal) for goal, text in GOALS.items()},
            icon="magic-wand",
        )
        menu: dict[str, Callable[[], object]] = {
            "New case…": partial(self._edit, None),
            "Edit the case…": lambda: self._edit(self.cases.table.current()),
            "Delete the case…": self._delete,
            "Add the missing stubs": self._init,
            "Run with fresh replies…": partial(self._run, fresh=True),
            "Import…": self._import,
            "Export…": self._export,
            "Remove all checks…": self._remove,
        }
        self.more = kit.MenuButton("Cases", menu, icon="pencil-simple")
        self._views, self._stack = QStackedWidget(), QStackedWidget()
        self._views.addWidget(self.cases)
        self._views.addWidget(self.repair)
        tools = row(
            self.run,
            self.stop,
            self.price,
            STRETCH,
            self.views,
            self.with_ai,
            self.more,
            self.preview,
        )
        self._create = Button("Create checks", self._init, kind="primary")
        trial: Button = Button("Preview", self._on(lambda s: show_preview(ctx, self, s, trial)))
        self._stack.addWidget(
            kit.EmptyState("check-square-offset", "No checks yet", _ABOUT, self._create, trial)
        )
        self._stack.addWidget(kit.boxed(column(tools, (self._views, 1), spacing=8)))
        column(self.summary, (self._stack, 1), spacing=8, margins=(0, 10, 0, 0), on=self)
        self._watch = QTimer(self, interval=WATCH_MS, singleShot=True)
        self._watch.timeout.connect(self.refresh)
        self.views.changed.connect(self._views.setCurrentIndex)
        self.cases.table.opened.connect(self._edit)

    def set_session(self, session: Session | None, dirty: bool) -> None:
        """As it is stored. A verdict is of one exact version, so unsaved edits hold all work."""
        self._session, self._dirty = session, dirty
        self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self, _: object = None) -> None:
        self._stack.setEnabled(not self._dirty)
        self._copy.hide()
        if self._dirty or not (session := self._session):
            self.summary.set("Save the session first: checks judge one exact version.", "warning")
        elif self.isVisible():
            busy = self._ctx.checks.working(session.name) is not None
            read = partial(_read, self._ctx.home, session, busy)
            self._ctx.call(read, partial(self._show, busy), owner=self, latest="checks")

    def _show(self, busy: bool, state: _State) -> None:
        if self._dirty or state.session != self._session:
            return
        self.state, gate, suite = state, state.overview.gate, state.overview.suite
        job, cases = self._ctx.checks.working(state.session.name), state.overview.cases
        self._stack.setCurrentIndex(suite is not None)
        self.summary.set(gate.message if suite else "", "success" if gate.open else "warning")
        if job and not job.repairer:
            done = {result.digest: result for result in job.results}
            cases = [CaseOverview(each.case, done.get(each.case.digest())) for each in cases]
            self.summary.set(f"Running the checks: {len(done)} of {len(cases)} done.", "accent")
        self.cases.show_cases(state.session, cases)
        self.price.setText(plain(str(state.price)))
        self._copy.setVisible(gate.state == "failing" and not busy)
        self.stop.setVisible(busy)
        self.run.setVisible(not busy)
        self.more.setEnabled(not busy)
        self.preview.setEnabled(gate.open and not busy)
        self.preview.setToolTip(kit.plain_tip("" if gate.open else gate.message))
        for goal, action in zip(GOALS, self.with_ai.menu().actions(), strict=True):
            action.setEnabled(
                bool(suite and not busy and not nothing_to_do(goal, suite, state.overview.run))
            )
        self.views.setVisible(state.repair is not None)
        if state.repair:
            self.repair.show_repair(state.repair)
        else:
            self._show_view(0)
        if busy:
            self._watch.start()

    def _show_view(self, index: int) -> None:
        self.views.set_value(index)
        self._views.setCurrentIndex(index)

    def _on(self, act: Callable[[Session], object]) -> Callable[[], object]:
        return lambda: self._session and act(self._session)

    def _do(self, work: Callable[[Home, Session], object], topic: str = "checks") -> None:
        def done(_: object) -> None:
            self._ctx.changed.emit(topic)
            self.refresh()

        if session := self._session:
            self._ctx.call(partial(work, self._ctx.home, session), done, owner=self)

    def _copy_unchecked(self, session: Session) -> None:
        name = unchecked_copy(self._ctx.home, session.name).name
        self._ctx.changed.emit("sessions")
        self._ctx.open_session(name)

    def _init(self) -> None:
        self._do(init_suite)

    def _run(self, fresh: bool = False) -> None:
        agreed: Agreed | None = Agreed(None)
        if fresh:
            agreed = ask_to_spend(self, "Ask the model anew?", "Every case is bought again.", "Run")
        if agreed:
            cap = agreed.value
            self._show_view(0)
            self._do(
                lambda _, session: self._ctx.follow(
                    self._ctx.checks.run(session, cap, fresh).future
                )
            )

    def _stop(self) -> None:
        if self._session and (job := self._ctx.checks.working(self._session.name)):
            job.stop()

    def _repair(self, goal: Goal) -> None:
        if self._session and (asked := ask_repair(self._ctx, self, self._session, goal)):
            self._show_view(1)
            self._do(
                lambda _, session: self._ctx.follow(
                    self._ctx.checks.repair(session, goal, *asked).future
                )
            )

    def _accept(self, group: Group) -> None:
        self._do(lambda home, session: accept_repair(home, session.name, [group]), "sessions")

    def _discard(self) -> None:
        self._do(lambda home, session: discard_repair(home, session.name))

    def _edit(self, chosen: CaseOverview | None) -> None:
        if not (self._session and self.more.isEnabled()):
            return
        was = chosen.case.name if chosen else None
        taken = {each.case.name for each in self.cases.table.rows if each.case.name != was}
        draft = chosen.case if chosen else Case(name=free_name("New case", taken))
        if case := edit_case(self._ctx, self, self._session, draft, taken):
            self._do(lambda home, session: save_case(home, session.name, case, was))

    def _delete(self) -> None:
        chosen = self.cases.table.current()
        if chosen and kit.confirm(
            self, "Delete this case?", chosen.case.name, "Delete", danger=True
        ):
            self._do(lambda home, session: delete_case(home, session.name, chosen.case.name))

    def _import(self) -> None:
        if paths := kit.pick_files(
            self, "A suite to take the place of this one", "TOML files (*.toml)"
        ):
            self._do(lambda home, session: import_suite(home, session, paths[0]))

    def _export(self) -> None:
        if path := kit.pick_save_path(self, "Export", "checks.toml"):
            self._do(lambda home, session: write_suite(path, get_suite(home, session.name)))

    def _remove(self) -> None:
        text = "Its cases and their results go, and the session runs unchecked."
        if kit.confirm(self, "Remove all checks?", text, "Remove", danger=True):
            self._do(lambda home, session: remove_suite(home, session.name))


def _read(home: Home, session: Session, busy: bool) -> _State:
    found = checks_overview(home, session)
    try:
        price: Quote | str = (
            quote_checks(home, session, found.suite) if found.suite and not busy else ""
        )
    except CortiqError as error:
        price = str(error)
    return _State(session, found, price, find_repair(home, session.name))
