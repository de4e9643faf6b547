"""Splits, longer history and undoing mistakes, as a user meets them."""

from dataclasses import replace

import numpy as np
import pytest

from cortiq.market.candles import PRICES
from cortiq.market.clock import DAY, HOUR, clock, from_iso, iso, naive
from cortiq.market.timeframes import aggregate
from services.context.generation import Generation
from services.library.documents import SESSIONS
from services.runs.settings import load_settings
from services.store.journal import read_prompt
from services.store.market import get_symbol, load_candles, load_longer
from tests.builders import MONDAY, session, walk
from tests.terminals import install_terminal

WEEKS = walk(30, start=from_iso("2024-02-11T00:00Z"))
LAST_DAYS = WEEKS[WEEKS.index(MONDAY + 9 * HOUR) :]
WINDOW = ("--from", "2024-03-06T00:00Z", "--to", "2024-03-07T00:00Z")
DAILY = {"timeframes": [{"timeframe": "D1", "candles": 12, "indicators": ["EMA(12)"]}]}


@pytest.fixture
def file(tmp_path):
    def write(bars, name="M1", zone="NY+7", scale=1e5):
        prices = zip(*((getattr(bars, p) / scale).tolist() for p in PRICES), strict=True)
        rows = [
            ",".join([f"{naive(wall):%Y.%m.%d,%H:%M}", *map(str, four), f"{volume:.0f}"])
            for wall, four, volume in zip(
                clock(zone).walls(bars.time).tolist(), prices, bars.volume, strict=True
            )
        ]
        (tmp_path / f"{name}.csv").write_text("\n".join(rows))
        return tmp_path / f"{name}.csv"

    return write


@pytest.fixture
def take(cli):
    return lambda *given, zone="NY+7", symbol="EURUSD": cli(
        "data", "import", *given, "--symbol", symbol, "--timezone", zone, "--json"
    )


def longer(timeframe, bars=WEEKS):
    return aggregate(bars, timeframe, clock("NY+7"))[0]


def stored(home, name="EURUSD"):
    bars = load_candles(home, get_symbol(home, name))
    return bars.time.tolist(), bars.close.tolist()


def codes(printed, kind="warnings"):
    return [notice["code"] for notice in printed.json[kind]]


def estimate(cli, home, window=WINDOW, **changes):
    SESSIONS.save(home, "Trial", session(**changes))
    return cli("estimate", "Trial", *window, "--json")


def test_a_file_on_another_clock_changes_nothing_without_replace(home, take, file):
    path = file(LAST_DAYS)
    take(path)
    refused = take(path, zone="UTC")
    assert (refused.code, codes(refused, "refusals")) == (2, ["would_replace"])
    assert "2 h earlier" in refused.json["error"]
    assert stored(home) == (LAST_DAYS.time.tolist(), LAST_DAYS.close.tolist())


@pytest.mark.parametrize("wrong", ["UTC", "Asia/Tokyo"])
@pytest.mark.parametrize("bars", [LAST_DAYS, LAST_DAYS[:100], WEEKS[17_000:22_000]], ids=len)
def test_replace_leaves_nothing_of_the_wrong_clock(home, take, file, bars, wrong):
    path = file(bars)
    take(path, zone=wrong)
    assert take(path).code == 2
    assert take(path, "--replace").json["removed"] > 0
    assert stored(home) == (bars.time.tolist(), bars.close.tolist())


@pytest.mark.parametrize(("count", "code"), [(30, 0), (31, 2)])
def test_a_few_corrections_need_no_replace(take, file, count, code):
    take(file(LAST_DAYS[:500]))
    assert take(file(LAST_DAYS[500 - count : 600].shifted(2))).code == code


def test_a_damaged_month_stops_no_import_of_another(home, take, file):
    take(file(WEEKS[:100]))
    next((home.folder / "candles").iterdir()).write_bytes(b"damaged")
    assert take(file(LAST_DAYS[:100])).json["added"] == 100


@pytest.mark.parametrize(("zone", "warned"), [("NY+7", False), ("Europe/Athens", True)])
def test_a_session_on_another_broker_clock_is_told(cli, home, take, file, zone, warned):
    take(file(LAST_DAYS[:4000], zone=zone), zone=zone)
    assert ("broker_clock_differs" in codes(estimate(cli, home))) == warned
    assert "broker_clock_differs" not in codes(estimate(cli, home, broker_clock=zone))


