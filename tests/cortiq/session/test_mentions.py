import pytest

from cortiq.session.mentions import missing_from_package
from services.starters.sample import starter_sessions
from tests.builders import session

PACKAGE = {
    "timeframes": [
        {"timeframe": "H1", "indicators": ["EMA(50)", "ATR(14)"]},
        {"timeframe": "M15", "indicators": ["RSI(14)", "Bollinger(20,2)"]},
    ],
    "levels": ["today"],
    "ranges": [{"name": "London morning", "start": "08:00", "end": "11:00"}],
}


def saying(text, **playbook):
    return session(playbooks=[{"name": "Dip", "entry": text} | playbook], data_package=PACKAGE)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Buy above VWAP, and sell below the daily vwap.", ["M15 VWAP"]),
        ("The H4 EMA(200) rises.", ["H4 candles", "H4 EMA(200)"]),
        ("Above the 20 EMA and EMA100.", ["M15 EMA(20)", "M15 EMA(100)"]),
        ("Buy when H1 is above the 20 EMA. Use the EMA(9).", ["H1 EMA(20)", "M15 EMA(9)"]),
        ("The EMA(9) rises, as H1 does; M15 is over the EMA(5).", ["H1 EMA(9)", "M15 EMA(5)"]),
        ("Above the 200-day moving average.", ["D1 SMA(200)"]),
        ("RSI(14) on the hourly is low, and the 7-period RSI.", ["H1 RSI(14)", "M15 RSI(7)"]),
        ("The 5-minute MACD turns.", ["M5 MACD(12,26,9)"]),
        ("The CCI turns. Use CCI(20).", ["M15 CCI(20)"]),
        ("Trail by the Parabolic SAR.", ["M15 SAR(0.02,0.2)"]),
        ("Enter on an M5 close.", ["M5 candles"]),
        ("Fade yesterday’s high or the daily pivot.", ["yesterday's levels", "pivots"]),
        ("Aim for the high of the previous week.", ["last week's levels"]),
        ("SL under the last swing low, TP at an H1 swing high.", ["M15 swings", "H1 swings"]),
        ("A sweep of the Asian low.", ["the Asia range (00:00 to 07:00)"]),
        ("The Asian range, from 01:00 to 06:00.", ["the Asia range (01:00 to 06:00)"]),
        ("RSI 70, 2 ATR, 1.5 ATRs, the 50 MA, the EMA and the Bollinger Bands (20).", []),
        ("Today's high, the London low and the hourly ATR.", []),
        ("A market may make a smart, necessary swing in the Asian hours.", []),
        ("EMA(5000) cannot be shown.", []),
    ],
)
def test_what_the_prose_names_and_the_package_lacks_is_found_and_added(text, names):
    missing = missing_from_package(made := saying(text))
    assert [*(missing.names if missing else ())] == names
    if missing:
        assert missing_from_package(made.replace(data_package=missing.package)) is None
        assert missing.package.timeframes[0].indicators[:2] == ("EMA(50)", "ATR(14)")


def test_it_goes_on_the_playbooks_entry_timeframe_with_the_parameters_default():
    made = session(
        playbooks=[{"name": "Dip", "entry_timeframe": "M5", "setup": "Above the EMA({period})."}],
        parameters=[{"name": "period", "type": "int", "default": 34}],
    )
    assert missing_from_package(made).names == ("M5 EMA(34)",)


def test_the_starters_lack_nothing():
    assert not any(map(missing_from_package, starter_sessions().values()))
