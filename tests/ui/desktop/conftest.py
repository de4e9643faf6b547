import gc
import logging

import keyring
import pytest
from keyring.backend import KeyringBackend
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QPushButton

from ui.desktop.app_context import AppContext
from ui.desktop.kit import Dialog, theme
from ui.desktop.window import MainWindow


@pytest.fixture
def ctx(qtbot, home, caplog, user):
    """The pages' context. `ctx.notices` records notifications."""
    # As in the app: a collection on a worker thread would delete widgets there.
    gc.disable()
    theme.apply("light")
    context = AppContext(home)
    context.notices = []
    context.notified.connect(lambda text, *_: context.notices.append(text))
    yield context
    context.close()
    gc.collect(0)
    gc.enable()
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert not [record for record in errors if record.name == "ui.desktop.tasks"]


@pytest.fixture
def settle(qtbot, ctx):
    """Waits until every `ctx.call` has been delivered."""
    return lambda: qtbot.waitUntil(lambda: not ctx.tasks.pending, timeout=30_000)


@pytest.fixture
def window(ctx):
    opened = MainWindow(ctx)
    opened.show()
    yield opened
    opened.hide()
    opened.deleteLater()


@pytest.fixture
def kept_keys():
    """What a keyring in memory holds."""

    class Keyring(KeyringBackend):
        priority = 0

        def get_password(self, service, name):
            return kept.get(name)

        def set_password(self, service, name, key):
            kept[name] = key

    kept, before = {}, keyring.get_keyring()
    keyring.set_keyring(Keyring())
    yield kept
    keyring.set_keyring(before)


@pytest.fixture
def user(monkeypatch):
    person = User()
    monkeypatch.setattr(Dialog, "exec", lambda dialog: person.answer(dialog))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([person.path()], ""))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (person.path(), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: person.path())
    return person


class User:
    """Presses buttons, and gives dialogs the answers that a test has lined up."""

    def __init__(self):
        self.answers, self.asked = [], []

    def will(self, *answers):
        """Each is a button's text, a function that takes the dialog, or a path to pick."""
        self.answers += answers

    def press(self, within, text):
        found = [
            button
            for button in within.findChildren(QPushButton)
            if text in (button.text().strip(), button.accessibleName())
            and button.isVisibleTo(within)
        ]
        assert found, f"No button {text!r} is shown"
        assert found[0].isEnabled(), f"{text!r} is disabled"
        found[0].click()

    def pick(self, within, text):
        """From a button's menu."""
        menus = [button.menu() for button in within.findChildren(QPushButton) if button.menu()]
        action = next(a for menu in menus for a in menu.actions() if a.text() == text)
        assert action.isEnabled(), f"{text!r} is disabled"
        action.trigger()

    def read(self, within):
        QApplication.processEvents()
        return "\n".join(label.text() for label in within.findChildren(QLabel) if label.isVisible())

    def answer(self, dialog):
        self.asked.append(dialog.windowTitle())
        assert self.answers, f"Unexpected dialog: {dialog.windowTitle()}"
        answer = self.answers.pop(0)
        answer(dialog) if callable(answer) else self.press(dialog, answer)
        return dialog.result()

    def path(self):
        return str(self.answers.pop(0))
