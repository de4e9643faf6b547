"""A forward test inside the range that its backtest predicts."""

from cortiq.analysis.tracking import Tracking
from ui.desktop import kit
from ui.desktop.charts.fan_plot import FanPlot
from ui.desktop.kit import Label, column, row
from ui.presenters import forward


class TrackingCard(kit.Card):
    """Hidden for a run that has no backtest to be compared with."""

    def __init__(self) -> None:
        self.message, self._note = Label("", wrap=True), Label("", "muted", wrap=True)
        self._plot, self.figures = column(), kit.Facts()
        self._shown: Tracking | None = None
        beside = row((self._plot, 3), (self.figures, 2), spacing=24)
        super().__init__(forward.TITLE, self.message, beside, self._note)
        self.hide()

    def show_tracking(self, tracking: Tracking | None) -> None:
        self.setVisible(bool(tracking))
        if not tracking or tracking == self._shown:
            return
        self._shown = tracking
        self.message.set(tracking.message, "" if tracking.place == "inside" else "warning")
        self._note.setText(forward.range_note(tracking))
        _, *rows = forward.pace_table(tracking)
        self.figures.set({name: f"{own}  (backtest: {then})" for name, own, then in rows})
        fan = FanPlot(tracking.range_pct, tracking.return_pct)
        fan.setFixedHeight(180)
        kit.clear(self._plot)
        self._plot.addWidget(fan)
