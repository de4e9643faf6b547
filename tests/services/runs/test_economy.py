import subprocess
import sys
import time
from dataclasses import replace

import pytest

from cortiq.errors import RefusedError
from cortiq.session.session import Session
from services.llm.collecting import collect_ended
from services.runs.preflight.estimate import estimate
from services.runs.records import finish_at_full_price, get_run, list_runs
from services.store.toml_files import to_toml
from services.studies.design import Design, estimate_study
from services.studies.service import Studies
from tests.builders import DAY, MONDAY, outcome, store, walk
from tests.model_server import COST_PER_CALL, like_the_baseline

HALF = COST_PER_CALL / 2


@pytest.fixture
def server(batch_server):
    return batch_server


@pytest.fixture
def asked(server, request_for):
    def make(days=3, changes=None, kind="anthropic", **options):
        changes = {"provider": server.provider(kind)} | (changes or {})
        return request_for(days, changes, **{"economy": True, "fresh": True} | options)

    return make


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def waiting(home, server, backtests, asked):
    """The id of a run that waits for its first batch."""
    server.holding, run_id = True, backtests.start(asked())
    until(lambda: get_run(home, run_id).waiting_for == "Waiting for a batch of 3 requests.")
    return run_id


@pytest.mark.parametrize("kind", ["anthropic", "openai"])
def test_days_go_in_step_and_book_the_same_for_half(server, backtests, asked, finish, kind):
    economy = finish(backtests.start(asked(kind=kind, concurrency=4)))
    assert (server.sizes, server.calls) == ([3] * 12, [])
    full = finish(backtests.start(asked(kind=kind, economy=False)))
    assert economy.trades
    assert outcome(economy) == outcome(full)
    assert economy.metrics.model_cost == pytest.approx(full.metrics.model_cost / 2)
    assert economy.metrics.net_after_model_cost == full.metrics.net_after_model_cost


def test_a_minutes_symbols_share_a_batch(home, server, backtests, asked, finish):
    store(home, walk(12, 5, MONDAY - 7 * DAY), "GBPUSD")
    request = asked(2)
    written = request.session.model_dump(exclude={"symbol"}) | {"symbols": ["EURUSD", "GBPUSD"]}
    request = replace(request, session=Session.parse(written))
    economy = finish(backtests.start(request))
    assert (server.sizes, server.calls) == ([4] * 12, [])
    assert outcome(economy) == outcome(finish(backtests.start(replace(request, economy=False))))


def test_days_that_turn_out_otherwise_book_the_same(server, backtests, asked, finish):
    changes = {"risk": {"max_weekly_loss_pct": 0.5, "weekly_profit_target_pct": 0.5}}
    economy = finish(backtests.start(asked(4, changes)))
    assert economy.calls.unused
    assert not server.calls
    assert outcome(economy) == outcome(finish(backtests.start(asked(4, changes, economy=False))))


def test_prompts_that_depend_on_the_balance_share_batches_too(
    home, server, backtests, asked, finish, monkeypatch
):
    store(home, walk(30, start=MONDAY - 7 * DAY))
    server.answer = lambda call: like_the_baseline(call).replace('"entry"', '"lots": 0.05, "entry"')
    risk = {"max_daily_loss_pct": 30, "risk_per_trade_pct": 10}
    request = asked(19, {"risk": risk}, capital=150)
    replayed, batches = finish(backtests.start(request)), len(server.batches)
    monkeypatch.setattr("services.runs.economy.MOST_REPLAYS", 0)
    assert outcome(finish(backtests.start(request))) == outcome(replayed)
    assert 12 < batches < len(server.batches) - batches


def test_an_unreadable_reply_is_retried_in_the_next_batch(server, backtests, asked, finish):
    server.script = ["Hm."] * 3
    report = finish(backtests.start(asked()))
    assert (server.sizes, sum(cycle.retried for cycle in report.cycles)) == ([3] * 13, 3)


def test_a_model_that_is_never_readable_pauses_the_run(server, backtests, asked, finish):
    server.answer = lambda call: "Hm."
    assert finish(backtests.start(asked())).stop_reason == "unreadable_replies"
    assert server.sizes == [3, 3, 1, 1, 1, 1]


def test_a_tight_cap_finishes_the_first_days_and_a_resume_the_rest(
    server, backtests, asked, finish
):
    paused = finish(run_id := backtests.start(asked(5, max_cost=0.1)))
    assert (paused.stop_reason, server.sizes[0]) == ("max_cost", 2)
    assert len(paused.cycles) >= 12
    assert paused.metrics.model_cost <= 0.1
    backtests.resume(run_id, max_cost=1)
    assert finish(run_id).metrics.model_cost == pytest.approx(60 * HALF)


def test_no_day_beyond_the_cycle_cap_is_bought(server, backtests, asked, finish):
    assert finish(backtests.start(asked(5, max_cycles=24))).calls.bought == 24


