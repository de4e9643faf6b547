import random

import pytest

from cortiq.analysis.results import trade_rows
from cortiq.analysis.review import SAMPLED, Dossier
from cortiq.prompt.masking import Mask
from tests import traders
from tests.builders import FOREX, scenario, walk
from tests.reviewed_runs import advice, change


@pytest.fixture(scope="module")
def dossier():
    replay = traders.trade(scenario(walk(4), FOREX), traders.brackets, random.Random(1))
    masks = {"EURUSD": Mask(FOREX, 10_000)}
    return Dossier(replay.scenario.session, {}, 10_000, [*trade_rows(replay)], masks)


def test_the_sample_has_as_many_winners_as_losers_with_the_largest_of_each(dossier):
    nets, everything = [p[0].net for p in dossier.sample], [trade.net for trade in dossier.trades]
    assert [net > 0 for net in nets] == [True] * SAMPLED + [False] * SAMPLED
    assert (min(nets), max(nets)) == (min(everything), max(everything))


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"playbook": 0}, "no playbook 0"),
        ({"playbook": 2}, "no playbook 2"),
        ({"trades": [10**6]}, "none of the trades"),
        ({"text": "Enter on a close outside the range."}, "changes nothing"),
        ({"text": "Wait {pause} minutes."}, "not a parameter"),
        ({"text": "Sell above 1.1842."}, "1.1842"),
        ({"text": "Skip 8 March."}, "8 March"),
        ({"field": "risk"}, "already changed"),
    ],
)
def test_an_unfit_change_is_dropped_with_its_cause(dossier, fields, why):
    shown = [dossier.sample[0][0].order]
    found = dossier.read(advice(change(shown, field="risk"), change(shown) | fields))
    assert [each.field for each in found.changes] == ["risk"] and why in found.dropped[0]


def test_there_are_at_most_three_changes(dossier):
    shown = [dossier.sample[0][0].order]
    found = dossier.read(
        advice(*(change(shown, field=f) for f in ("bias", "setup", "risk", "entry")))
    )
    assert len(found.changes) == 3 and "1 more" in found.dropped[0]
