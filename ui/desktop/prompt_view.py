"""A prompt, with its pictures."""

from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QWidget

from cortiq.prompt.request import Request
from ui.desktop.kit import STRETCH, Button, Dialog, Label, TextView, column, row, scrolled


class PromptView(QWidget):
    """Shows a request as the model got it."""

    def __init__(self) -> None:
        super().__init__()
        self._request: Request | None = None
        self.text = TextView()
        self._pictures = Button("Show its chart images", self._show_pictures, icon="image")
        column((self.text, 1), row(self._pictures, STRETCH), spacing=6, on=self)
        self._pictures.hide()

    def show_request(self, request: Request | None) -> None:
        self._request = request
        self.text.setPlainText(request.text if request else "")
        self._pictures.setVisible(bool(request and request.charts))

    def _show_pictures(self) -> None:
        from services.facade.results import render_chart

        labels = []
        for chart in self._request.charts if self._request else ():
            picture = QPixmap()
            picture.loadFromData(render_chart(chart))
            label = Label()
            labels.append(label)
            label.setPixmap(picture)
        dialog = Dialog(self, "What the model was shown", (scrolled(column(*labels)), 1))
        dialog.add_cancel("Close")
        dialog.resize(1100, 680)
        dialog.ask()
