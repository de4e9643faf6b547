"""Regression tests that Cortiq 0.1.0 pinned."""

import json
from dataclasses import replace

import pytest

from cortiq import __version__
from cortiq.prompt.builder import PromptBuilder
from tests.builders import reply


@pytest.fixture(autouse=True)
def _reworded(monkeypatch):
    build = PromptBuilder.build

    def reworded(*given):
        request = build(*given)
        return replace(request, system=f"Hello. {request.system}")

    monkeypatch.setattr(PromptBuilder, "build", reworded)


@pytest.fixture
def folder(tmp_path):
    return lambda name: tmp_path / "tests" / name


def failures(cli, folder):
    printed = cli("ci", "run", folder, "--json")
    (test,) = printed.json["tests"]
    assert printed.code == bool(test["failures"])
    return test["failures"]


def edit(folder, old, new, pattern="*.toml"):
    (file,) = folder.glob(pattern)
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new), "utf-8")


@pytest.mark.parametrize("name", ["plain", "masked"])
def test_it_passes_though_prompts_are_reworded_and_the_report_has_grown(cli, folder, server, name):
    edit(folder(name), '"swap": 0.0,', "", "*.json")
    assert failures(cli, folder(name)) == []
    assert "prompts of Cortiq 0.1.0" in cli("ci", "run", folder(name)).out and not server.calls


@pytest.mark.parametrize("blessed", [False, True], ids=["as pinned", "blessed"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("outside the range", "beyond the range"),
        ("a close outside the range.", "a close"),
        ('invalidation = ""', 'invalidation = "No wicks."'),
        ('instructions = ""', 'instructions = "Be bold."'),
        ('direction = "both"', 'direction = "long"'),
        ('symbol = "EURUSD"', 'symbol = "GBPUSD"'),
        ('start = "08:00"', 'start = "07:00"'),
        ("close_at_end = true", "close_at_end = false"),
        ("max_open_positions = 3", "max_open_positions = 4"),
        ("[risk]", "[risk]\nmax_weekly_loss_pct = 90"),
        ("candles = 16", "candles = 15"),
        ("indicators = []", 'indicators = ["SMA(3)"]'),
        ('timeframe = "M15"', 'timeframe = "M5"'),
        ("chart = false", "chart = true"),
        ("account = false", "account = true"),
        ("trade_history = 0", "trade_history = 3"),
        ("hours_ahead = 24", "hours_ahead = 48"),
        ('name = "Daily preparation"', 'name = "Another"'),
    ],
)
def test_a_change_to_what_the_model_sees_fails_it(cli, folder, old, new, blessed):
    if blessed:
        assert cli("ci", "bless", folder("masked")).code == 0
    edit(folder("masked"), old, new)
    (failure,) = failures(cli, folder("masked"))
    assert failure["kind"] == "prompt" and "bless --live" in failure["message"]
    assert cli("ci", "bless", folder("masked")).code == 1


def test_another_parameter_value_fails_it_and_another_name_does_not(cli, folder):
    edit(folder("plain"), 'name = "Plain"', 'name = "Renamed"')
    assert failures(cli, folder("plain")) == []
    edit(folder("plain"), '"reach": 2', '"reach": 3', "*.json")
    assert [failure["kind"] for failure in failures(cli, folder("plain"))] == ["prompt"]


def test_other_bookings_fail_it_until_it_is_blessed_for_free(cli, folder, server):
    edit(folder("plain"), "commission_per_lot = 0.0", "commission_per_lot = 1.0")
    first, *rest = failures(cli, folder("plain"))
    assert first["kind"] == "rules" and "`cortiq ci bless` pins it again" in first["message"]
    assert "metrics.net_profit" in [failure["path"] for failure in rest]
    assert cli("ci", "bless", folder("plain")).code == 0
    assert failures(cli, folder("plain")) == [] and not server.calls


def test_replies_that_are_read_otherwise_now_are_named_with_the_upgrade_step(cli, folder, server):
    first, *_ = failures(cli, folder("cross"))
    assert first["kind"] == "rules" and "To upgrade the test: `cortiq ci bless" in first["message"]
    server.answer = lambda call: reply(afterMinutes=1440)
    assert cli("ci", "bless", folder("cross"), "--live").code == 0
    (file,) = folder("cross").glob("*.json")
    assert json.loads(file.read_text("utf-8"))["recorded_by"] == __version__
    assert failures(cli, folder("cross")) == []


def test_without_its_prompts_it_cannot_be_vouched_for(cli, folder):
    next(folder("plain").glob("*.gz")).unlink()
    (failure,) = failures(cli, folder("plain"))
    assert ".prompts.gz" in failure["message"]


def test_a_run_of_that_version_can_be_pinned_today(cli, said, folder):
    assert cli("ci", "pin", said["runs"]["masked"]["report"]["id"], folder("new")).code == 0
    assert failures(cli, folder("new")) == []
    edit(folder("new"), "outside the range", "beyond the range")
    assert failures(cli, folder("new"))[0]["kind"] == "prompt"
