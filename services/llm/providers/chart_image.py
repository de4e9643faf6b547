"""A candlestick picture for models with vision, drawn without a screen."""

import math
from io import BytesIO
from itertools import cycle, groupby

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cortiq.charting import LinearScale, candle_shapes, multiples, round_step
from cortiq.prompt.request import Chart

WIDTH, HEIGHT = 1024, 576
MARGIN, TOP, BOTTOM = 12, 60, HEIGHT - 34
INK, GRID, PAPER = "#111827", "#e5e7eb", "#ffffff"
RISING, FALLING, UNFINISHED_BAND = "#0a8f6c", "#d92d3a", "#fef3c7"
LINE_COLOURS = ("#1d4ed8", "#c2610c", "#7e22ce", "#0e7490", "#be185d", "#4b5563")


def render_chart(chart: Chart) -> bytes:
    """The chart as a PNG. Equal charts give equal bytes."""
    image = Image.new("RGB", (WIDTH, HEIGHT), PAPER)
    draw = ImageDraw.Draw(image)
    draw.text((MARGIN, 8), chart.title, INK, ImageFont.load_default(20))
    if chart.candles:
        _Plot(chart, draw).paint()
    png = BytesIO()
    image.save(png, "PNG", compress_level=3)
    return png.getvalue()


class _Plot:
    """Draws one chart. Prices are in points, and places in pixels."""

    def __init__(self, chart: Chart, draw: ImageDraw.ImageDraw) -> None:
        self.chart, self.draw = chart, draw
        self.font = ImageFont.load_default(15)
        prices = [price for candle in chart.candles for price in candle]
        prices += [price for _, line in chart.lines for price in line if price is not None]
        room = max((max(prices) - min(prices)) * 0.04, 1)
        self.scale = LinearScale(min(prices) - room, max(prices) + room, BOTTOM, TOP)
        self.right = WIDTH - round(self.width(self.price(max(prices)))) - 2 * MARGIN
        self.pitch = (self.right - MARGIN) / len(chart.candles)

    def paint(self) -> None:
        if self.chart.unfinished:
            self.draw.rectangle((self.right - self.pitch, TOP, self.right, BOTTOM), UNFINISHED_BAND)
        self.price_axis()
        self.time_axis()
        self.draw.rectangle((MARGIN, TOP, self.right, BOTTOM), outline=INK)
        self.candles()
        self.overlays()

    def x(self, index: int) -> int:
        return round(MARGIN + (index + 0.5) * self.pitch)

    def y(self, points: float) -> int:
        return round(float(self.scale(points)))

    def price(self, points: float) -> str:
        return f"{points / 10**self.chart.digits:.{self.chart.digits}f}"

    def width(self, text: str) -> float:
        return self.draw.textlength(text, self.font)

    def write(self, x: float, y: float, text: str, anchor: str, colour: str = INK) -> None:
        self.draw.text((x, y), text, colour, self.font, anchor)

    def price_axis(self) -> None:
        low, high = self.scale.low, self.scale.high
        close = self.chart.candles[-1][3]
        last = self.y(close)
        for points in multiples(round_step(max((high - low) / 10, 1)), low, high):
            y = self.y(points)
            self.draw.line((MARGIN, y, self.right, y), GRID)
            if abs(y - last) > 18:
                self.write(self.right + 8, y, self.price(points), "lm")
        self.draw.rectangle((self.right, last - 10, WIDTH - 6, last + 10), INK)
        self.write(self.right + 8, last, self.price(close), "lm", PAPER)

    def time_axis(self) -> None:
        labels = self.chart.labels
        widest = self.width(max(labels, key=len))
        for index in range(len(labels) - 1, -1, -math.ceil((widest + 28) / self.pitch)):
            x = self.x(index)
            if x >= widest / 2:
                self.draw.line((x, TOP, x, BOTTOM), GRID)
                self.draw.line((x, BOTTOM, x, BOTTOM + 5), INK)
                self.write(min(x, WIDTH - widest / 2 - 2), BOTTOM + 9, labels[index], "ma")

    def candles(self) -> None:
        half = min(int(self.pitch * 0.35), 14)
        shapes = candle_shapes(np.transpose(self.chart.candles), self.scale)
        for index, (*rows, rising) in enumerate(zip(*shapes, strict=True)):
            wick_top, top, bottom, wick_bottom = map(round, rows)
            x, colour = self.x(index), RISING if rising else FALLING
            hollow = self.chart.unfinished and index == len(self.chart.candles) - 1
            body = (x - half, top, x + half, bottom)
            self.draw.line((x, wick_top, x, wick_bottom), colour, 3 if half > 7 else 1)
            self.draw.rectangle(body, PAPER if hollow else colour, colour)
        if self.chart.unfinished:
            self.write(self.right, 18, "Hollow candle on yellow: unfinished", "rm")

    def overlays(self) -> None:
        legend: float = MARGIN
        for (label, values), colour in zip(self.chart.lines, cycle(LINE_COLOURS)):
            for _, run in groupby(enumerate(values), lambda item: item[1] is None):
                points = [(self.x(i), self.y(value)) for i, value in run if value is not None]
                self.draw.line(points, colour, 2, "curve")
            self.draw.line((legend, 46, legend + 18, 46), colour, 3)
            self.write(legend + 24, 46, label, "lm", colour)
            legend += self.width(label) + 42
