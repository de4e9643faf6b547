"""Stepping or playing through the cycles."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QSlider, QWidget

from ui.desktop.kit import Button, Label, Select, row

_SPEEDS = {700: "1×", 230: "3×", 70: "10×"}


class Playback(QWidget):
    """The controls that rewind a run to a cycle and play on from there."""

    # With the cycle up to which the run is shown, or None for all of it.
    moved = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.cycle: int | None = None
        self.start_from = 1
        self.slider, self._label = QSlider(Qt.Orientation.Horizontal), Label("", "caption")
        self._speed, self._timer = Select(_SPEEDS), QTimer(self)
        self._speed.setFixedWidth(72)
        self._speed.setAccessibleName("Speed")
        self.slider.setAccessibleName("Playback")
        self.slider.setMinimum(1)
        self._play = Button("", self.toggle, kind="ghost", icon="play", tip="Play or pause")
        self._leave = Button("Show all", self.leave, kind="ghost")
        steps = []
        for way, icon, tip, key in (
            (-1, "skip-back", "Previous cycle", ","),
            (1, "skip-forward", "Next cycle", "."),
        ):
            steps.append(Button("", partial(self.step, way), kind="ghost", icon=icon, tip=tip))
            QShortcut(QKeySequence(f"Ctrl+{key}"), self).activated.connect(partial(self.step, way))
        row(
            steps[0],
            self._play,
            steps[1],
            6,
            (self.slider, 1),
            6,
            self._label,
            self._leave,
            4,
            self._speed,
            spacing=2,
            on=self,
        )
        self.slider.valueChanged.connect(self.go_to)
        self._timer.timeout.connect(partial(self.step, 1))
        self._speed.activated.connect(lambda: self._timer.setInterval(self._speed.value()))

    def set_count(self, count: int) -> None:
        self.setEnabled(count > 0)
        self._describe(max(count, 1))

    def toggle(self) -> None:
        if self._timer.isActive():
            return self._stop()
        if self.cycle in (None, self.slider.maximum()):
            self.go_to(self.start_from if self.start_from < self.slider.maximum() else 1)
        self._timer.start(self._speed.value())
        return self._play.set("", "pause")

    def step(self, way: int) -> None:
        """The first step goes to the selected cycle."""
        self.go_to(self.start_from if self.cycle is None else self.cycle + way)

    def go_to(self, number: int) -> None:
        self.cycle = min(max(number, 1), self.slider.maximum())
        if self.cycle == self.slider.maximum():
            self._stop()
        self._describe(self.slider.maximum())
        self.moved.emit(self.cycle)

    def leave(self) -> None:
        self._stop()
        if self.cycle is not None:
            self.cycle = None
            self._describe(self.slider.maximum())
            self.moved.emit(None)

    def hideEvent(self, event: QHideEvent) -> None:
        self._stop()

    def _stop(self) -> None:
        self._timer.stop()
        self._play.set("", "play")

    def _describe(self, count: int) -> None:
        self.slider.blockSignals(True)
        self.slider.setMaximum(count)
        self.slider.setValue(self.cycle or count)
        self.slider.blockSignals(False)
        hidden = f"Cycle {self.cycle or 0:,} of {count:,}, future hidden"
        self._label.setText(hidden if self.cycle else "Playback")
        self._leave.setVisible(self.cycle is not None)
