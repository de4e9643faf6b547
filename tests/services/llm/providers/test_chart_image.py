from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image, ImageColor

from cortiq.prompt.request import Chart, Mark
from services.llm.providers.chart_image import (
    FALLING,
    LINE_COLOURS,
    MARK_COLOURS,
    RISING,
    UNFINISHED_BAND,
    render_chart,
)

CHART = Chart(
    title="EURUSD M5",
    digits=5,
    labels=("08:00", "08:05", "08:10"),
    candles=((100, 140, 90, 130), (130, 135, 100, 110), (110, 150, 105, 145)),
    unfinished=False,
    lines=(),
)


def shows(chart, colour):
    pixels = Image.open(BytesIO(render_chart(chart))).getcolors(1 << 20)
    return ImageColor.getrgb(colour) in {rgb for _, rgb in pixels}


def test_equal_charts_give_equal_bytes():
    assert render_chart(CHART) == render_chart(replace(CHART))


def test_only_what_the_chart_holds_is_drawn():
    assert shows(CHART, RISING) and shows(CHART, FALLING)
    assert not shows(CHART, UNFINISHED_BAND) and not shows(CHART, LINE_COLOURS[0])
    assert shows(replace(CHART, unfinished=True), UNFINISHED_BAND)
    assert shows(replace(CHART, lines=(("EMA(2)", (None, 120, 125)),)), LINE_COLOURS[0])


@pytest.mark.parametrize(
    ("kind", "price", "drawn"),
    [("level", 120, True), ("level", 900, False), ("sl", 20, True), ("tp", 900, True)],
)
def test_orders_are_always_drawn_and_levels_where_they_are_in_sight(kind, price, drawn):
    assert shows(replace(CHART, marks=(Mark(kind, "It", price),)), MARK_COLOURS[kind]) == drawn


@pytest.mark.parametrize("count", [1, 2000])
def test_flat_candles_are_drawn_however_many(count):
    flat = replace(CHART, labels=("08:00",) * count, candles=((7, 7, 7, 7),) * count)
    assert shows(flat, RISING)
