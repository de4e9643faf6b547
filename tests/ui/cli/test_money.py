"""Conversion, presets and positions, from a stored symbol to the report."""

import csv
import json

import pytest

from cortiq.market.clock import from_iso, iso
from cortiq.market.presets import find_preset, presets
from services.data.symbols import read_spec
from services.store.market import find_symbol, put_symbol
from tests.builders import FOREX, buy, candles, reply, store
from tests.faults.processes import session_file

NOON = from_iso("2021-01-26T12:00Z")
OVERNIGHT = [1.2] * 11 * 60
# The ECB's rates of 25 January 2021, for one euro.
USD, JPY, GBP = 1.2152, 126.06, 0.888
CADJPY = find_preset("CADJPY").spec


@pytest.fixture
def run(cli, home, server, tmp_path):
    def started(*replies, command="run", **session):
        server.script, server.answer = [*replies], lambda _: reply(afterMinutes=1440)
        settings = {"hours": None, "risk": {"allow_no_stop_loss": True}} | session
        file = session_file(tmp_path, server, **settings)
        agreed = ["--yes"] if command == "run" else []
        last = find_symbol(home, session.get("symbol", "EURUSD")).months[-1].last
        period = ("--from", iso(NOON), "--to", iso(last + 60))
        return cli(command, file, *period, "--capital", 10**7, "--json", *agreed)

    return started


def up_one(home, spec=CADJPY):
    """A lot makes 100,000 of the profit currency."""
    spec = spec.replace(spread=0)
    store(home, candles(81, 81, 82, spec=spec, start=NOON), "CADJPY", spec)


def as_preset(home, name, spec):
    with home.write() as db:
        put_symbol(db, name, spec, "preset")


@pytest.mark.parametrize(
    ("currency", "gross"),
    [("USD", 1e5 * USD / JPY), ("GBP", 1e5 * GBP / JPY), ("JPY", 1e5), ("CAD", 1e5 / 82)],
)
def test_a_cross_takes_the_reference_rate_of_the_day_before(home, run, currency, gross):
    up_one(home)
    account = {"currency": currency, "rates": {f"{currency}JPY": 1}}
    (trade,) = run(reply(buy()), symbol="CADJPY", account=account).json["trades"]
    assert trade["gross"] == round(gross, 2)


@pytest.mark.parametrize(("base", "quote", "price"), [("USD", "JPY", 125), ("JPY", "USD", 0.008)])
def test_the_converting_pairs_candles_come_first(home, run, base, quote, price):
    up_one(home)
    pair = FOREX.replace(currency_base=base, currency_profit=quote)
    store(home, candles(price, spec=pair, start=NOON), base + quote, pair)
    assert run(reply(buy()), symbol="CADJPY").json["trades"][0]["gross"] == 800


def test_with_no_rate_a_run_is_refused_until_one_is_stated(home, run, server):
    up_one(home)
    refused = run(reply(buy()), symbol="CADJPY", account={"currency": "AED"})
    assert (refused.code, refused.json["refusals"][0]["code"]) == (2, "no_exchange_rate")
    account = {"currency": "AED", "rates": {"AEDJPY": 25}}
    assert run(reply(buy()), symbol="CADJPY", account=account).json["trades"][0]["gross"] == 4000


def test_a_run_and_its_pinned_test_keep_their_rates(cli, home, run, tmp_path, monkeypatch):
    up_one(home)
    report = run(reply(buy()), symbol="CADJPY").json
    assert cli("ci", "pin", report["id"], tmp_path / "suite").code == 0
    with monkeypatch.context() as later:
        later.setattr("cortiq.market.exchange_rates._history", lambda *_: {})
        assert cli("runs", "replay", report["id"], "--json").json["trades"] == report["trades"]
        assert cli("ci", "run", tmp_path / "suite").code == 0

    (path,) = (tmp_path / "suite").glob("*.json")
    pinned = json.loads(path.read_text("utf-8"))
    by_hand = pinned | {"expected": None, "dataset": pinned["dataset"] | {"reference_rates": None}}
    path.write_text(json.dumps(by_hand), "utf-8")
    assert cli("ci", "bless", path).code == 0
    assert json.loads(path.read_text("utf-8")) == pinned


