import threading
from collections import Counter
from dataclasses import replace

import pytest

from cortiq.checks.stage import stage
from cortiq.engine.several_symbols import check_size
from cortiq.market.presets import find_preset
from services.checks.from_run import case_from_cycle
from services.checks.instrument import instrument
from services.regression.files import read_test, write_test
from services.regression.pinning import bless, pin
from services.regression.running import run_suite
from services.runs.preflight.estimate import estimate
from services.runs.report import replayed
from services.runs.settings import load_settings
from services.runs.verdict.tries import other_tries
from services.store.journal import read_prompt
from tests.builders import DAY, FOREX, MONDAY, outcome, store, walk
from tests.model_server import COST_PER_CALL, like_the_baseline
from ui.export.files import export_run

NAMES = ["EURUSD", "USDJPY", "GBPUSD"]
YEN = find_preset("USDJPY").spec


@pytest.fixture
def several(home, request_for):
    """USDJPY has other digits and another currency, and GBPUSD trades only from 08:00 on and
    not on Tuesday."""
    since = MONDAY - 7 * DAY
    store(home, walk(12, 5, since), "USDJPY", YEN)
    late = walk(12, 8, since)
    trades = (late.time % DAY >= 8 * 3600) & ((late.time - MONDAY) // DAY != 1)
    store(home, late[trades], "GBPUSD", FOREX.replace(currency_base="GBP"))

    def make(days=3, changes=None, names=NAMES, **options):
        named = {"symbol": "", "symbols": names, "risk": {"max_open_positions": 9}}
        return request_for(days, named | (changes or {}), **options)

    return make


def alone(request, symbol):
    return replace(request, session=request.session.on(symbol))


def prices(report, symbol):
    own = [trade for trade in report.trades if trade.symbol == symbol]
    return [(t.open_time, t.open_price, t.close_time, t.close_price) for t in own]


def codes(notices):
    return [notice.code for notice in notices]


@pytest.mark.parametrize("blind", ["off", "on"])
def test_runs_of_one_symbol_and_of_several_share_every_reply(
    home, server, backtests, several, finish, blind
):
    request = several(changes={"blind": blind})
    singles = {name: finish(backtests.start(alone(request, name))) for name in NAMES}
    bought = len(server.calls)
    assert estimate(home, request).cost.likely == 0

    together = finish(backtests.start(request))
    assert len(server.calls) == bought == len(together.cycles)
    assert together.symbols == tuple(NAMES)
    for name, single in singles.items():
        assert prices(together, name) == prices(single, name) != []
    offsets = [each.mask_offset for each in load_settings(home, together.id).by_symbol.values()]
    assert all(offsets) == any(offsets) == (blind == "on")
    again = replayed(home, together.id).report()
    assert outcome(again) == outcome(together) and again.warnings == together.warnings


def test_the_estimate_charges_only_for_the_symbol_that_is_new(home, backtests, several, finish):
    request = several(names=NAMES[:2], changes={"hours": {"start": "07:00", "end": "10:00"}})
    first = finish(backtests.start(alone(request, "EURUSD")))
    found = estimate(home, request)
    assert found.reuse.cycles == len(first.cycles)
    assert found.cost.likely == pytest.approx(len(first.cycles) * COST_PER_CALL, rel=0.1)


def test_the_calls_of_a_minute_go_out_together_and_never_more_than_the_concurrency(
    server, backtests, several, finish
):
    sequential = finish(backtests.start(several(4)))
    opening, flying, most = threading.Barrier(2), [], []

    def answer(call):
        flying.append(call)
        most.append(len(flying))
        if len(most) <= 2:
            opening.wait(30)
        flying.pop()
        return like_the_baseline(call)

    server.answer = answer
    parallel = finish(backtests.start(several(4, concurrency=2, fresh=True)))
    assert not opening.broken and max(most) == 2
    assert outcome(parallel) == outcome(sequential)
    assert parallel.calls.unused == 0


def test_a_cap_that_falls_within_a_minute_holds_and_a_resume_buys_nothing_twice(
    server, backtests, several, finish
):
    capped = finish(backtests.start(several(concurrency=4, max_cost=0.2)))
    assert (capped.status, capped.stop_reason) == ("Paused", "max_cost")
    assert len(server.calls) * COST_PER_CALL <= 0.2
    backtests.resume(capped.id, max_cost=10)
    resumed = finish(capped.id)
    assert len(server.calls) == len(resumed.cycles)
    assert outcome(resumed) == outcome(finish(backtests.start(several(fresh=True))))


def test_the_estimate_covers_each_symbol_and_its_token_binds_them(home, several):
    found = estimate(home, several())
    covered = found.coverage.symbols
    assert [*covered] == NAMES and covered["USDJPY"].spec.digits == 3
    assert covered["GBPUSD"].bars < covered["EURUSD"].bars
    assert found.cycles.high == 2 * (36 + 36 + 16)

    for names in (NAMES[:2], NAMES[::-1]):
        refused = estimate(home, several(names=names, confirm=found.confirm))
        assert "session_changed" in codes(refused.refusals)
    assert not estimate(home, several(confirm=found.confirm)).refusals
    store(home, walk(12, 6, MONDAY - 7 * DAY), "USDJPY", YEN)
    assert codes(estimate(home, several(confirm=found.confirm)).refusals) == ["candles_changed"]


def test_every_symbol_that_is_lacking_is_named(home, several):
    found = estimate(home, several(names=["EURUSD", "NOPE", "NADA"]))
    assert codes(found.refusals) == ["unknown_symbol"] * 2
    store(home, walk(3, 1, MONDAY + 35 * DAY), "LATER")
    (refusal,) = estimate(home, several(names=["EURUSD", "LATER"])).refusals
    assert refusal.code == "period_not_covered" and "LATER" in refusal.message


def test_too_many_symbols_for_a_period_are_refused_with_what_would_fit(home, several):
    names = [f"S{number}" for number in range(8)]
    for name in names:
        store(home, walk(1), name)
    check_size(several(names=names).session, MONDAY, MONDAY + 5000 * DAY)
    (refusal,) = estimate(home, several(5001, names=names)).refusals
    assert refusal.remedy == "8 symbols fit for 5,000 days, and 7 symbols for this period."


@pytest.mark.parametrize(
    ("changes", "refusals", "warning"),
    [
        ({"rank": {"min_score": 1}}, [], None),
        ({"rank": {"min_score": 60}}, ["ranking_cannot_work"], None),
        ({"screen": {"by": "H1 ADX(14)", "top": 2}}, [], None),
        ({"screen": {"by": "D1 ADX(14)", "top": 2}}, ["ranking_cannot_work"], None),
        ({"screen": {"by": "H1 ADX(14)", "top": 3}}, [], "screen_has_no_effect"),
        ({"screen": {"by": "H1 ADX(14)"}, "rank": {"by": "screen_rank"}}, [], None),
        ({"screen": {"by": "H1 ATR(14)", "top": 2}}, [], "screen_in_prices"),
    ],
)
def test_a_ranking_that_cannot_work_is_refused(home, several, changes, refusals, warning):
    found = estimate(home, several(changes=changes))
    assert codes(found.refusals) == refusals
    about_it = [code for code in codes(found.warnings) if code.startswith("screen")]
    assert about_it == ([warning] if warning else [])


def test_the_screen_spares_calls_as_estimated_on_days_played_ahead_too(
    home, server, backtests, several, finish
):
    screen = {"screen": {"by": "H1 ADX(14)", "top": 1}}
    request = several(5, screen, NAMES[:2], concurrency=4)
    likely = estimate(home, request).cycles.likely
    report = finish(backtests.start(request))
    assert likely == round((5 * 5 * 12) ** 0.5)
    assert len(report.cycles) == len(server.calls) == 5 * 12
    each_day = Counter((cycle.time // DAY, cycle.symbol) for cycle in report.cycles)
    assert len(each_day) == 5 and len({symbol for _, symbol in each_day}) == 2


def test_a_ranked_out_entry_is_a_visible_drop(home, backtests, several, finish):
    store(home, walk(12, start=MONDAY - 7 * DAY), "TWIN")
    changes = {
        "rank": {"max_new_positions": 1, "min_score": 0.01},
        "provider": {"kind": "baseline"},
    }
    report = finish(backtests.start(several(3, changes, ["EURUSD", "TWIN"])))
    first, twin = [cycle for cycle in report.cycles if cycle.actions][:2]
    assert (first.symbol, first.outcome) == ("EURUSD", "Opened")
    assert (twin.symbol, twin.outcome) == ("TWIN", "IntendedNotOpened")
    assert twin.drop_reason.startswith("[Rank]")


def test_a_run_is_a_try_on_each_of_its_symbols(home, backtests, several, finish):
    rules = {"provider": {"kind": "baseline"}}
    pair = finish(backtests.start(several(1, rules, NAMES[:2])))
    yen, pound = (finish(backtests.start(alone(several(1, rules), name))) for name in NAMES[1:])
    assert [other_tries(home, run.id)[0].total for run in (pair, yen, pound)] == [2, 2, 1]


def test_a_pinned_test_holds_every_symbol_with_its_mask(home, backtests, several, finish, tmp_path):
    report = finish(backtests.start(several(1, {"provider": {"kind": "baseline"}, "blind": "on"})))
    path = pin(home, report.id, tmp_path / "suite")
    test = read_test(path)
    assert [*test.other_symbols] == NAMES[1:]
    write_test(path, test.replace(fuzz={"variants": 1}))
    assert run_suite(path).tests[0].failures == []
    assert bless(path).tests[0].notes == ["Unchanged."]

    write_test(path, test.replace(other_symbols={"USDJPY": test.other_symbols["USDJPY"]}))
    assert "GBPUSD" in run_suite(path).tests[0].failures[0].message


def test_a_case_cut_from_any_symbol_is_staged_on_it(home, backtests, several, finish):
    report = finish(backtests.start(several(1, {"provider": {"kind": "baseline"}})))
    for number, symbol in enumerate(NAMES[:2], 1):
        trial, case, _ = case_from_cycle(home, report.id, number)
        assert case.cut.symbol == symbol
        staged = stage(case, trial, instrument(home, trial))
        assert staged.request == read_prompt(home, report.id, number)


def test_exports_and_lists_give_each_symbol_its_own_digits(backtests, several, finish, tmp_path):
    report = finish(backtests.start(several(1, {"provider": {"kind": "baseline"}})))
    page, cycles = tmp_path / "page.html", tmp_path / "cycles.csv"
    export_run(backtests.home, report.id, {"html": page, "cycles": cycles})
    yen = next(trade for trade in report.trades if trade.symbol == "USDJPY")
    html = page.read_text("utf-8")
    assert f">{yen.open_price:.3f}<" in html and all(f"<h2>{name} " in html for name in NAMES)
    assert f"lots at {yen.open_price:.3f} as" in cycles.read_text("utf-8")