def first_prompt(cli, home):
    SESSIONS.save(home, "Trial", session(data_package=DAILY))
    run_id = cli("run", "Trial", *WINDOW, "--yes", "--json").json["id"]
    return run_id, read_prompt(home, run_id, 1).text


@pytest.mark.parametrize("timeframe", ["H1", "D1"])
def test_longer_history_gives_the_prompt_of_all_the_minutes(
    cli, home, take, file, tmp_path, timeframe
):
    take(file(LAST_DAYS))
    alone = estimate(cli, home, data_package=DAILY)
    assert "short_history" in codes(alone)
    assert take(file(longer(timeframe), timeframe)).json["warnings"] == []
    helped = estimate(cli, home, data_package=DAILY)
    assert "short_history" not in codes(helped) and helped.json["confirm"] != alone.json["confirm"]
    run_id, prompt = first_prompt(cli, home)
    assert "unavailable" not in prompt

    cli("data", "remove", "EURUSD", "--timeframe", timeframe, "--yes")
    assert cli("data", "list", "--json").json[0]["longer_history"] == {}
    assert [*load_settings(home, run_id).longer_history] == [timeframe]
    assert cli("ci", "pin", run_id, tmp_path / "suite").code == 0
    assert cli("ci", "run", tmp_path / "suite").code == 0
    take(file(WEEKS))
    assert first_prompt(cli, home)[1] == prompt


def test_context_is_written_from_longer_history_up_to_its_time(home, take, file):
    def brief():
        trial = session(context=[{"name": "Profile", "kind": "profile"}])
        generation = Generation(home, trial, MONDAY + 2 * DAY, MONDAY + 3 * DAY)
        return generation.brief(generation.due[0])

    take(file(LAST_DAYS), file(longer("H1"), "H1"), file(longer("D1"), "D1"))
    helped = brief()
    take(file(WEEKS))
    assert helped == brief()


def test_daily_candles_contradict_no_clock(take, file):
    assert take(file(longer("D1"), "D1"), zone="UTC").json["warnings"] == []


def test_context_needs_no_minutes_before_its_time(home, take, file):
    take(file(WEEKS[WEEKS.index(MONDAY) :]), file(longer("H1"), "H1"))
    trial = session(context=[{"name": "Plan", "kind": "preparation"}])
    generation = Generation(home, trial, MONDAY, MONDAY + DAY)
    last = WEEKS.close[WEEKS.index(MONDAY) - 1]
    assert generation.brief(generation.due[0]).request.user.endswith(f"Last price {last / 1e5:.5f}")
    assert not generation.run().failed


def test_no_run_is_filled_on_hourly_candles(cli, home, take, file):
    take(file(longer("H1"), "H1"))
    assert codes(estimate(cli, home), "refusals") == ["period_not_covered"]


@pytest.mark.parametrize(
    ("hours", "zone", "code"),
    [
        (longer("H1"), "UTC", "would_replace"),
        (longer("H1").shifted(30_000), "NY+7", "other_instrument"),
        (longer("H4"), "NY+7", "not_m1"),
    ],
    ids=["wrong clock", "other prices", "H4"],
)
def test_longer_history_that_does_not_fit_the_minutes(take, file, hours, zone, code):
    take(file(LAST_DAYS))
    assert codes(take(file(hours, "H1"), zone=zone), "refusals") == [code]


