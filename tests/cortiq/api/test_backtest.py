import json
import re
import subprocess
import sys
import tomllib
from datetime import UTC, date, datetime
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cortiq
from cortiq.market.candles import PRICES
from cortiq.market.clock import DAY, from_iso
from cortiq.market.generated import forex_minutes, random_walk
from cortiq.prompt.request import Request
from docs.generate import DOCS
from services.llm.providers import baseline
from services.store.toml_files import write_toml

START = from_iso("2024-03-04T00:00Z")
WAIT = {"rationale": "", "actions": [], "nextTrigger": {"afterMinutes": 600}}
SESSION = {
    "name": "Trial",
    "symbol": "EURUSD",
    "blind": "off",
    "playbooks": [{"name": "Range break", "entry": "Enter on a close outside the range."}],
    "data_package": {"timeframes": [{"timeframe": "M15", "candles": 16}]},
}
FULL_SPEC = {"digits": 5, "tick_size": 0.00001, "tick_value": 1, "contract_size": 100_000}


def frame(days=2, price=110_000, digits=5, seed=3):
    bars = random_walk(forex_minutes(START, START + days * DAY), seed, price)
    columns = {name: getattr(bars, name) / 10**digits for name in PRICES}
    index = pd.to_datetime(bars.time, unit="s", utc=True).rename("time")
    return pd.DataFrame(columns | {"volume": bars.volume}, index)


def bracket(prompt):
    """Buys whenever it is flat."""
    now, actions = prompt.rpartition("# Now\n")[2], []
    if "No open positions" in now:
        bid = float(re.search(r"Bid ([\d.]+\d)", now)[1])
        actions = [{"type": "BUY", "sl": bid - 0.0008, "tp": bid + 0.0012}]
    return {"rationale": "Flat.", "actions": actions, "nextTrigger": {"afterMinutes": 120}}


def backtest(candles=None, trader=bracket, session=None, **arguments):
    candles = frame() if candles is None else candles
    return cortiq.backtest(candles, SESSION | (session or {}), trader, **arguments)


def never(prompt):
    raise AssertionError("The trader was called")


def refused(candles=None, **arguments):
    with pytest.raises(cortiq.RefusedError) as error:
        backtest(candles, never, **arguments)
    return error.value


def test_the_manuals_example_runs_and_needs_no_data_folder(tmp_path, monkeypatch, capsys):
    code = re.search(r"```python\n(.*?)```", (DOCS / "python.md").read_text("utf-8"), re.S)[1]
    toml = re.search(r"```toml\n(.*?)```", (DOCS / "first-backtest.md").read_text("utf-8"), re.S)[1]
    agent = SimpleNamespace(ask=lambda prompt: json.dumps(bracket(prompt)))
    monkeypatch.setitem(sys.modules, "my_agent", agent)
    monkeypatch.chdir(tmp_path)
    frame(days=3).to_csv("EURUSD.csv")
    (tmp_path / "session.toml").write_text(toml, "utf-8")
    assert tomllib.loads(toml)["symbol"] == "EURUSD" and len(code.splitlines()) <= 10
    exec(code, {})
    printed = capsys.readouterr().out
    assert "BUY 2024-03-05" in printed and "too little evidence" in printed
    assert {path.name for path in tmp_path.iterdir()} == {"EURUSD.csv", "session.toml"}


@pytest.mark.parametrize(
    ("prices", "changes"),
    [
        ({"EURUSD": 110_000}, {"blind": "auto", "costs": {"spread": "recorded"}}),
        ({"EURGBP": 85_000}, {"symbol": "EURGBP"}),
        ({"EURGBP": 85_000, "GBPUSD": 140_000}, {"symbol": "EURGBP"}),
    ],
    ids=["masked, with no spreads", "by reference rates", "by the converting pair"],
)
def test_it_gives_what_cortiq_run_gives(cli, server, tmp_path, prices, changes):
    frames = {name: frame(10, price) for name, price in prices.items()}
    for name, candles in frames.items():
        candles.to_csv(file := tmp_path / f"{name}.csv")
        assert cli("data", "import", file, "--symbol", name).code == 0
    session = cortiq.Session.parse(SESSION | changes | {"provider": server.provider(price=None)})
    write_toml(file := tmp_path / "session.toml", session)
    server.answer = lambda call: json.dumps(bracket(call.user))
    start, end = "2024-03-05T00:00Z", "2024-03-13T00:00Z"
    report = cli("run", file, "--from", start, "--to", end, "--yes", "--json").json

    prompts = []
    result = cortiq.backtest(
        frames, session, lambda p: prompts.append(p) or bracket(p), start=start, end=end
    )
    assert [(p.system, p.user) for p in prompts] == [(c.system, c.user) for c in server.calls]
    times = ["open_time", "close_time"]
    stored = pd.DataFrame(report["trades"]).astype(dict.fromkeys(times, "datetime64[us, UTC]"))
    assert len(stored) > 30
    pd.testing.assert_frame_equal(result.trades, stored[result.trades.columns])
    assert result.cycles.outcome.tolist() == [cycle["outcome"] for cycle in report["cycles"]]
    assert result.metrics.to_dict() == report["metrics"]
    assert result.verdict.model_dump() == report["verdict"]
    assert result.evidence.model_dump(mode="json") == report["evidence"]
    assert result.equity.equity.iloc[-1] == pytest.approx(result.metrics.final_balance, abs=20)
    stored_codes = {warning["code"] for warning in report["warnings"]} - {"unpriced_model"}
    assert {warning.code for warning in result.warnings} == stored_codes


