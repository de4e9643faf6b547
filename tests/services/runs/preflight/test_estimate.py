from dataclasses import replace

import pytest

from cortiq.errors import RefusedError
from cortiq.session.context import Artifact
from services.context.artifacts import add_own
from services.runs.preflight.estimate import estimate
from services.runs.preflight.request import RunRequest
from services.runs.records import list_runs
from services.runs.report import read_report
from tests.builders import DAY, MONDAY, reply, session, store, walk
from tests.faults.processes import HOURS, WEEK, session_file

BARS = walk(16, 3, MONDAY - 3 * DAY)
PARAMETER = {"name": "reach", "type": "int", "default": 2, "max": 5}


@pytest.fixture
def asked(home, server):
    store(home, BARS)
    layers = [{"name": "Prep", "kind": "preparation"}]
    trial = session(provider=server.provider(), hours=HOURS, parameters=[PARAMETER], context=layers)
    return RunRequest(trial, MONDAY, MONDAY + 5 * DAY)


def codes(home, request):
    return [notice.code for notice in estimate(home, request).refusals]


@pytest.mark.parametrize(
    ("code", "changes", "session_changes"),
    [
        ("unknown_session", {"session": "Nobody"}, {}),
        ("no_data_package", {}, {"data_package": None}),
        ("dates_malformed", {"start": "Monday"}, {}),
        ("dates_out_of_order", {"end": MONDAY}, {}),
        ("period_not_covered", {"start": "2020-01-06", "end": "2020-01-07"}, {}),
        ("window_too_long", {"start": "1980-01-01"}, {}),
        ("capital_too_low", {"capital": 99}, {}),
        ("parameter_undeclared", {"parameters": {"other": 1}}, {}),
        ("parameter_type", {"parameters": {"reach": "far"}}, {}),
        ("parameter_bounds", {"parameters": {"reach": 6}}, {}),
        ("missing_key", {}, {"provider": {"kind": "openai", "model": "any"}}),
        (
            "missing_context",
            {},
            {"playbooks": [{"name": "A", "context": {"preparation": "required"}}]},
        ),
        ("short_on_cash_account", {}, {"account": {"kind": "cash"}}),
    ],
)
def test_each_refusal_has_its_code_and_a_remedy(home, asked, code, changes, session_changes):
    request = replace(asked, **{"session": asked.session.replace(**session_changes)} | changes)
    found = estimate(home, request)
    assert [(each.code, bool(each.remedy)) for each in found.refusals] == [(code, True)]
    assert found.confirm is None


def test_refusals_come_all_at_once(home, asked):
    request = replace(asked, capital=1, start="?", parameters={"reach": 9})
    assert codes(home, request) == ["capital_too_low", "dates_malformed", "parameter_bounds"]


def test_after_one_run_another_week_is_within_a_fifth(home, server, backtests, asked):
    def played(request):
        backtests.job(run_id := backtests.start(request)).result()
        return read_report(home, run_id)

    server.answer = lambda call: reply(afterMinutes=20 + sum(call.user.encode()) % 50)
    first = played(asked)
    later = replace(asked, start=MONDAY + 7 * DAY, end=MONDAY + 12 * DAY)
    found, report = estimate(home, later), played(later)
    assert found.cycles.likely == pytest.approx(report.metrics.cycles, rel=0.2)
    assert found.cost.likely == pytest.approx(report.metrics.model_cost, rel=0.2)
    repeat = estimate(home, asked)
    assert (repeat.reuse.cycles, repeat.cost.likely) == (first.metrics.cycles, 0)


def test_the_first_estimate_knows_when_the_baseline_asks_at_every_close(home, backtests):
    store(home, BARS)
    eager = RunRequest(session(hours=HOURS), MONDAY, MONDAY + 3 * DAY)
    likely = estimate(home, eager).cycles.likely
    played = backtests.job(backtests.start(eager)).result()
    assert likely == pytest.approx(played.cycles, rel=0.1)

    frames = [{"timeframe": "M15", "indicators": ["donchian(13)"]}]
    sleeping = replace(eager, session=eager.session.replace(data_package={"timeframes": frames}))
    assert estimate(home, sleeping).cycles.likely < likely / 2


def test_an_unpriced_model_has_tokens_and_no_cost_and_nothing_is_spent(
    cli, home, server, asked, tmp_path
):
    file = session_file(tmp_path, server, provider=server.provider(price=None))
    found = cli("estimate", file, *WEEK, "--json").json
    assert (found["cost"], found["cap"]["cost"], found["cycles"]["likely"]) == (None, None, 24)
    assert found["tokens"]["likely"] and found["cap"]["tokens"]
    assert not (server.calls or list_runs(home))


@pytest.mark.parametrize("changed", ["session", "parameters", "window", "candles", "artifacts"])
def test_a_start_is_refused_naming_what_changed_since_its_estimate(home, backtests, asked, changed):
    request = replace(asked, confirm=estimate(home, asked).confirm)
    assert codes(home, request) == []
    if changed == "candles":
        store(home, BARS.shifted(1))
    if changed == "artifacts":
        add_own(
            home,
            "EURUSD",
            [Artifact(package="Prep", effective=MONDAY, expires=MONDAY + 9, text="x")],
        )
    changes = {
        "session": {"session": asked.session.replace(instructions="Be bold.")},
        "parameters": {"parameters": {"reach": 3}},
        "window": {"end": MONDAY + DAY},
    }
    with pytest.raises(RefusedError) as refused:
        backtests.start(replace(request, **changes.get(changed, {})))
    assert [notice.code for notice in refused.value.refusals] == [f"{changed}_changed"]
