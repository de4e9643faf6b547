import pytest

from cortiq.charting import (
    LinearScale,
    candle_shapes,
    multiples,
    round_step,
    spaced,
    tick_label,
    would_flatten,
)


@pytest.mark.parametrize(
    ("least", "step"), [(1, 1), (1.01, 2), (2, 2), (2.01, 5), (5, 5), (5.01, 10), (3e-4, 5e-4)]
)
def test_steps_are_one_two_or_five_times_a_power_of_ten(least, step):
    assert round_step(least) == pytest.approx(step)


def test_ticks_are_the_multiples_within_the_axis():
    assert multiples(5, -7, 10) == [-5, 0, 5, 10]


@pytest.mark.parametrize(
    ("value", "step", "label"),
    [(12000, 500, "12,000"), (1.085, 0.001, "1.085"), (-1e-9, 0.5, "0.0")],
)
def test_a_label_has_the_decimals_of_its_step(value, step, label):
    assert tick_label(value, step) == label


def test_a_body_spans_open_and_close_whichever_is_higher():
    opens, highs, lows, closes = [2, 8, 5], [9, 9, 5], [1, 1, 5], [8, 2, 5]
    shapes = candle_shapes([opens, highs, lows, closes], LinearScale(0, 10, 100, 0))
    assert [*zip(*shapes, strict=True)] == [
        (10, 20, 80, 90, True),
        (10, 20, 80, 90, False),
        (50, 50, 50, 50, True),
    ]


@pytest.mark.parametrize(
    ("wanted", "rows"),
    [
        ([70, 20], [70, 20]),
        ([52, 50, 50], [70, 50, 60]),
        ([0, 1], [5, 15]),
        ([99, 100], [85, 95]),
    ],
)
def test_tags_keep_clear_of_each_other_and_of_the_edges(wanted, rows):
    assert spaced(wanted, 10, 0, 100) == rows


@pytest.mark.parametrize(
    ("curve", "other", "flattened"),
    [
        ([100, 110], [100, 120], False),
        ([100, 110], [100, 121], True),
        ([100, 110], [89, 100], True),
        ([100, 100], [100, 200], False),
        ([], [], False),
    ],
)
def test_a_curve_keeps_half_of_the_height(curve, other, flattened):
    assert would_flatten(curve, other) is flattened