def test_importing_cortiq_imports_nothing_else():
    script = "import sys, cortiq; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=DOCS.parent, text=True)
    assert not {"numpy", "pandas", "pydantic"} & {*modules.split()}


def test_the_prompt_is_a_string_with_its_parts():
    def trader(prompt):
        assert json.loads(json.dumps(prompt)) == f"{prompt.system}\n\n{prompt.user}"
        assert [message["content"] for message in prompt.messages] == [prompt.system, prompt.user]
        assert "nextTrigger" in prompt.schema["properties"]
        return baseline.answer(Request(prompt.system, prompt.user))

    assert len(backtest(trader=trader).trades)


def test_masking_changes_the_prompt_and_not_the_trades():
    seen = {}
    results = {
        blind: backtest(
            None, lambda p, b=blind: seen.update({b: p}) or bracket(p), {"blind": blind}
        )
        for blind in ("off", "auto", "on")
    }
    assert ["2024" in prompt for prompt in seen.values()] == [True, False, False]
    pd.testing.assert_frame_equal(results["off"].trades, results["auto"].trades)
    assert "exposed" in str(results["off"].verdict) and "masked" in str(results["on"].verdict)


def test_an_unreadable_reply_gets_one_retry_that_says_why():
    prompts, replies = [], iter(["Hmm.", WAIT, "Well.", "So."])
    result = backtest(trader=lambda prompt: prompts.append(prompt) or next(replies, WAIT))
    assert result.cycles.error.notna().tolist()[:3] == [False, True, False]
    assert prompts[1].startswith(prompts[0]) and "Hmm.\n\nThat reply could not" in prompts[1]
    assert [message["role"] for message in prompts[1].messages[2:]] == ["assistant", "user"]


def test_a_trader_that_is_never_readable_is_stopped():
    with pytest.warns(UserWarning, match="5 replies in a row"):
        result = backtest(trader=lambda prompt: "Buy!")
    assert (len(result.cycles), result.stop_reason) == (3, "unreadable_replies")
    assert result.verdict.standing == "unknown"


def test_the_cycle_cap_is_not_silent():
    with pytest.warns(UserWarning, match="after 2 cycles"):
        result = backtest(max_cycles=2)
    assert (len(result.cycles), result.stop_reason) == (2, "max_cycles")


def test_a_reply_may_hold_numpy_numbers_but_must_be_a_reply():
    waiting = WAIT | {"nextTrigger": {"afterMinutes": np.int64(600)}}
    result = backtest(trader=lambda prompt: waiting)
    assert result.metrics["error_cycles"] == 0
    assert result.trades.empty and result.trades.net.sum() == 0
    with pytest.raises(TypeError, match="returned a NoneType"):
        backtest(trader=lambda prompt: None)


def with_cell(candles, column, value):
    return candles.assign(**{column: candles[column].mask(np.arange(len(candles)) == 5, value)})


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda c: c.close, "this is a Series"),
        (lambda c: c[:0], "0 rows"),
        (lambda c: c.reset_index(), "index does not hold times"),
        (lambda c: c.tz_localize(None), "no time zone"),
        (lambda c: c.set_axis(c.index.where(c.index != c.index[3])), "row 3 has no time"),
        (lambda c: c.drop(columns="low"), "no column low"),
        (lambda c: c.rename(columns=str.title), "it has Open, High, Low, Close, Volume"),
        (lambda c: c.assign(Spread=3), "it has Spread"),
        (lambda c: pd.concat([c, c.low], axis=1), "more than one column low"),
        (lambda c: c[::-1], "out of order"),
        (lambda c: pd.concat([c[:6], c[5:]]), "repeated in the row of 2024-03-04 00:05"),
        (lambda c: c[::5], "not M1: the nearest are 5 minutes apart"),
        (lambda c: c.shift(freq="59s"), "not a whole minute"),
        (lambda c: with_cell(c, "close", np.nan), "close is NaN or not a number in the row of 2"),
        (lambda c: with_cell(c, "high", np.inf), "high is NaN or not a number"),
        (
            lambda c: with_cell(c, "high", 1.0),
            "outside low and high in the row of 2024-03-04 00:05",
        ),
        (lambda c: with_cell(c, "low", 0), "not above 0"),
        (lambda c: c.assign(spread=0.00012), "not a whole number of points"),
        (lambda c: c.assign(spread=-1), "spread is negative"),
        (lambda c: c + 0.000004, "more than the spec's 5 digits"),
        (lambda c: c * 100, "far from any that EURUSD has had"),
        (lambda c: {"GBPUSD": c}, "none for EURUSD"),
    ],
)
def test_what_is_wrong_with_the_candles_is_named(spoil, said):
    assert said in str(refused(spoil(frame())))


