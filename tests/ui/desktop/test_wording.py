"""The window speaks a trader's words: no names from files or code, and no commands."""

import ast
import re
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTabBar,
    QWidget,
)

import services
from cortiq.analysis import contamination
from services.library.documents import SESSIONS
from services.runs.preflight.request import RunRequest
from tests.builders import DAY, MONDAY, session, store, walk
from tests.faults.processes import HOURS
from ui.desktop.navigation import CompareRuns, NewBacktest, OpenRun, OpenSession, Page
from ui.desktop.wording import plain

JARGON = re.compile(
    r"(?i:\b(blind|artifacts?|float)\b)|Etc/|@@|Warm-up: |playbooks\.\d"
    r"|\bcortiq [a-z]|(?<![\w-])--[a-z]|`"
)
WAIT = {"timeout": 30_000}
LAYER = {"name": "Daily", "kind": "preparation"}


def texts_of(widget):
    yield widget.toolTip()
    yield from (action.text() for action in widget.actions())
    match widget:
        case QLabel() | QAbstractButton():
            yield widget.text()
        case QLineEdit():
            yield from (widget.text(), widget.placeholderText())
        case QPlainTextEdit():
            yield from (widget.toPlainText(), widget.placeholderText())
        case QComboBox():
            yield from map(widget.itemText, range(widget.count()))
        case QAbstractItemView() if model := widget.model():
            for row in range(min(model.rowCount(widget.rootIndex()), 20)):
                yield from (str(model.index(row, n).data() or "") for n in range(12))


@pytest.fixture
def trial(home, server, monkeypatch):
    monkeypatch.setattr("tzlocal.get_localzone", lambda: ZoneInfo("Etc/UTC"))
    store(home, walk(4, 3, MONDAY - 3 * DAY))
    reach = {"name": "reach", "type": "float", "default": 2}
    fields = {"provider": server.provider(), "hours": HOURS, "context": [LAYER]}
    SESSIONS.save(home, "Trial", session(**fields, blind="on"))
    return SESSIONS.save(home, "Trial", session(**fields, blind="off", parameters=[reach])).content


def test_no_page_or_tab_has_jargon(qtbot, ctx, window, settle, backtests, trial):
    run_id = backtests.start(RunRequest(trial, MONDAY, MONDAY + DAY))
    backtests.job(run_id).result()
    read = set()

    def look():
        settle()
        for widget in window.findChildren(QWidget):
            read.update(texts_of(widget))

    for destination in (*Page, OpenSession("Trial"), OpenRun(run_id), NewBacktest("Trial")):
        ctx.go(destination)
        if isinstance(destination, NewBacktest):
            qtbot.waitUntil(lambda: bool(window.page(Page.BACKTESTS).form.found), **WAIT)
        look()
        for bar in [bar for bar in window.findChildren(QTabBar) if bar.isVisible()]:
            for index in range(bar.count()):
                bar.setCurrentIndex(index)
                look()
    lines = {line for text in read for line in text.splitlines()}
    # Each of these took the place of jargon, so the walk has been where that was.
    for words in ("+Masking", "“Mask dates and prices”", "no context text", "(UTC)", "not MT5's"):
        assert any(words in line for line in lines), words
    assert not [line for line in lines if JARGON.search(line)]


def sentences_in(path):
    tree = ast.parse(path.read_text("utf-8"))
    skipped = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr):
            skipped.update(node.values)
            yield "".join(v.value if isinstance(v, ast.Constant) else "X" for v in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in skipped:
            yield node.value


def test_no_message_of_the_services_keeps_its_jargon():
    folder = Path(services.__file__).parent
    areas = ("checks", "context", "data", "library", "llm", "runs", "store", "studies")
    paths = [path for area in areas for path in (folder / area).rglob("*.py")]
    said = [text for path in (*paths, Path(contamination.__file__)) for text in sentences_in(path)]
    technical = [text for text in said if text.endswith(".") and JARGON.search(text)]
    assert len(technical) > 20
    assert not [plain(text) for text in technical if JARGON.search(plain(text))]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Line 3 is bad. Correct it, or pass --skip-bad-lines to go on.", "Line 3 is bad."),
        ("Adjust it, or with `cortiq data splits A` (or `--confirm 1`).", "Adjust it."),
        (
            "Run 1f (Gold) is paused; only one can be active.",
            "“Gold” is paused; only one can be active.",
        ),
        ("override: costs.swap: No.", "For this run alone: Costs, Swap: No."),
        ("The file gold--m1.csv is empty.", "The file gold--m1.csv is empty."),
    ],
)
def test_only_the_command_goes(message, shown):
    assert plain(message) == shown


def test_what_was_generated_is_not_told_over_another_grid(qtbot, ctx, window, user, server, trial):
    SESSIONS.save(ctx.home, "Other", trial.replace(name="Other", context=[LAYER | {"name": "B"}]))
    server.answer = lambda _: "A quiet day."
    ctx.new_backtest("Trial")
    panel = window.page(Page.BACKTESTS).form.coverage
    qtbot.waitUntil(lambda: "Daily" in panel.grids, **WAIT)
    user.will("Generate")
    panel.generate("Daily", None)
    qtbot.waitUntil(lambda: "context text" in panel.outcome.text(), **WAIT)
    ctx.new_backtest("Other")
    qtbot.waitUntil(lambda: "B" in panel.grids, **WAIT)
    assert not panel.outcome.text()


def test_a_new_symbol_is_suggested_at_once(ctx, window, settle):
    symbols = window.page(Page.SESSIONS).editor.form.parts["symbol"].input
    settle()
    assert not symbols.completer().model().stringList()
    store(ctx.home, walk(1, 3, MONDAY))
    ctx.changed.emit("market")
    settle()
    assert symbols.completer().model().stringList() == [session().symbol]


def test_an_export_can_hide_the_playbooks_and_be_opened(
    qtbot, ctx, window, user, settle, backtests, trial, tmp_path, monkeypatch
):
    opened, file = [], tmp_path / "report.html"
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url) or True)
    secret = trial.replace(playbooks=[{"name": "Mine", "setup": "A zebra wick."}])
    backtests.job(run_id := backtests.start(RunRequest(secret, MONDAY, MONDAY + DAY))).result()
    ctx.open_run(run_id)
    page = window.page(Page.BACKTESTS).result
    qtbot.waitUntil(lambda: bool(page.story), **WAIT)
    for hidden in (True, False):
        user.pick(page, "Leave out the playbooks' text")
        user.will(file)
        user.pick(page, "HTML report…")
        settle()
        assert ("zebra" not in file.read_text("utf-8")) == hidden
    user.press(window.toasts.shown[-1], "Open")
    assert opened == [QUrl.fromLocalFile(file)]


def test_a_comparisons_export_can_hide_the_playbooks(
    qtbot, ctx, window, user, settle, backtests, trial, tmp_path
):
    runs, file = [], tmp_path / "comparison.json"
    for setup in ("A zebra wick.", "A long wick."):
        own = trial.replace(playbooks=[{"name": "Mine", "setup": setup}])
        runs.append(backtests.job(backtests.start(RunRequest(own, MONDAY, MONDAY + DAY))).result())
    ctx.go(CompareRuns([run.id for run in runs]))
    page = window.page(Page.BACKTESTS).currentWidget()
    qtbot.waitUntil(lambda: bool(page.view.found), **WAIT)
    for hidden in (True, False):
        user.pick(page, "Leave out the playbooks' text")
        user.will(file)
        user.pick(page, "As JSON…")
        settle()
        assert ("zebra" not in file.read_text("utf-8")) == hidden
