"""A run's review with AI: its changes as diffs, and their test on the days that it did not see."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from cortiq.analysis.review import PlaybookChange
from cortiq.wording import counted
from services.facade.backtests import Estimate, RunRequest, preflight
from services.facade.jobs import FINISHED
from services.facade.review import (
    Review,
    ReviewJob,
    ReviewTest,
    accept_changes,
    change_diff,
    find_review,
    note_test,
    request_for_test,
    review_test,
)
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.checks.repair_view import add_change
from ui.desktop.kit import STRETCH, Button, Card, Label, column, row
from ui.desktop.result.asking import AskModel
from ui.desktop.spending import ask_to_spend
from ui.presenters import estimates, review

TITLE, COMPARE = "Review with AI", "Compare old and new"


class ReviewView(QWidget):
    """Offers a review of one finished run, or shows the one that it has."""

    # With a caption, and the orders of the positions to list.
    trades_asked = Signal(str, object)

    def __init__(self, ctx: AppContext, run_id: str) -> None:
        super().__init__()
        self._ctx, self._run_id, self._cards = ctx, run_id, column()
        self._test: ReviewTest | None = None
        column(kit.scrolled(column(self._cards, STRETCH, margins=(0, 0, 8, 0))), on=self)
        ctx.runs_changed.connect(self._follow_test)
        self._read()

    def _read(self) -> None:
        home, run_id = self._ctx.home, self._run_id

        def read() -> tuple[Review | None, ReviewTest | None]:
            found = find_review(home, run_id)
            return found, review_test(home, run_id, found) if found else None

        self._ctx.call(read, lambda found: self._show(*found), owner=self, latest="review")

    def _follow_test(self) -> None:
        now = {(run.id, run.status) for run in self._ctx.runs}
        if self._test and (self._test.run_id, self._test.status) not in now:
            self._read()

    def _show(self, found: Review | None, test: ReviewTest | None) -> None:
        self._test = test
        kit.clear(self._cards)
        if not found:
            job = partial(ReviewJob, self._ctx.home, self._run_id)
            ask = AskModel(self._ctx, TITLE, job, review.offer, self._read)
            self._cards.addWidget(Card(TITLE, Label(review.ABOUT_REVIEW, wrap=True), ask))
            return
        said = Label(review.headline(found), "heading", wrap=True), Label(found.summary, wrap=True)
        dropped = (kit.Banner(why, "warning") for why in found.dropped)
        self._cards.addWidget(Card("", *said, *dropped))
        for number, change in enumerate(found.changes, 1):
            self._cards.addWidget(self._change(number, change, number in found.accepted))
        if found.changes:
            self._cards.addWidget(self._comparison(found, test))

    def _change(self, number: int, change: PlaybookChange, accepted: bool) -> Card:
        details = column(spacing=6)
        add_change(details, change.reason, change_diff(change))
        trades = Button(
            f"Show {counted(len(change.orders), 'trade')}",
            partial(self.trades_asked.emit, f"Behind change {number}", change.orders),
            kind="ghost",
        )
        accept = Button("Accepted" if accepted else "Accept", partial(self._accept, number))
        accept.setAccessibleName(f"Accept change {number}")
        accept.setEnabled(not accepted)
        card = Card(review.title(number, change), details)
        card.buttons.addLayout(row(trades, accept))
        return card

    def _comparison(self, found: Review, test: ReviewTest | None) -> Card:
        said = review.outcome(found, test) if test else review.CAUTION
        card = Card("Is it really better?", Label(said, "strong", wrap=True))
        if test:
            opener = partial(self._ctx.open_run, test.run_id)
            card.buttons.addWidget(Button("Open its run", opener, kind="ghost"))
        answered = test and test.difference and found.tested == found.to_test
        if not answered and (not test or test.status in (*FINISHED, "Failed")):
            compare: Button = Button(
                COMPARE, lambda: self._price_test(found, compare), kind="primary"
            )
            card.buttons.addWidget(compare)
        return card

    def _accept(self, number: int) -> None:
        def done(_: Review) -> None:
            self._ctx.changed.emit("sessions")
            self._ctx.notify("The change is saved, as a new version of the session.")
            self._read()

        work = partial(accept_changes, self._ctx.home, self._run_id, [number])
        self._ctx.call(work, done, owner=self)

    def _price_test(self, found: Review, busy: QWidget) -> None:
        ctx, home, run_id = self._ctx, self._ctx.home, self._run_id

        def price() -> tuple[RunRequest, tuple[int, ...], Estimate]:
            request, numbers = request_for_test(home, run_id)
            planned, estimate = preflight(home, request)
            planned.ready()
            return request, numbers, estimate

        def offer(request: RunRequest, numbers: tuple[int, ...], estimate: Estimate) -> None:
            def start(cap: float | None) -> None:
                note_test(
                    home, run_id, ctx.backtests.start(replace(request, max_cost=cap)), numbers
                )

            facts = kit.Facts()
            facts.set(
                {
                    name: f"{likely} ({low} to {high})"
                    for name, low, likely, high in estimates.figures(estimate)
                }
            )
            if agreed := ask_to_spend(self, COMPARE, review.planned_test(found), "Start", facts):
                ctx.call(partial(start, agreed.value), lambda _: self._read(), owner=self)

        ctx.call(price, lambda priced: offer(*priced), owner=self, busy=busy)
