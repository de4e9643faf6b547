import pytest

from benchmarks.stopping import bill_and_stops
from cortiq.analysis.futility import FutilityTest, Tally
from cortiq.engine.replay import Replay
from cortiq.prompt.decision import Decision, Trigger
from cortiq.trading.orders import Action
from tests.builders import candles, scenario


@pytest.mark.parametrize(
    ("wins", "win", "losses", "risked", "shared", "futile"),
    [
        pytest.param(0, 1, 29, 1, 1, False, id="too few to judge"),
        pytest.param(0, 1, 30, 1, 1, True, id="enough to judge"),
        pytest.param(45, 1, 55, 1, 1, False, id="even stakes, just short of the boundary"),
        pytest.param(44, 1, 56, 1, 1, True, id="even stakes, just past it"),
        pytest.param(27, 2, 73, 1, 1, False, id="wins of 2 R, just short"),
        pytest.param(26, 2, 74, 1, 1, True, id="wins of 2 R, just past"),
        pytest.param(2, 8, 58, 1, 1, False, id="rare large wins may yet come"),
        pytest.param(5000, 1, 5000, 1, 1, False, id="breaking even"),
        pytest.param(900, 0.12, 100, 1, 1, False, id="slightly ahead on tiny wins"),
        pytest.param(44, 1, 56, 0, 1, True, id="no stops"),
        pytest.param(45, 1, 55, 0, 1, False, id="no stops, just short"),
        pytest.param(45, 1, 55, 10, 1, False, id="a far stop asks for no larger edge"),
        pytest.param(132, 1, 168, 1, 3, True, id="each bet made three times"),
        pytest.param(135, 1, 165, 1, 3, False, id="each bet made three times, just short"),
        pytest.param(0, 1, 87, 1, 3, False, id="too few independent ones"),
    ],
)
@pytest.mark.parametrize("unit", [1, 250])
def test_the_boundary(wins, win, losses, risked, shared, futile, unit):
    tally = Tally()
    for net in [win] * wins + [-1] * losses:
        tally.add(net * unit, risked * unit)
    assert tally.futile(shared) is futile


def test_uneven_wins_get_more_time_than_even_ones_of_the_same_sum():
    even, uneven = Tally(), Tally()
    for tally, wins in ((even, [2] * 26), (uneven, [1] * 24 + [14] * 2)):
        for net in wins + [-1] * 74:
            tally.add(net, risked=1)
    assert (even.futile(), uneven.futile()) == (True, False)


def test_a_loser_pays_under_a_quarter_and_an_edge_is_seldom_stopped():
    assert bill_and_stops("wins of 1 R", -0.2, 250, years=300)[0] < 25
    assert bill_and_stops("wins of 1 R", 0.15, 250, years=600)[1] <= 5


def buying_into_a_fall(actions):
    """The cycle at which it becomes futile, if any. Asking afresh must always say the same."""
    replay = Replay(scenario(candles(*(500 - minute for minute in range(130)))))
    following = FutilityTest(replay.portfolio)
    while replay.advance():
        assert following.futile() == FutilityTest(replay.portfolio).futile()
        if following.futile():
            return len(replay.cycles)
        held = replay.portfolio.positions
        replay.act(Decision(tuple(actions(held)), Trigger(after_minutes=1)))
    return None


BUY = Action("BUY", lots=0.1, sl=30_000)


def closing(held, **fields):
    return [Action("CLOSE", ticket=position.ticket, **fields) for position in held]


def test_it_stops_at_the_thirtieth_closed_loser():
    assert buying_into_a_fall(lambda held: [*closing(held), BUY]) == 31


def test_positions_that_are_open_together_count_as_one():
    assert buying_into_a_fall(lambda held: [*closing(held), BUY, BUY, BUY]) == 31


def test_a_position_counts_once_and_only_when_all_of_it_is_closed():
    def in_halves(held):
        whole = held and held[0].steps == held[0].fill.steps
        return closing(held, fraction=0.5) if whole else [*closing(held), BUY]

    assert buying_into_a_fall(in_halves) == 61
