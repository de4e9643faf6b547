"""The cases, and the selected one with its message, its chart and the model's reply."""

from PySide6.QtWidgets import QWidget

from cortiq.checks.categories import TITLES
from cortiq.session.session import Session
from services.facade.checks import STATUS_LABELS, CaseOverview
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.checks.case_chart import CaseChart
from ui.desktop.kit import Column, column, row

_TONES = {"passed": "success", "failed": "danger", "error": "danger", "unwritten": "warning"}


class CasesView(QWidget):
    """A suite's cases as a list, beside the details of the selected one."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._session: Session | None = None
        self._shown: object = None
        self.table: kit.Table[CaseOverview] = kit.Table(
            [
                Column(
                    "Outcome",
                    lambda e: STATUS_LABELS[e.outcome],
                    width=100,
                    chip=True,
                    tone=lambda e: _TONES.get(e.outcome),
                ),
                Column("Case", lambda each: each.case.name),
                Column(
                    "Category",
                    lambda each: TITLES[each.case.category],
                    width=200,
                    tone=lambda _: "muted",
                ),
                Column("Message", lambda each: each.message),
                Column(
                    "Took",
                    lambda e: f"{e.result.seconds:.1f} s" if e.result else "",
                    width=64,
                    right=True,
                ),
            ],
            lambda each: each.case.name,
            empty="The suite has no cases.",
        )
        self.table.verticalHeader().setDefaultSectionSize(30)
        self.chart, self.said = CaseChart(ctx), kit.TextView(mono=False)
        self.table.picked.connect(self._show)
        column((self.table, 1), (row((self.chart, 3), (self.said, 2)), 1), spacing=8, on=self)

    def show_cases(self, session: Session, cases: list[CaseOverview]) -> None:
        self._session = session
        self.table.set_rows(cases)
        if cases and self.table.current() is None:
            first = next((each for each in cases if each.outcome != "passed"), cases[0])
            self.table.select(first.case.name)
        if chosen := self.table.current():
            self._show(chosen)

    def _show(self, each: CaseOverview) -> None:
        if self._session and self._shown != (shown := (self._session, each)):
            self._shown, reply = shown, each.result.reply if each.result else None
            parts = (
                each.message or "Not run yet.",
                each.case.note,
                reply and f"The reply:\n{reply}",
            )
            self.said.setPlainText("\n\n".join(filter(None, parts)))
            self.chart.show_case(self._session, each.case, each.result)
