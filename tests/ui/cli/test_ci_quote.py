import sys

import pytest
import typer

from tests.builders import store, walk
from tests.faults.processes import WEEK, session_file


@pytest.fixture
def reworded(cli, home, server, tmp_path):
    """A test of six cycles, each of whose prompts has changed."""
    store(home, walk(5))
    run = cli("run", session_file(tmp_path, server), *WEEK, "--max-cycles", 6, "--yes", "--json")
    cli("ci", "pin", run.json["id"], folder := tmp_path / "tests")
    (file,) = folder.glob("*.session.toml")
    file.write_text(file.read_text().replace("outside the range", "beyond the range"))
    server.calls.clear()
    return folder


def test_live_quotes_and_asks_before_it_buys(cli, reworded, server, monkeypatch):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(typer, "confirm", lambda *_, **__: False)
    declined = cli("ci", "bless", reworded, "--live")
    assert (declined.code, server.calls) == (2, [])
    assert "6 calls: about $" in declined.err
    assert (cli("ci", "bless", reworded, "--live", "--yes").code, len(server.calls)) == (0, 6)
    assert "Free" in cli("ci", "bless", reworded, "--live").err


def test_in_a_pipeline_live_quotes_and_goes_on(cli, reworded, server):
    printed = cli("ci", "bless", reworded, "--live")
    assert (printed.code, len(server.calls)) == (0, 6)
    assert printed.err.index("6 calls") < printed.err.index("Spent")