def stock():
    """Regular hours around a 4-for-1 split on Wednesday: as traded, and as adjusted."""
    bars = LAST_DAYS.between(MONDAY, MONDAY + 5 * DAY)
    bars = bars[(bars.time % DAY >= 14.5 * HOUR) & (bars.time % DAY < 21 * HOUR)]
    bars = replace(bars, **{name: getattr(bars, name) // 10 for name in PRICES})
    factor = np.where(bars.time < MONDAY + 2 * DAY, 4, 1)
    return replace(bars, **{name: getattr(bars, name) * factor for name in PRICES}), bars


@pytest.fixture
def take_stock(take, file, tmp_path):
    spec = tmp_path / "spec.toml"
    spec.write_text("digits = 2\ntick_size = 0.01\ntick_value = 0.01\ncontract_size = 1")
    return lambda bars, *more: take(file(bars, scale=100), "--spec", spec, *more, symbol="ACME")


ACROSS = ("--from", iso(MONDAY + DAY), "--to", iso(MONDAY + 4 * DAY))
AFTER = ("--from", iso(MONDAY + 2 * DAY), "--to", iso(MONDAY + 4 * DAY))


@pytest.mark.parametrize("cut", [0, MONDAY + 2 * DAY], ids=["one file", "two imports"])
def test_a_run_across_a_split_is_refused_until_it_is_adjusted(cli, home, take_stock, cut):
    traded, right = stock()
    if cut:
        take_stock(traded[: traded.index(cut)])
    assert "unresolved_split" in codes(take_stock(traded[traded.index(cut) :]))
    take_stock(longer("D1", traded))
    assert codes(estimate(cli, home, ACROSS, symbol="ACME"), "refusals") == ["unresolved_split"]
    after = estimate(cli, home, AFTER, symbol="ACME")
    assert after.code == 0 and "unresolved_split" in codes(after)

    (listed,) = cli("data", "splits", "ACME", "--json").json
    assert (listed["date"], listed["ratio"]) == ("2024-03-06", "4:1")
    for wrong in ("1:4", "four", "4:0"):
        assert cli("data", "splits", "ACME", "--adjust", "2024-03-06", "--ratio", wrong).code == 2
    assert cli("data", "splits", "ACME", "--adjust", "2024-03-06", "--json").json == []
    assert stored(home, "ACME") == (right.time.tolist(), right.close.tolist())
    days = load_longer(home, get_symbol(home, "ACME").longer, 2)["D1"]
    assert days.close.tolist() == longer("D1", right).close.tolist()
    assert estimate(cli, home, ACROSS, symbol="ACME").code == 0


def test_a_confirmed_jump_stays_and_may_be_run_across(cli, home, take_stock):
    traded, _ = stock()
    take_stock(traded)
    assert cli("data", "splits", "ACME", "--confirm", "2024-03-05").code == 2
    assert cli("data", "splits", "ACME", "--confirm", "2024-03-06", "--json").json == []
    assert estimate(cli, home, ACROSS, symbol="ACME").code == 0
    assert stored(home, "ACME")[1] == traded.close.tolist()


def test_an_adjusted_file_may_replace_the_unadjusted_one(home, take_stock):
    traded, right = stock()
    take_stock(traded[:1000])
    assert codes(take_stock(right), "refusals") == ["would_replace"]
    assert "unresolved_split" not in codes(take_stock(right, "--replace"))
    assert stored(home, "ACME")[1] == right.close.tolist()


def test_an_import_asks_about_a_split_where_somebody_can_answer(home, take_stock, monkeypatch):
    traded, right = stock()
    typed = iter(["0", "4-for-1"])
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("typer.prompt", lambda *_, **__: next(typed))
    take_stock(traded)
    assert stored(home, "ACME")[1] == right.close.tolist()


def test_a_download_leaves_out_hours_that_are_not_those_of_the_stored_minutes(
    cli, take, file, monkeypatch, tmp_path
):
    take(file(LAST_DAYS.between(0, MONDAY + 3 * DAY)), zone="UTC")
    install_terminal(monkeypatch, tmp_path, WEEKS)
    printed = cli("data", "download", "EURUSD", *WINDOW, "--timezone", "NY+7", "--json")
    assert "longer_history_left_out" in codes(printed)
    assert "H1" not in printed.json["longer_history_added"]


def test_a_download_brings_longer_history_and_the_accounts_terms(cli, home, monkeypatch, tmp_path):
    deals = [{"position_id": 1, "entry": e, "volume": 1.0, "commission": -3.0} for e in (0, 1)]
    install_terminal(monkeypatch, tmp_path, WEEKS, max_bars=10_000, deals=deals)
    period = ("--from", iso(MONDAY + DAY), "--to", "2024-04-01", "--timezone", "NY+7")
    assert cli("data", "download", "EURUSD", *period).code == 0
    history = load_longer(home, get_symbol(home, "EURUSD").longer, 5)
    assert history == {name: longer(name)[:-1] for name in ("H1", "D1")}

    assert "commission_left_out" in codes(estimate(cli, home))
    run_id = cli("run", "Trial", *WINDOW, "--max-cycles", 1, "--yes", "--json").json["id"]
    assert load_settings(home, run_id).session.account.stop_out_pct == 20
    assert cli("data", "account", "EURUSD", "--use-in", "Trial").code == 0
    adopted = SESSIONS.get(home, "Trial").content
    assert (adopted.costs.commission_per_lot, adopted.account.currency) == (3, "EUR")
    assert "commission_left_out" not in codes(cli("estimate", "Trial", *WINDOW, "--json"))
