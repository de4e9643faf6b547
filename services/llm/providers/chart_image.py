"""A candlestick picture for models with vision, drawn without a screen."""

import math
from io import BytesIO
from itertools import cycle, groupby

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cortiq.charting import LinearScale, candle_shapes, multiples, round_step, spaced
from cortiq.prompt.request import Chart, Mark

WIDTH, HEIGHT = 1024, 576
MARGIN, TOP, BOTTOM = 12, 60, HEIGHT - 34
INK, GRID, PAPER = "#111827", "#e5e7eb", "#ffffff"
RISING, FALLING, UNFINISHED_BAND = "#0a8f6c", "#d92d3a", "#fef3c7"
LINE_COLOURS = ("#1d4ed8", "#c2610c", "#7e22ce", "#0e7490", "#be185d", "#4b5563")
MARK_COLOURS = {"level": "#64748b", "entry": "#1e3a8a", "sl": "#991b1b", "tp": "#166534"}
DASH, LEADER, LABEL_HEIGHT = 6, 16, 17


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
        # Orders are always in sight. A distant level is not worth flattening the candles for.
        prices += [mark.price for mark in chart.marks if mark.kind != "level"]
        room = max((max(prices) - min(prices)) * 0.04, 1)
        self.scale = LinearScale(min(prices) - room, max(prices) + room, BOTTOM, TOP)
        self.right = WIDTH - round(self.width(self.price(max(prices)))) - 2 * MARGIN
        seen = (mark for mark in chart.marks if self.scale.low <= mark.price <= self.scale.high)
        self.marks = sorted(seen, key=lambda mark: -mark.price)
        labels = (round(self.width(self.label(mark))) + LEADER for mark in self.marks)
        self.left = MARGIN + min(max(labels, default=0), WIDTH // 3)
        self.pitch = (self.right - self.left) / len(chart.candles)

    def paint(self) -> None:
        if self.chart.unfinished:
            self.draw.rectangle((self.right - self.pitch, TOP, self.right, BOTTOM), UNFINISHED_BAND)
        self.price_axis()
        self.time_axis()
        self.draw.rectangle((self.left, TOP, self.right, BOTTOM), outline=INK)
        self.rules()
        self.candles()
        self.overlays()

    def x(self, index: int) -> int:
        return round(self.left + (index + 0.5) * self.pitch)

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
            self.draw.line((self.left, y, self.right, y), GRID)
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

    def rules(self) -> None:
        """Levels are dashed. Their labels stand left of the candles, each clear of the last."""
        wanted = [self.y(mark.price) for mark in self.marks]
        rows = spaced(wanted, LABEL_HEIGHT, TOP, HEIGHT - LABEL_HEIGHT / 2)
        for mark, y, row in zip(self.marks, wanted, rows, strict=True):
            colour = MARK_COLOURS[mark.kind]
            for x in range(self.left, self.right, 2 * DASH if mark.kind == "level" else DASH):
                self.draw.line((x, y, min(x + DASH, self.right), y), colour)
            self.draw.line((self.left - LEADER, row, self.left, y), colour)
            self.write(self.left - LEADER - 4, row, self.label(mark), "rm", colour)

    def label(self, mark: Mark) -> str:
        return f"{mark.label} {self.price(mark.price)}"