def test_a_terminals_swap_in_dollars_is_not_booked_as_yen(home, run):
    spec = FOREX.replace(tick_value_currency="USD", swap_mode="account_currency", swap_long=-7)
    store(home, candles(*OVERNIGHT, spec=spec, start=NOON), spec=spec)
    (trade,) = run(reply(buy()), account={"currency": "JPY"}).json["trades"]
    assert trade["swap"] == round(-7 * JPY / USD, 2)


def test_every_preset_charges_both_sides():
    assert all(p.spec.swap_long == p.spec.swap_short < 0 for p in presets().values())


def test_a_symbol_stored_from_an_older_preset_pays_todays_labelled_swap(home, run):
    store(home, candles(*OVERNIGHT, spec=FOREX, start=NOON))
    assert run(command="estimate").json["swap"] == "no swap (the symbol has none)"
    as_preset(home, "EURUSD", FOREX)
    assert run(command="estimate").json["swap"].startswith("typical swap of 1% a year")
    report = run(reply(buy())).json
    assert "typical_swap" in [warning["code"] for warning in report["warnings"]]
    assert report["trades"][0]["swap"] == round(-120_000 * 0.01 / 360, 2)


def test_a_preset_keeps_the_digits_that_it_was_stored_with(home):
    as_preset(home, "GOLD", FOREX.replace(digits=3, tick_size=0.001))
    spec = find_symbol(home, "GOLD").spec
    assert (spec.digits, spec.spread, spec.rollover_extra_spread) == (3, 200, 150)


@pytest.mark.parametrize(
    ("text", "costs"),
    [
        ("volume_max = 5", ("percent_of_price", -1, -1, 8)),
        ("swap_long = -7", ("points", -7, 0, 8)),
        ("spread = 5", ("percent_of_price", -1, -1, 0)),
        ("digits=5\ntick_size=1e-5\ntick_value=1\ncontract_size=1e5", ("points", 0, 0, 0)),
    ],
)
def test_a_cost_in_a_spec_file_replaces_the_presets_estimate(home, tmp_path, text, costs):
    (tmp_path / "spec.toml").write_text(text, "utf-8")
    spec = read_spec(home, "EURUSD", tmp_path / "spec.toml")
    assert (spec.swap_mode, spec.swap_long, spec.swap_short, spec.rollover_extra_spread) == costs


@pytest.mark.parametrize(("recorded", "paid"), [(0, FOREX.spread), (2, 2)])
def test_raw_spread_pays_the_typical_spread_where_none_is_recorded(home, run, recorded, paid):
    store(home, candles(1.2, 1.2, 1.2, spec=FOREX, start=NOON, spread=recorded))
    report = run(reply(buy()), costs={"profile": "raw-spread"}).json
    assert report["trades"][0]["gross"] == -paid
    warned = "no_recorded_spread" in [warning["code"] for warning in report["warnings"]]
    assert warned == (not recorded)


def test_the_lists_group_a_positions_parts(cli, home, run, tmp_path):
    spec = FOREX.replace(spread=0)
    store(home, candles(1.2, 1.2, 1.201, 1.202, 1.199, spec=spec, start=NOON), spec=spec)
    steps = [
        [buy(sl=1.19), buy(sl=1.19)],
        [{"type": "CLOSE", "ticket": 1, "fraction": 0.25}],
        [{"type": "CLOSE", "ticket": 2}],
    ]
    run_id = run(*(reply(*actions, afterMinutes=1) for actions in steps)).json["id"]
    listed = cli("runs", "trades", run_id, "--json").json
    assert [(p["ticket"], p["net"], p["r"], p["close_price"], len(p["parts"])) for p in listed] == [
        (2, 200, 0.2, 1.202, 1),
        (1, -50, -0.05, 1.1995, 2),
    ]
    lines = cli("runs", "trades", run_id).out.splitlines()
    nets = [word for line in lines for word in line.split()[-1:] if word[0] in "+-"]
    assert nets == ["+200.00", "-50.00", "+25.00", "-75.00"]
    assert "3 from 2 positions" in cli("runs", "show", run_id).out

    cli("export", run_id, "--trades", tmp_path / "t.csv", "--html", tmp_path / "r.html")
    rows = csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines())
    assert [(row["position"], row["net"], row["position_net"]) for row in rows] == [
        ("2", "25.0", ""),
        ("1", "200.0", "200.0"),
        ("2", "-75.0", "-50.0"),
    ]
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.partition("Closed in 2 parts")[2].count('<tr class="part') == 2
