import pytest

from cortiq.analysis.bill import CycleUsage, bill_of, months_traded
from cortiq.session.provider import Price
from tests.builders import DAY, MONDAY, session

PRICE = Price(input=3, output=15, cache_read=0.3)
# They cost 0.0048, 0.006 and 0.018 at PRICE.
USAGE = [
    CycleUsage("M5 candle closed", "Wait", 2, 2000, 1000, 100, 0.0048),
    CycleUsage("H1 candle closed", "Opened", 1, 1000, 0, 200, 0.006),
    CycleUsage("trade event", "Managed", 1, 1000, 0, 1000, 0.018),
]


def costs(lines):
    return {line.name: line.cost for line in lines}


def test_each_way_of_splitting_adds_up_to_the_whole():
    bill = bill_of(USAGE, 0.0288, PRICE, months=0.1)
    assert costs(bill.by_wake_reason) == {"trade_event": 0.018, "candle_closed": 0.0108}
    assert costs(bill.by_activity) == {"acting": 0.024, "idle": 0.0048}
    assert costs(bill.by_token_kind) == {"input": 0.009, "cached": 0.0003, "output": 0.0195}
    assert [line.cycles for line in bill.by_wake_reason] == [1, 3]
    assert bill.month == 0.288


def test_a_month_is_at_full_price_where_the_replies_were_bought_at_half():
    bill = bill_of([each._replace(cost=each.cost / 2) for each in USAGE], 0.0144, PRICE, 0.1)
    assert (costs(bill.by_token_kind)["output"], bill.month) == (0.00975, 0.288)


def test_replies_bought_before_there_was_a_price_count_at_todays():
    bill = bill_of([each._replace(cost=0) for each in USAGE], 0.0288, PRICE, 0.1)
    assert costs(bill.by_activity) == {"acting": 0.024, "idle": 0.0048}


def test_without_a_price_there_are_only_tokens():
    bill = bill_of([each._replace(cost=0) for each in USAGE], None, None, 0.1)
    assert [(line.tokens, line.cost) for line in bill.by_activity] == [(3200, None), (2100, None)]
    assert bill.month is None


MORNINGS = {"start": "07:00", "end": "10:00"}


@pytest.mark.parametrize(
    ("hours", "days", "on_weekends", "weeks"),
    [
        (None, 2, False, 2 / 5),
        (None, 7, False, 1),
        (None, 2, True, 2 / 7),
        (MORNINGS, 0.5, False, 1 / 5),
        (MORNINGS, 12, False, 2),
        (MORNINGS | {"days": ["Monday"]}, 1, False, 1),
    ],
)
def test_a_month_goes_by_trading_hours(hours, days, on_weekends, weeks):
    end = MONDAY + int(days * DAY)
    months = months_traded(session(hours=hours), MONDAY, end, on_weekends=on_weekends)
    assert months == pytest.approx(weeks * 7 / 30.4375, rel=0.01)
