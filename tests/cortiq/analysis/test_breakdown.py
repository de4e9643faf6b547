import numpy as np
import pytest

from cortiq.analysis.breakdown import break_down
from cortiq.analysis.rows import TradeRow
from cortiq.market.clock import HOUR, clock
from tests.builders import DAY, MONDAY, session

TWO = [{"name": "Break"}, {"name": "Fade"}]


def trade(order, net, opened=MONDAY, minutes=30, **fields):

    plain = {name: 0 for name, f in TradeRow.model_fields.items() if f.is_required()}
    own = {"order": order, "net": net, "r": net / 10, "lots": 1, "side": "BUY", "exit_reason": "SL"}
    times = {"open_time": opened, "close_time": opened + 60 * minutes}
    return TradeRow(**plain | own | times | fields)


def broken_down(trades, zone="UTC", playbooks=TWO):
    return break_down(trades, session(playbooks=playbooks), clock(zone))


def nets(groups):
    return {group.label: group.net for group in groups}


def test_a_position_counts_once_but_its_parts_on_their_own_days():
    parts = [
        trade(1, 6, lots=0.25, r=2.0, exit_reason="TP", mfe=7, mae=-1),
        trade(2, -10, MONDAY + DAY + 3 * HOUR, side="SELL"),
        trade(1, -9, minutes=2 * 1440, lots=0.75, r=-1.0, mfe=21, mae=-9),
    ]
    found = broken_down(parts)
    buys, _ = found.by["side"]
    assert (buys.trades, buys.net, buys.win_rate, buys.average_r) == (1, -3, 0, -0.25)
    assert nets(found.by["exit"]) == {"SL": -13}
    assert nets(found.by["symbol"]) == {"EURUSD": -13}
    assert [*nets(found.by["weekday"]).items()] == [("Monday", -3), ("Tuesday", -10)]
    assert nets(found.calendar) == {"2024-03-04": 6, "2024-03-05": -10, "2024-03-06": -9}
    assert dict(found.excursions[0]) == {
        "order": 1,
        "best": 28,
        "worst": -10,
        "net": -3,
        "risk": 12,
    }


def test_hours_are_on_the_given_clock_and_days_on_the_brokers():
    found = broken_down([trade(1, 5, MONDAY + 22 * HOUR)], "America/New_York")
    labels = [groups[0].label for groups in (found.by["hour"], found.by["weekday"], found.calendar)]
    assert labels == ["17:00", "Monday", "2024-03-05"]


@pytest.mark.parametrize(
    ("named", "playbooks", "label"),
    [
        ("FADE", TWO, "Fade"),
        (None, TWO, "Not named"),
        (None, TWO[:1], "Break"),
        ("Invented", TWO, "Invented"),
    ],
)
def test_a_trades_playbook(named, playbooks, label):
    found = broken_down([trade(1, 5, playbook=named)], playbooks=playbooks)
    assert nets(found.by["playbook"]) == {label: 5}


def test_results_in_r_are_rounded_to_halves_and_kept_within_the_ends():
    trades = [trade(n, 1, r=r) for n, r in enumerate([3.8, 4.2, 4.8, 40, None])]
    assert [(g.label, g.orders) for g in broken_down(trades).r_multiples] == [
        ("+4 R", (0, 1)),
        ("+4.5 R", ()),
        ("+5 R or more", (2, 3)),
    ]
    assert [each.risk for each in broken_down(trades[-2:]).excursions] == [0.02, None]
    assert broken_down(trades[-1:]).r_multiples == broken_down([]).r_multiples == []


def marked(results, playbooks, copies=1):
    trades = [
        trade(copies * n + copy, float(net), MONDAY + n * HOUR, playbook=name)
        for n, (net, name) in enumerate(zip(results, playbooks, strict=True))
        for copy in range(copies)
    ]
    groups = (group for each in broken_down(trades).by.values() for group in each)
    return {group.label: group.stands_out for group in groups if group.stands_out}


@pytest.mark.parametrize(
    ("count", "lead", "expected"),
    [(40, 2, {"Break": "better", "Fade": "worse"}), (40, 0.2, {}), (9, 50, {})],
)
def test_only_a_clear_difference_in_enough_trades_stands_out(count, lead, expected):
    results = np.tile([lead + 1, 1, lead - 1, -1], count)[: 2 * count]
    assert marked(results, ["Break", "Fade"] * count) == expected


def test_a_bet_made_five_times_over_is_no_more_evidence_than_once():
    assert marked([3, 1, 0, -2] * 4, ["Break", "Fade"] * 8, copies=5) == {}


def test_a_run_of_small_wins_is_noise_where_most_trades_are_small_wins():
    assert (
        marked([1] * 20 + [1, 1, 1, 1, 1, 1, 1, 1, 1, -9] * 20, ["Break"] * 20 + ["Fade"] * 200)
        == {}
    )
