"""Learning from a run: why it ended so, other exits, what could follow, and a review."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from services.facade.jobs import FINISHED
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.result.exits import ExitsView
from ui.desktop.result.outlook import OutlookView
from ui.desktop.result.review import ReviewView
from ui.desktop.result.why import WhyView
from ui.presenters.story import Story

QUESTIONS = {
    "why": "Why this result?",
    "exits": "Other exits",
    "outlook": "What could happen next",
    "review": "Review with AI",
}


class AnalysisTab(QWidget):
    """The result's tab with one view for each question. A view is made when it is first shown."""

    # With a caption, and the orders of the positions to list.
    trades_asked = Signal(str, object)
    # Other exits were looked at, so the verdict has more tries to count.
    tried = Signal()

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self._stack = ctx, QStackedWidget()
        self._story: Story | None = None
        self.views: dict[str, QWidget] = {}
        self.question = kit.Segmented(QUESTIONS)
        self._nothing = kit.EmptyState("chart-bar", "Nothing to analyse")
        self._stack.addWidget(self._nothing)
        kit.column(self.question, (self._stack, 1), spacing=10, on=self)
        self.question.changed.connect(self._show_view)

    def show_story(self, story: Story) -> None:
        if self._story and self._story.run.id != story.run.id:
            while self.views:
                self.views.popitem()[1].deleteLater()
            self.question.set_value("why")
        self._story = story
        self._show_view()

    def _show_view(self) -> None:
        story, question = self._story, self.question.value()
        assert story
        finished = story.run.status in FINISHED
        self.question.setVisible(finished and bool(story.trades))
        if not (finished and story.trades):
            why = "No trade was made." if finished else "The run has not finished yet."
            self._nothing.text.setText(why)
            return self._stack.setCurrentWidget(self._nothing)
        if question not in self.views:
            self.views[question] = self._view(question, story)
            self._stack.addWidget(self.views[question])
        return self._stack.setCurrentWidget(self.views[question])

    def _view(self, question: str, story: Story) -> QWidget:
        if question == "exits":
            return ExitsView(self._ctx, story.run.id, self.tried.emit)
        if question == "outlook":
            return OutlookView(self._ctx, story)
        view = (
            ReviewView(self._ctx, story.run.id)
            if question == "review"
            else WhyView(self._ctx, story)
        )
        view.trades_asked.connect(self.trades_asked)
        return view
