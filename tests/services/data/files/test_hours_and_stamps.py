import numpy as np
import pytest

from cortiq.market.clock import DAY, MINUTE, clock, from_iso, naive
from cortiq.market.symbol import SymbolSpec
from services.data.files.answers import Answers
from services.data.files.candle_file import read_candle_files
from services.data.files.clocks import ClockQuestion
from services.data.files.stamps import StampsQuestion
from services.data.importing import import_candles
from services.store.market import find_symbol, load_candles

SPEC = SymbolSpec(digits=2, tick_size=0.01, tick_value=1, contract_size=100)
NEW_YORK = "America/New_York"
HEADER = "time,open,high,low,close,volume\n"
PLAIN = HEADER, "{:%Y-%m-%d %H:%M},5000,5001,4999,5000,7"
IN_UTC = HEADER, "{:%Y-%m-%d %H:%M}+00:00,5000,5001,4999,5000,7"
NINJATRADER = "", "{:%Y%m%d %H%M%S};5000;5001;4999;5000;7"
HISTDATA = "", "{:%Y%m%d %H%M%S};5000;5001;4999;5000;0"
METATRADER = "", "{:%Y.%m.%d,%H:%M},5000,5001,4999,5000,7"
TRADESTATION = (
    '"Date","Time","Open","High","Low","Close","Up","Down"\n',
    "{:%m/%d/%Y,%H:%M},5000,5001,4999,5000,4,3",
)


def hours(*spans, zone=NEW_YORK, days=5):
    """The starts of the bars of some weekdays. A span is in hours after midnight."""
    weekdays = [from_iso("2025-02-13T00:00Z") + day * DAY for day in (0, 1, 4, 5, 6, 7, 8, 11)]
    minutes = np.concatenate([np.arange(round(a * 60), round(b * 60)) for a, b in spans])
    return clock(zone).utcs(np.concatenate([day + minutes * MINUTE for day in weekdays[:days]]))


STOCK, FUTURE, FRAGMENT = hours((9.5, 16)), hours((-6, 17)), hours((13, 13.6), days=1)


@pytest.fixture
def take(home, tmp_path):
    def run(times, layout=PLAIN, zone="UTC", name="bars.csv", symbol="ACME", **answers):
        rows = (layout[1].format(naive(wall)) for wall in clock(zone).walls(times).tolist())
        (tmp_path / name).write_text(layout[0] + "\n".join(rows), encoding="utf-8")
        files = read_candle_files([tmp_path / name])
        return import_candles(home, files, symbol, Answers(spec=SPEC, **answers))

    return run


def stored(home):
    return load_candles(home, find_symbol(home, "ACME"))


@pytest.mark.parametrize(
    ("starts", "layout", "late"),
    [
        (FRAGMENT, NINJATRADER, True),
        (FRAGMENT, TRADESTATION, True),
        (FRAGMENT, (HEADER.replace("time", "Close time"), PLAIN[1]), True),
        (FRAGMENT + MINUTE, HISTDATA, False),
        (FRAGMENT + MINUTE, PLAIN, False),
        (STOCK, PLAIN, True),
        (STOCK, PLAIN, False),
        (STOCK, NINJATRADER, False),
        (STOCK[:390], PLAIN, True),
        (FUTURE, PLAIN, True),
        (FUTURE, PLAIN, False),
        # With the closing auction's print.
        (hours((9.5, 16.017)), PLAIN, False),
        # A broker that opens a minute late.
        (hours((1.017, 23.95), zone="UTC"), METATRADER, False),
    ],
)
def test_a_candle_is_stored_under_its_start(home, take, starts, layout, late):
    report = take(starts + MINUTE * late, layout, timezone="UTC")
    assert stored(home).time.tolist() == starts.tolist()
    assert any("Stamps: the end" in line for line in report.lines()) == late


@pytest.mark.parametrize(
    ("times", "layout"),
    [
        (hours((9.517, 15.9)), PLAIN),
        (hours((9.6, 16.017)), PLAIN),
        (hours((0, 24), zone="UTC", days=1) + MINUTE, PLAIN),
        (STOCK + MINUTE, METATRADER),
    ],
)
@pytest.mark.parametrize(("answer", "shift"), [("start", 0), ("end", MINUTE)])
def test_stamps_are_asked_about_where_sessions_only_hint(home, take, times, layout, answer, shift):
    with pytest.raises(StampsQuestion, match="--stamps"):
        take(times, layout, timezone="UTC")
    take(times, layout, timezone="UTC", stamps=answer)
    assert stored(home).time[0] == times[0] - shift


def test_stamps_that_the_sessions_contradict_are_obeyed_with_a_warning(home, take):
    (warning,) = take(STOCK, timezone="UTC", stamps="end").warnings
    assert (warning.code, stored(home).time[0]) == ("stamps_contradicted", STOCK[0] - MINUTE)


def test_a_ninjatrader_export_is_in_utc_unless_its_hours_say_otherwise(home, take):
    with pytest.raises(ClockQuestion):
        take(FUTURE + MINUTE, NINJATRADER, NEW_YORK, "MNQ 03-25.Last.txt")
    take(FRAGMENT + MINUTE, NINJATRADER, name="MNQ 03-25.Last.txt")
    assert stored(home).time[0] == FRAGMENT[0]


def test_an_end_stamped_hour_is_moved_back_an_hour(take):
    ends = (STOCK + MINUTE).reshape(5, -1)[:, [59, 119, 179, 239, 299, 359, 389]].ravel()
    report = take(ends, TRADESTATION, timezone="UTC")
    assert (report.first, report.warnings) == (STOCK[0], [])


def test_tradestation_volume_is_up_and_down_together(home, take):
    take(FRAGMENT, TRADESTATION, timezone="UTC")
    assert stored(home).volume[0] == 7


@pytest.mark.parametrize("symbol", ["ACME", "US500"])
@pytest.mark.parametrize(
    "times",
    [
        STOCK,
        FUTURE,
        hours((4, 20)),
        hours((-6, 16), days=8),
        hours((-7, 17), days=8),
        hours((8, 22), zone="Europe/Berlin", days=8),
        hours((9, 15.5), zone="Asia/Seoul"),
        hours((9, 13.5), zone="Asia/Taipei"),
    ],
    ids=["stock", "future", "extended", "early close", "no break", "Eurex", "Seoul", "Taipei"],
)
def test_true_utc_stamps_are_not_called_wrong(take, times, symbol):
    assert not take(times, IN_UTC, symbol=symbol).warnings


@pytest.mark.parametrize(
    ("times", "zone"),
    [
        (STOCK, NEW_YORK),
        (STOCK[:390], NEW_YORK),
        (STOCK, "NY+7"),
        (hours((4, 20)), NEW_YORK),
        (FUTURE, "America/Chicago"),
        (hours((9, 17.5), zone="Europe/Berlin"), "Europe/Berlin"),
        (hours((9, 11.5), (12.5, 15.5), zone="Asia/Tokyo"), "Asia/Tokyo"),
    ],
)
def test_the_clock_that_fits_an_exchange_s_hours_is_offered_first(take, times, zone):
    with pytest.raises(ClockQuestion) as question:
        take(times, zone=zone)
    assert question.value.fitting[0] == zone
    assert not take(times, zone=zone, timezone=zone).warnings


def test_new_york_hours_called_utc_are_warned_of(take):
    (warning,) = take(STOCK, zone=NEW_YORK, timezone="UTC").warnings
    assert (warning.code, NEW_YORK in warning.message) == ("timezone_contradicted", True)
