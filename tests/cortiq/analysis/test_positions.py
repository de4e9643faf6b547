from cortiq.analysis.results import results
from cortiq.engine.replay import Replay
from cortiq.prompt.parser import parse_reply
from tests.builders import PLAIN, buy, candles, play, reply, scenario

TENTH = {"type": "CLOSE", "fraction": 0.1}


def test_banking_small_parts_of_a_loser_makes_no_wins():
    """Of 10 lots, 1 and 0.9 are banked and 8.1 stopped: -0.715 R. Then 1 lot wins 2 R."""
    bars = candles(100, 100, 105, 105, "105/105/90/100", 100, "100/120/100/120")
    steps = [[buy(lots=10, sl=90)], [TENTH], [TENTH], [], [buy(sl=90, tp=120)]]
    m = results(play(scenario(bars), *(reply(*s, afterMinutes=1) for s in steps))).metrics
    assert (m.trades, m.wins, m.losses, m.win_rate, m.long.win_rate) == (4, 1, 1, 50, 50)
    assert (m.net_profit, m.expectancy, m.average_win, m.average_loss) == (-51.5, -25.75, 20, -71.5)
    assert (m.expectancy_r, m.profit_factor) == (0.6425, round(20 / 71.5, 4))
    assert (m.longest_winning_streak, m.longest_losing_streak) == (1, 1)


def test_streaks_follow_the_order_in_which_positions_ended():
    bars = candles(100, 100, 101, 99, 102, 103)
    steps = [
        [buy(sl=90), buy(sl=90), buy(sl=90)],
        [TENTH | {"ticket": 1}],
        [{"type": "CLOSE", "ticket": 2}],
        [{"type": "CLOSE", "ticket": 3}],
    ]
    m = results(play(scenario(bars), *(reply(*s, afterMinutes=1) for s in steps))).metrics
    assert (m.longest_winning_streak, m.longest_losing_streak) == (2, 1)


def test_an_open_position_is_no_win_for_what_it_has_banked():
    replay = Replay(scenario(candles(100, 100, 105, 95, 95)))
    for action in (buy(lots=10, sl=90), TENTH):
        replay.advance()
        replay.act(parse_reply(reply(action, afterMinutes=1), PLAIN, 0))
    m = results(replay).metrics
    assert (m.net_profit, m.trades, m.wins, m.win_rate) == (5, 1, 0, None)
