import json
import os
from typing import NamedTuple

import keyring
import pytest
from hypothesis import settings
from keyring.backends.fail import Keyring as NoKeyring

from services.runs.jobs import Backtests
from services.store.home import Home
from tests.batch_server import BatchServer
from tests.model_server import ModelServer
from ui.cli.main import main, relax_collector

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
# As the command line does; otherwise a test's speed depends on whether a command came before it.
relax_collector()


@pytest.fixture(autouse=True)
def _apart_from_the_user(tmp_path, monkeypatch):
    """No test sees the user's data folder, keys or keyring."""
    monkeypatch.setenv("CORTIQ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "CORTIQ_KEY_")):
            monkeypatch.delenv(name)
    keyring.set_keyring(NoKeyring())


@pytest.fixture
def home():
    opened = Home()
    yield opened
    opened.close()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("services.llm.providers.client.FIRST_WAIT", 0.001)
    started = ModelServer()
    yield started
    started.close()


@pytest.fixture
def batch_server(monkeypatch):
    monkeypatch.setattr("services.llm.providers.client.FIRST_WAIT", 0.001)
    monkeypatch.setattr("services.llm.batches.FIRST_POLL", 0.00001)
    started = BatchServer()
    yield started
    started.close()


@pytest.fixture
def backtests(home):
    service = Backtests(home)
    yield service
    service.close()


@pytest.fixture
def cli(capsys):
    """Runs `cortiq` in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([*map(str, arguments)])
        return Printed(stopped.value.code, *capsys.readouterr())

    return run


class Printed(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)
