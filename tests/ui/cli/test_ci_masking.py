"""A test that was written by hand is masked, as a run would be, before a model is asked."""

import json
from datetime import date

import pytest

from services.llm import masking
from services.regression.datasets import write_candles
from tests.builders import DAY, FOREX, MONDAY, walk
from tests.faults.processes import session_file


@pytest.fixture
def written(server, tmp_path):
    def write(**session):
        test = {
            "session": session_file(tmp_path, server, **session).name,
            "dataset": {
                "candles": write_candles(tmp_path, walk(5, 3, MONDAY - 3 * DAY), FOREX.digits),
                "spec": FOREX.model_dump(mode="json"),
            },
            "window": {"start": "2024-03-04T08:00Z", "end": "2024-03-04T09:00Z"},
            "replies": "own.replies.jsonl",
            "properties": {"no_nan": True},
            "fuzz": {"variants": 1, "jitter_points": 2},
        }
        (path := tmp_path / "own.json").write_text(json.dumps(test))
        return path

    return write


def dated(server):
    return {"2024-03" in call.user for call in server.calls}


@pytest.mark.parametrize(("blind", "offset"), [("auto", 10_000), ("on", 10_000), ("off", 0)])
def test_blessing_masks_by_the_sessions_rule(cli, server, written, blind, offset):
    path = written(blind=blind)
    assert cli("ci", "bless", path, "--live").code == 0
    assert dated(server) == {not offset}
    assert json.loads(path.read_text()).get("mask_offset", 0) == offset
    assert cli("ci", "run", path).code == 0


def test_recorded_replies_stay_but_nothing_new_is_asked_unmasked(cli, home, server, written):
    masking.set_cutoff(home, "stand-in", date(2023, 1, 1))
    cli("ci", "bless", path := written(blind="auto"), "--live")
    assert dated(server) == {True}
    masking.set_cutoff(home, "stand-in", None)
    server.calls.clear()
    assert "Unchanged" in cli("ci", "bless", path, "--live").out and not server.calls
    assert cli("ci", "run", path, "--live").code == 0
    assert dated(server) == {False}


def test_text_that_cannot_be_masked_is_refused(cli, server, written):
    path = written(blind="auto", instructions="As on 5 March 2024.")
    printed = cli("ci", "bless", path, "--live", "--json")
    assert "5 March 2024" in printed.out and not server.calls
