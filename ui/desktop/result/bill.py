"""Where a run's money went."""

from cortiq.analysis.bill import Bill
from ui.desktop import kit
from ui.desktop.kit import STRETCH, Label, column, row
from ui.presenters.bill import TITLE, bill_groups, month_note


class BillCard(kit.Card):
    """The card that splits the model's cost. A run that used no tokens has none."""

    def __init__(self) -> None:
        self.month, self._columns = Label("", "muted", wrap=True), row(spacing=32)
        super().__init__(TITLE, self.month, self._columns)
        self.groups: dict[str, kit.Facts] = {}

    def show_bill(self, bill: Bill) -> None:
        groups = bill_groups(bill)
        self.setVisible(bool(groups))
        self.month.setText(month_note(bill))
        for name, values in groups.items():
            if name not in self.groups:
                self.groups[name] = kit.Facts()
                self._columns.addLayout(
                    column(Label(name, "strong"), self.groups[name], STRETCH), 1
                )
            self.groups[name].set(values)