def test_a_run_that_may_stop_early_buys_only_some_days_ahead(
    server, backtests, asked, finish, monkeypatch
):
    monkeypatch.setattr("services.runs.economy.FIRST_DAYS", 2)
    assert finish(backtests.start(asked(3, stop_early=True))).calls.bought == 36
    assert server.sizes[0] == 2


def test_a_paused_runs_batch_is_collected_meanwhile(home, server, backtests, waiting, finish):
    backtests.pause(waiting)
    assert [each.code for each in finish(waiting).warnings][-1:] == ["batch_open"]
    server.holding = False
    assert collect_ended(home) == 1
    assert get_run(home, waiting).cost == pytest.approx(3 * HALF)
    backtests.resume(waiting)
    assert finish(waiting).metrics.model_cost == pytest.approx(36 * HALF)


@pytest.mark.parametrize("paused", [False, True])
def test_finishing_at_full_price_keeps_what_was_answered(
    home, server, backtests, waiting, finish, paused
):
    if paused:
        backtests.pause(waiting)
        finish(waiting)
    finish_at_full_price(home, waiting)
    if paused:
        backtests.resume(waiting)
    report = finish(waiting)
    assert (report.status, server.sizes, len(server.calls)) == ("Completed", [3], 35)
    assert report.metrics.model_cost == pytest.approx(HALF + 35 * COST_PER_CALL)


@pytest.mark.parametrize("paused", [False, True])
def test_cancelling_a_run_cancels_its_batch(home, server, backtests, waiting, finish, paused):
    if paused:
        backtests.pause(waiting)
        finish(waiting)
    backtests.cancel(waiting)
    report = finish(waiting)
    assert (report.status, server.batches[0].cancelled) == ("Cancelled", True)
    assert report.metrics.model_cost == get_run(home, waiting).cost == pytest.approx(HALF)


def test_a_killed_run_buys_nothing_twice(home, server, asked, cli, tmp_path):
    (path := tmp_path / "session.toml").write_text(to_toml(asked().session), "utf-8")
    period = ("--from", "2024-03-04T00:00Z", "--to", "2024-03-07T00:00Z")
    server.holding = True
    command = [sys.executable, "-m", "ui.cli", "run", path, *period, "--economy", "--yes"]
    with subprocess.Popen(command) as process:
        try:
            until(lambda: server.batches)
        finally:
            process.kill()
    server.holding = False
    report = cli("runs", "resume", list_runs(home)[0].id, "--json").json
    assert (report["status"], server.sizes) == ("Completed", [3] * 12)
    assert report["metrics"]["model_cost"] == pytest.approx(36 * HALF)


def test_the_high_estimate_counts_on_no_cache_hits(home, backtests, asked, finish):
    finish(backtests.start(asked(1, economy=False)))
    found = estimate(home, asked())
    uncached = (3 * found.input_tokens.high + 15 * found.output_tokens.high) / 10**6
    assert found.cost.high == pytest.approx(uncached / 2, abs=1e-6)
    assert found.cost.high > found.economy.full_price.cost.high / 2


def test_the_estimate_gives_both_prices_and_waits(home, asked):
    full, economy = (estimate(home, asked(economy=chosen)) for chosen in (False, True))
    assert economy.cost.likely == pytest.approx(full.cost.likely / 2, abs=1e-6)
    assert economy.seconds.likely > full.seconds.likely
    assert (full.economy.in_batches.cost, economy.economy.full_price.cost) == (
        economy.cost,
        full.cost,
    )


@pytest.mark.parametrize(
    ("kind", "changes", "why"),
    [("openai-compatible", {}, "Anthropic or OpenAI"), ("openai", {"hours": None}, "end of each")],
)
def test_where_economy_does_not_apply_it_is_refused(home, backtests, asked, kind, changes, why):
    request = asked(3, changes, kind)
    assert why in estimate(home, replace(request, economy=False)).economy.reason
    with pytest.raises(RefusedError, match=why):
        backtests.start(request)


@pytest.mark.parametrize(("to_the_end", "at_full_price"), [(True, 0), (False, 47)])
def test_a_study_is_bought_in_batches(home, server, backtests, asked, to_the_end, at_full_price):
    windows = ((MONDAY, MONDAY + 2 * DAY),)
    design = Design(session=asked().session, windows=windows, repeats=2, economy=True)
    found = estimate_study(home, design)
    assert found.cost == found.economy.in_batches.cost
    server.holding, studies = not to_the_end, Studies(backtests)
    study_id = studies.start(design)
    if not to_the_end:
        until(lambda: server.batches)
        studies.finish_at_full_price(study_id)
    study = studies.job(study_id).result(90)
    assert (study.status, len(server.calls)) == ("Completed", at_full_price)
    assert study.spent.cost == pytest.approx((48 + at_full_price) * HALF)
