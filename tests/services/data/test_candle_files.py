import zipfile
from datetime import UTC, datetime

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cortiq.errors import RefusedError
from cortiq.market.candles import PRICES
from cortiq.market.clock import clock, from_iso, naive
from cortiq.market.presets import find_preset
from services.data.exporting import export_candles
from services.data.files.answers import Answers
from services.data.files.candle_file import read_candle_files
from services.data.files.clocks import ClockQuestion
from services.data.importing import import_candles
from services.data.symbols import SpecQuestion
from services.runs.preflight.request import RunRequest
from services.runs.report import replayed
from services.store.market import find_symbol, load_candles
from tests.builders import MONDAY, session, walk

BARS = walk(1, start=from_iso("2024-03-14T00:00Z"))[:90]
# Three weeks around the American change of clocks.
WEEKS = walk(21, start=from_iso("2024-03-02T00:00Z"))
MT5 = "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>"
MT4 = "{t:%Y.%m.%d,%H:%M},{o},{h},{l},{c},{v}"
# Each has its header, its row, the clock that it is written in, and whether it names that clock.
LAYOUTS = {
    "MetaTrader 5": (MT5, "{t:%Y.%m.%d\t%H:%M:%S}\t{o}\t{h}\t{l}\t{c}\t{v}\t0\t7", "NY+7", False),
    "MetaTrader 4": ("", MT4, "NY+7", False),
    "copy_rates": (
        "time,open,high,low,close,tick_volume,spread,real_volume",
        "{s},{o},{h},{l},{c},{v},7,0",
        "NY+7",
        False,
    ),
    "HistData": ("", "{t:%Y%m%d %H%M%S};{o};{h};{l};{c};0", "America/New_York", False),
    "Dukascopy": (
        "Gmt time,Open,High,Low,Close,Volume",
        "{t:%d.%m.%Y %H:%M:%S}.000,{o},{h},{l},{c},{v}",
        "UTC",
        True,
    ),
    "Dukascopy, local": (
        "Local time,Open,High,Low,Close,Volume",
        "{t:%d.%m.%Y %H:%M:%S}.000 GMT+0200,{o},{h},{l},{c},{v}",
        "UTC+2",
        True,
    ),
    "Binance": ("", "{s}000,{o},{h},{l},{c},{v},{s}999,1,2,3,4,0", "UTC", True),
    "Binance, µs": ("", "{s}000000,{o},{h},{l},{c},{v},{s}999999,1,2,3,4,0", "UTC", True),
    "TradingView": (
        "time,open,high,low,close,MA,Volume",
        "{t:%Y-%m-%dT%H:%M:%S}-06:00,{o},{h},{l},{c},NaN,{v}",
        "UTC-6",
        True,
    ),
    "American dates": (
        "Date,Open,High,Low,Close",
        "{t:%m/%d/%Y %I:%M %p},{o},{h},{l},{c}",
        "UTC",
        False,
    ),
}


def lines(row=MT4, zone="NY+7", bars=BARS):
    prices = zip(*(getattr(bars, name) / 1e5 for name in PRICES), strict=True)
    walls = clock(zone).walls(bars.time).tolist()
    return [
        row.format(
            t=naive(s), s=s, v=int(v), **{k: f"{p:.5f}" for k, p in zip("ohlc", four, strict=True)}
        )
        for s, v, four in zip(walls, bars.volume, prices, strict=True)
    ]


@pytest.fixture
def take(home, tmp_path):
    """Imports files, each given as its lines or as a path."""

    def run(*files, symbol="EURUSD", encoding="utf-8", **answers):
        paths = []
        for number, file in enumerate(files):
            paths.append(tmp_path / f"{number}.csv" if isinstance(file, list) else file)
            if isinstance(file, list):
                paths[-1].write_text("\n".join(file) + "\n", encoding=encoding)
        return import_candles(home, read_candle_files(paths), symbol, Answers(**answers))

    return run


def prices_of(bars):
    return [getattr(bars, name).tolist() for name in ("time", *PRICES)]


def stored(home):
    return prices_of(load_candles(home, find_symbol(home, "EURUSD")))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_source_gives_the_same_candles(home, take, layout):
    header, row, zone, written = LAYOUTS[layout]
    take([header] * bool(header) + lines(row, zone), timezone=None if written else zone)
    assert stored(home) == prices_of(BARS)


@pytest.mark.parametrize(
    "resave",
    [
        lambda rows: [
            row.replace("\t", ";").replace("1.1", "1,1").replace("1.0", "1,0") for row in rows
        ],
        lambda rows: [row.replace("\t", ",").lower() for row in rows],
        lambda rows: ["EURUSD, one minute", "", *rows[:9], "\t" * 8, "", *rows[9:]],
        lambda rows: [row.replace("2024.03.14", "14/03/2024") for row in rows],
        lambda rows: [rows[0], *rows[:0:-1]],
    ],
    ids=["decimal commas", "lower case", "title and empty rows", "day first", "newest first"],
)
def test_a_trip_through_a_spreadsheet_changes_nothing(home, take, resave):
    take(resave([MT5, *lines(LAYOUTS["MetaTrader 5"][1])]), timezone="NY+7", encoding="utf-16")
    assert stored(home) == prices_of(BARS)


def test_zips_and_parquet_import_together_in_any_order(home, take, tmp_path):
    with zipfile.ZipFile(tmp_path / "late.zip", "w") as archive:
        archive.writestr("late.csv", "\n".join(lines(bars=BARS[40:])))
    early = {name: getattr(BARS[:50], name) / 1e5 for name in PRICES}
    early |= {
        "time": pd.to_datetime(BARS.time[:50], unit="s", utc=True),
        "volume": BARS.volume[:50],
    }
    pd.DataFrame(early).to_parquet(tmp_path / "early.parquet")
    report = take(tmp_path / "late.zip", tmp_path / "early.parquet", timezone="NY+7")
    assert (stored(home), report.duplicates) == (prices_of(BARS), 10)