@pytest.mark.parametrize(
    "restate",
    [
        lambda c: c.tz_convert("Asia/Kolkata"),
        lambda c: c.set_axis(c.index.as_unit("ns")),
        lambda c: c.astype("float32"),
        lambda c: c.astype(str),
        lambda c: c.convert_dtypes(dtype_backend="pyarrow"),
        lambda c: c * 3 / 3,
        lambda c: c.assign(symbol="EURUSD").rename(columns={"volume": "tick_volume"}),
        lambda c: {"eurusd": c},
    ],
)
def test_the_same_candles_in_another_form_give_the_same_trades(restate):
    pd.testing.assert_frame_equal(backtest(restate(frame())).trades, backtest().trades)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"capital": 99}, "capital_too_low"),
        ({"start": "03/05/2024"}, "dates_malformed"),
        ({"start": START}, "dates_malformed"),
        ({"start": "2024-03-05", "end": "2024-03-04"}, "dates_out_of_order"),
        ({"start": "2024-04-01", "end": "2024-04-02"}, "period_not_covered"),
        ({"end": "2024-03-08"}, "period_not_covered"),
        ({"spec": {"sprad": 3}}, "invalid_field"),
        ({"spec": {"GBPUSD": FULL_SPEC}}, "unknown_symbol"),
        ({"session": {"symbol": "ACME"}}, "spec_needed"),
        ({"session": {"data_package": None}}, "no_data_package"),
        ({"session": {"account": {"kind": "cash"}}}, "short_on_cash_account"),
        ({"session": {"account": {"currency": "NGN"}}}, "no_exchange_rate"),
        ({"session": {"blind": "auto", "instructions": "Buy at 1.1000."}}, "unmaskable_text"),
        (
            {
                "session": {
                    "playbooks": [SESSION["playbooks"][0] | {"context": {"profile": "required"}}]
                }
            },
            "missing_context",
        ),
    ],
)
def test_it_refuses_what_a_stored_run_refuses(arguments, code):
    assert [notice.code for notice in refused(**arguments).refusals] == [code]


def test_a_split_is_refused_unless_it_is_before_the_period():
    candles = frame()
    candles.loc[:"2024-03-04", [*PRICES]] *= 2
    stock = {"session": {"symbol": "ACME"}, "spec": FULL_SPEC}
    assert "looks like a split" in str(refused(candles, **stock))
    warnings = backtest(candles, start="2024-03-05", **stock).warnings
    assert "unresolved_split" in [notice.code for notice in warnings]


@pytest.mark.parametrize(
    ("start", "end", "first", "last"),
    [
        ("2024-03-05", "2024-03-05", "03-04 15:00", "03-05 14:59"),
        (date(2024, 3, 5), date(2024, 3, 5), "03-04 15:00", "03-05 14:59"),
        ("2024-03-05T00:00Z", datetime(2024, 3, 5, 6, tzinfo=UTC), "03-05 00:00", "03-05 05:59"),
        (pd.Timestamp("2024-03-05 12:00"), None, "03-05 03:00", "03-05 23:59"),
    ],
)
def test_times_with_no_offset_are_in_the_zone_of_the_index(start, end, first, last):
    equity = backtest(frame().tz_convert("Asia/Tokyo"), start=start, end=end).equity
    assert equity.time.iloc[[0, -1]].dt.strftime("%m-%d %H:%M").tolist() == [first, last]


def test_a_few_fields_amend_the_preset_and_a_full_spec_stands_alone():
    def spread(spec):
        result = backtest(spec=spec, end="2024-03-04T12:00")
        return round(-result.metrics.spread_cost / result.trades.lots.sum())

    specs = [None, {"spread": 20}, {"EURUSD": {"spread": 3}}, cortiq.SymbolSpec(**FULL_SPEC)]
    assert [*map(spread, specs)] == [8, 20, 3, 0]


def test_a_preset_takes_the_finer_digits_that_some_brokers_quote():
    gold = frame(price=2_000_000, digits=3)
    result = backtest(gold, lambda prompt: WAIT, {"symbol": "XAUUSD"})
    assert result.metrics.buy_and_hold_pct == round((gold.close.iloc[-1] / 2000 - 1) * 100, 4)
