"""Overrides for one run, and a challenge's result, as a user meets them."""

import pytest

from cortiq.session.overrides import overridden, read_overrides
from services.library.documents import SESSIONS
from services.runs.checks_gate import gate_with_overrides, was_checked
from services.runs.preflight.again import request_like
from services.starters.sample import install_starters
from tests.builders import DAY, MONDAY, session, store, walk

WINDOW = ("Trial", "--from", "2024-03-04T00:00Z", "--to", "2024-03-05T00:00Z")
WRITTEN = session(costs={"commission_per_lot": 3.5})
ZERO = ("--set", "costs.profile=zero")


@pytest.fixture(autouse=True)
def _stored(home):
    store(home, walk(5, 1, MONDAY - 3 * DAY))
    SESSIONS.save(home, "Trial", WRITTEN)


def test_overrides_are_frozen_shown_repeated_and_a_try_but_no_version(home, cli):
    plain = cli("run", *WINDOW, "--yes", "--json").json
    free = cli("run", *WINDOW, *ZERO, "--yes", "--json").json
    assert plain["metrics"]["commission"] < 0 == free["metrics"]["commission"]
    assert (plain["overrides"], free["overrides"]) == ({}, {"costs.profile": "zero"})
    assert free["evidence"]["tries"]["total"] == 2
    assert [version.content for version in SESSIONS.history(home, "Trial")] == [WRITTEN]
    assert "Overrides: costs.profile=zero" in cli("runs", "show", free["id"]).out
    again = request_like(home, free["id"])
    assert (again.session, again.session_version) == (WRITTEN, 1)
    assert cli("runs", "again", free["id"], "--yes", "--json").json["trades"] == free["trades"]


def test_the_token_binds_the_overrides(cli):
    token = cli("estimate", *WINDOW, *ZERO, "--json").json["confirm"]
    refused = cli("run", *WINDOW, "--confirm", token, "--yes", "--json")
    assert (refused.code, refused.json["refusals"][0]["code"]) == (2, "session_changed")
    assert cli("run", *WINDOW, *ZERO, "--confirm", token, "--yes").code == 0


def test_a_study_gives_its_overrides_to_every_run(cli):
    study = cli("studies", "run", *WINDOW, *ZERO, "--repeats", 2, "--yes", "--json").json
    runs = study["comparison"]["runs"]
    assert [run["metrics"]["commission"] for run in runs] == [0, 0]
    assert cli("studies", "run", *WINDOW, "--set", "provider.model=x", "--yes").code == 2


@pytest.mark.parametrize(
    ("line", "opens", "checked"),
    [
        ("costs.slippage_points=3", True, True),
        ("account.leverage=30", True, True),
        ("challenge.max_total_loss_pct=10", True, False),
        ("risk.risk_per_trade_pct=2", True, False),
        ("symbol=GBPUSD", True, False),
        ("playbooks.0.entry=Buy.", False, False),
        ("data_package.trade_history=3", False, False),
    ],
)
def test_checks_stand_as_far_as_the_prompts_do(home, cli, line, opens, checked):
    install_starters(home)
    assert cli("checks", "run", "Sample").code == 0
    written = SESSIONS.get(home, "Sample").content
    found = gate_with_overrides(home, written, overridden(written, read_overrides([line])))
    assert (found.open, was_checked(found.record())) == (opens, checked)


@pytest.mark.parametrize(
    ("rule", "outcome", "by"),
    [
        ("max_total_loss_pct=0.2", "failed", "total loss"),
        ("profit_target_pct=0.01", "passed", "profit target"),
        ("profit_target_pct=500", "undecided", None),
    ],
)
def test_a_challenge_is_in_the_report_the_verdict_and_the_export(cli, tmp_path, rule, outcome, by):
    report = cli("run", *WINDOW, "--set", f"challenge.{rule}", "--yes", "--json").json
    result, finding = report["challenge"], report["verdict"]["findings"][0]
    assert (result["outcome"], result["rule"]) == (outcome, by)
    assert report["stop_reason"] == (by and f"challenge_{outcome}")
    assert result["time"] == (by and report["trades"][-1]["close_time"])
    assert finding["topic"] == "challenge" and outcome in finding["text"]
    assert cli("export", report["id"], "--html", page := tmp_path / "report.html").code == 0
    assert finding["text"] in page.read_text("utf-8")
