import pytest

from services.runs.preflight.pace import Chances, Pace, likely_cycles

SEEN, AHEAD = Chances(days=10, beats=100, held=150), Chances(days=100, beats=400, held=900)


@pytest.mark.parametrize(
    ("cycles", "likely", "narrow"),
    [
        pytest.param(5, 50, False, id="skips days"),
        pytest.param(10, 100, True, id="sleeps"),
        pytest.param(55, 250, False, id="in between"),
        pytest.param(100, 400, True, id="asks at every close"),
        pytest.param(150, 900, True, id="always holds a position"),
        pytest.param(300, 1800, False, id="asks between closes"),
    ],
)
def test_a_model_keeps_its_place_among_the_kinds(cycles, likely, narrow):
    low, found, high = likely_cycles(Pace(cycles, SEEN), AHEAD)
    assert found == pytest.approx(likely)
    assert (high / found, found / low) == pytest.approx([1.25 if narrow else 1.66] * 2, abs=0.01)


def test_the_range_narrows_as_more_days_are_seen():
    assert Pace(550, Chances(100, 1000, 1500)).margin == 1.25


def test_an_unknown_model_may_be_of_any_kind():
    assert likely_cycles(None, AHEAD) == [70, 200, 800]
