import re

import pytest

from cortiq.market.symbol import SymbolSpec
from services.regression.pinning import pin
from services.regression.running import run_suite
from services.runs.preflight.estimate import estimate
from services.runs.report import replayed
from services.runs.settings import load_settings
from services.store.journal import read_prompts
from tests.builders import DAY, MONDAY, store, walk

HOUR = 3600
INDEX = SymbolSpec(digits=3, tick_size=0.001, tick_value=1, contract_size=1000)
DXY = walk(12, 11, MONDAY - 7 * DAY)


@pytest.fixture
def with_dxy(home, request_for):
    store(home, DXY, "DXY", INDEX)
    shown = {"timeframe": "H1", "candles": 3, "indicators": ["SMA(2)"]}
    package = {
        "timeframes": [{"timeframe": "M15", "candles": 16}],
        "references": [{"symbol": "DXY", "timeframes": [shown]}],
    }
    usual = {"data_package": package, "provider": {"kind": "baseline"}}
    return lambda **changes: request_for(1, usual | changes)


def prompts(home, report):
    return [request.user for request in read_prompts(home, report.id)]


def last_row(prompt):
    """The opening time and the close of DXY's last candle."""
    section = prompt.partition("# DXY")[2].partition("\n\n")[0]
    time, *_, close = re.findall(r"^(\d\d:\d\d) (\d+) (\d+) (\d+) (\d+)", section, re.M)[-1]
    return time, int(close)


def close_at(hour):
    return DXY.close.item(DXY.index(MONDAY + hour * HOUR) - 1)


def test_only_its_closed_candles_are_shown_and_it_changes_no_trade(
    home, backtests, with_dxy, request_for, finish
):
    report = finish(backtests.start(with_dxy()))
    rows = [*map(last_row, prompts(home, report))]
    assert rows[:5] == [("06:00", close_at(7))] * 4 + [("07:00", close_at(8))]
    without = finish(backtests.start(request_for(1, {"provider": {"kind": "baseline"}})))
    assert report.trades == without.trades != []


@pytest.mark.parametrize("later", ["missing", "a gap", "other prices"])
def test_no_prompt_depends_on_its_later_candles(home, backtests, with_dxy, finish, later):
    whole, cut = prompts(home, finish(backtests.start(with_dxy()))), MONDAY + 8 * HOUR + 900
    rest = {
        "missing": DXY[:0],
        "a gap": DXY[DXY.time > cut + HOUR],
        "other prices": DXY[DXY.time >= cut].shifted(500),
    }
    store(home, DXY.join([DXY[DXY.time < cut], rest[later]]), "DXY", INDEX)
    changed = prompts(home, finish(backtests.start(with_dxy())))
    assert changed[:8] == whole[:8] and changed[8] != whole[8]


def test_it_has_a_mask_of_its_own_and_is_frozen_and_pinned_with_the_run(
    home, backtests, with_dxy, finish, tmp_path
):
    token = estimate(home, with_dxy(blind="on")).confirm
    report = finish(backtests.start(with_dxy(blind="on")))
    offset, first = (
        load_settings(home, report.id).references["DXY"].mask_offset,
        prompts(home, report)[0],
    )
    assert offset and last_row(first) == ("06:00", close_at(7) + offset)
    assert "2024" not in first

    store(home, DXY.shifted(7), "DXY", INDEX)
    assert estimate(home, with_dxy(blind="on")).confirm != token
    assert "prompts_differ" not in [w.code for w in replayed(home, report.id).results.warnings]
    pin(home, report.id, tmp_path / "suite")
    assert run_suite(tmp_path / "suite").passed


def test_one_with_no_candles_in_the_period_is_refused(home, with_dxy):
    request = with_dxy()
    package = request.session.data_package.model_dump()
    store(home, walk(2, start=MONDAY + 35 * DAY), "LATER", INDEX)
    for name, code in (("LATER", "period_not_covered"), ("NOPE", "unknown_symbol")):
        package["references"][0]["symbol"] = name
        (refusal,) = estimate(home, with_dxy(data_package=package)).refusals
        assert refusal.code == code and name in refusal.message