def test_ticks_become_bid_candles_with_their_spread(home, take):
    ticks = ["00:00:01,1.10000,1.10009", "00:00:20,1.10030,1.10037", "00:00:59,1.09990,1.09998"]
    ticks += ["00:01:00,1.10010,1.10022"]
    take(["time,bid,ask", *(f"2024-03-04 {tick}" for tick in ticks)], timezone="UTC")
    first = load_candles(home, find_symbol(home, "EURUSD"))
    assert [column[0] for column in prices_of(first)] == [MONDAY, 110000, 110030, 109990, 109990]
    assert 7 <= first.spread[0] <= 9 < first.spread[1] == 12


def test_an_export_imports_again_as_the_same_candles(home, take, tmp_path):
    take(lines(), timezone="NY+7")
    export_candles(home, "EURUSD", tmp_path / "out.csv")
    merged = take(tmp_path / "out.csv").merged
    assert (merged.added, merged.replaced, merged.unchanged) == (0, 0, len(BARS))


@pytest.mark.parametrize("zone", ["NY+7", "Europe/Athens", "America/New_York"])
def test_the_clock_is_asked_for_with_those_that_fit_and_then_remembered(home, take, zone):
    file = lines(zone=zone, bars=WEEKS)
    with pytest.raises(ClockQuestion) as question:
        take(file)
    assert zone in question.value.fitting and "UTC" not in question.value.fitting
    assert not find_symbol(home, "EURUSD")
    assert not take(file, timezone=zone).warnings
    assert take(file).merged.unchanged == len(WEEKS)


def test_an_answer_that_the_weekends_contradict_is_warned_of(take):
    (warning,) = take(lines(bars=WEEKS), timezone="UTC").warnings
    assert (warning.code, "NY+7" in warning.message) == ("timezone_contradicted", True)


@pytest.mark.parametrize(
    "bad",
    [
        "2024.03.14,09:00,1.10000,1.09000,1.10000,1.10000,5",
        "2024.03.14,09:00,1.10000,oops,1.10000,1.10000,5",
        "2024.03.14,09:00,1.10000,1.1",
        "2024.13.44,09:00,1.10000,1.10000,1.10000,1.10000,5",
    ],
)
def test_a_bad_line_stops_everything_unless_it_is_skipped(home, take, bad):
    file = [*lines(), bad]
    with pytest.raises(RefusedError, match="line 91"):
        take(file, timezone="NY+7")
    assert not find_symbol(home, "EURUSD")
    assert take(file, timezone="NY+7", skip_bad_lines=True).bad.count == 1
    assert stored(home) == prices_of(BARS)


def test_a_repeated_minute_with_other_prices_is_refused(take):
    with pytest.raises(RefusedError, match="line 91"):
        take([*lines(), *lines(bars=BARS[3:4].shifted(5))], timezone="NY+7")


@pytest.mark.parametrize(
    ("bars", "row", "words"),
    [
        (WEEKS[::15], MT4, "M1"),
        (BARS.shifted(200_000_000), MT4, "instrument"),
        (BARS, "{t:%Y.%m.%d,%H:%M},{o}7,{h}7,{l}7,{c}7,{v}", "digits"),
    ],
)
def test_other_bars_and_other_prices_are_never_taken_in(take, bars, row, words):
    with pytest.raises(RefusedError, match=words):
        take(lines(row, bars=bars), timezone="NY+7")


def test_flat_filler_is_dropped_and_a_hole_is_a_gap(home, take):
    kept = [*lines(bars=WEEKS[:3000]), *lines(bars=WEEKS[3100:])]
    filler = "2024.03.09,12:00,1.10000,1.10000,1.10000,1.10000,0"
    report = take([*kept, filler], timezone="NY+7")
    assert (report.filler, [gap.minutes for gap in report.gaps]) == (1, [100])


def test_an_unknown_symbol_is_asked_about_and_suffixes_are_seen_through(take):
    with pytest.raises(SpecQuestion):
        take(lines(), symbol="WHEAT", timezone="NY+7")
    names = ["EURUSD.m", "eur/usd", "GOLD", "#US30cash"]
    assert [find_preset(name).name for name in names] == ["EURUSD", "EURUSD", "XAUUSD", "US30"]


def test_a_later_import_leaves_an_old_run_as_it_was(home, take, backtests):
    take(lines(bars=WEEKS[:3000]), timezone="NY+7")
    run_id = backtests.start(RunRequest(session(), MONDAY, MONDAY + 86_400))
    backtests.job(run_id).result()
    before = replayed(home, run_id).report()
    assert (
        take(lines(bars=WEEKS[:3000].shifted(3)), timezone="NY+7", replace=True).merged.replaced
        == 3000
    )
    assert before.trades and replayed(home, run_id).report() == before


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=120)
@given(
    st.sampled_from(list(LAYOUTS)),
    st.lists(st.tuples(st.integers(0, 700), st.binary(max_size=4)), max_size=4),
)
def test_a_damaged_file_is_imported_or_refused_and_never_crashes(take, tmp_path, layout, damage):
    header, row, zone, _ = LAYOUTS[layout]
    content = bytearray("\n".join([header, *lines(row, zone, BARS[:12])]).encode())
    for place, junk in damage:
        content[place : place + 2] = junk
    (tmp_path / "damaged.csv").write_bytes(content)
    try:
        report = take(tmp_path / "damaged.csv", timezone=zone)
    except RefusedError as error:
        assert str(error)
    else:
        assert datetime.fromtimestamp(report.first, UTC).year > 1970
