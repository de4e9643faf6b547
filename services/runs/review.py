"""Review with AI: proposals from a run's earlier days, to be tested on its later ones."""

import difflib
from collections.abc import Collection
from dataclasses import replace
from functools import reduce

from cortiq.analysis.paired import Difference, compare_by_day, results_by_day
from cortiq.analysis.review import Advice, Dossier, PlaybookChange
from cortiq.analysis.rows import Time
from cortiq.errors import Notice, RefusedError, refusal
from cortiq.prompt.masking import Mask
from cortiq.records import Record
from cortiq.session.session import Session
from cortiq.wording import counted
from services.data.holdout import guard_holdout, open_until
from services.jobs.job import JobKind
from services.library.documents import SESSIONS
from services.llm.gateway import ModelGateway
from services.runs.model_job import ModelJob
from services.runs.preflight.again import request_like
from services.runs.preflight.request import RunRequest
from services.runs.records import get_run, list_runs
from services.runs.report import StoredRun
from services.runs.settings import load_settings
from services.store.home import Home, Transaction
from services.store.jobs import Status
from services.store.journal import entries_in
from services.store.replies import Reply
from services.store.runs import get_part, put_part, run_in

REVIEW = JobKind(
    "review",
    "A run is being reviewed",
    Notice("review_busy", "Run {subject} is already being reviewed.", "Wait for that to end."),
)
FEWEST_POSITIONS = 6
# Enough to think, and to write three fields anew.
LEAST_OUTPUT_TOKENS = 8192


class Review(Advice):
    """A run's review as it is stored. Changes are numbered from 1."""

    seen_days: int
    # What is left to test on.
    unseen_days: int
    unseen_start: Time
    unseen_end: Time
    # The old version's as those days began. The new one starts with as much.
    equity: float
    accepted: tuple[int, ...] = ()
    # The latest run of a new version on the unseen days, and the changes that it has.
    test_run: str | None = None
    tested: tuple[int, ...] = ()

    @property
    def to_test(self) -> tuple[int, ...]:
        """The accepted changes or, before any is accepted, all."""
        return self.accepted or tuple(range(1, len(self.changes) + 1))


class ReviewTest(Record):
    """The new version on the unseen days. It is compared once its run is complete."""

    run_id: str
    status: Status
    difference: Difference | None = None


class ReviewJob(ModelJob):
    """The review of one run. It sees the first half of the days that are not held out."""

    part, reply_tokens = "review", 1500

    def __init__(self, home: Home, run_id: str) -> None:
        super().__init__(home, REVIEW, run_id)
        if find_review(home, run_id):
            raise refusal("reviewed", f"Run {run_id} has been reviewed already.")
        settings, results = self.stored.settings, self.stored.results
        session, (start, end) = settings.session, self.stored.run.played
        symbols = (*session.all_symbols, *session.references)
        guard_holdout(home, symbols, start + 1)
        self._end = open_until(home, symbols, end)
        midnights = (session.broker.utc(day) for day in results.equity.days)
        days = [midnight for midnight in midnights if midnight < self._end] or [start]
        self.seen_days = len(days) // 2
        self.unseen_days, self._split = len(days) - self.seen_days, days[self.seen_days]
        later = {trade.order for trade in results.trades if trade.close_time >= self._split}
        seen = [trade for trade in results.trades if trade.order not in later]
        if (positions := len({trade.order for trade in seen})) < FEWEST_POSITIONS:
            message = (
                f"A review sees the first half of a run's days, and needs {FEWEST_POSITIONS} "
                f"trades in them. This run has {counted(positions, 'trade')} there."
            )
            raise refusal("too_few_trades", message, "Review a longer run.")
        masks = {name: Mask(own.spec, own.mask_offset) for name, own in settings.by_symbol.items()}
        self._dossier = Dossier(session, settings.parameters, settings.capital, seen, masks)
        limit = max(self.provider.max_output_tokens, LEAST_OUTPUT_TOKENS)
        self.provider = self.provider.replace(max_output_tokens=limit)
        self.requests = [self._dossier.request(self._rationales())]

    def _rationales(self) -> dict[int, str]:
        sample = self._dossier.sample
        cycles = {n for parts in sample for n in (parts[0].open_cycle, parts[-1].close_cycle)}
        with self.home.read() as db:
            entries = [each for n in cycles for each in entries_in(db, self.subject, n - 1, 1)]
        return {entry.cycle.number: entry.cycle.rationale for entry in entries}

    def _ask(self, gateway: ModelGateway) -> str:
        def usable(reply: Reply) -> bool:
            try:
                return bool(self._dossier.read(reply.text))
            except RefusedError:
                return False

        self.report(None, f"Asking {self.provider.label}")
        reply = gateway.ask(self.requests[0], usable)
        if reply.ending != "complete":
            message = f"The model's reply is not a review: {reply.ending.replace('_', ' ')}."
            raise refusal("unusable_review", message, "Ask again.")
        return Review(
            **dict(self._dossier.read(reply.text)),
            seen_days=self.seen_days,
            unseen_days=self.unseen_days,
            unseen_start=self._split,
            unseen_end=self._end,
            equity=self.stored.results.equity.daily_equity[self.seen_days - 1],
        ).model_dump_json()


def find_review(home: Home, run_id: str) -> Review | None:
    with home.read() as db:
        stored = get_part(db, run_id, ReviewJob.part)
    return Review.model_validate_json(stored) if stored else None


def change_diff(change: PlaybookChange) -> str:
    lines = difflib.unified_diff(
        change.before.splitlines(), change.after.splitlines(), n=99, lineterm=""
    )
    return "\n".join([*lines][3:])


def accept_changes(home: Home, run_id: str, numbers: Collection[int]) -> Review:
    """Save the run's session anew with these changes, on top of any edits since the run."""
    name = get_run(home, run_id).session
    with home.write() as db:
        review = _review_in(db, run_id)
        if wrong := [number for number in numbers if not 1 <= number <= len(review.changes)]:
            message = f"There is no change {wrong[0]}: the review has {len(review.changes)}."
            raise refusal("invalid_field", message)
        SESSIONS.save_in(db, name, _with(SESSIONS.get(home, name).content, review, numbers))
        return _store(db, run_id, review, accepted=tuple(sorted({*review.accepted, *numbers})))


def request_for_test(home: Home, run_id: str) -> tuple[RunRequest, tuple[int, ...]]:
    """The run's own version with the changes `to_test`, on the unseen days, and their numbers.
    The old version needs no run: it has played those days."""
    with home.read() as db:
        review = _review_in(db, run_id)
    if not review.changes:
        raise refusal("no_changes", "The review proposes no change, so there is nothing to test.")
    like = request_like(home, run_id)
    assert isinstance(like.session, Session)
    old = load_settings(home, run_id).session if like.overrides else like.session
    new = _with(old, review, review.to_test)
    versions = (each.number for each in SESSIONS.history(home, new.name) if each.content == new)
    request = replace(
        like,
        session=new,
        overrides={},
        session_version=next(versions, 0),
        variant_of=like.variant_of or like.session,
        start=review.unseen_start,
        end=review.unseen_end,
        capital=review.equity,
        stop_early=False,
    )
    return request, review.to_test


def note_test(home: Home, run_id: str, test_run: str, numbers: tuple[int, ...]) -> None:
    with home.write() as db:
        _store(db, run_id, _review_in(db, run_id), test_run=test_run, tested=numbers)


def review_test(home: Home, run_id: str, review: Review) -> ReviewTest | None:
    """None without a test, or once its run is deleted."""
    if not (run := next((each for each in list_runs(home) if each.id == review.test_run), None)):
        return None
    if run.status != "Completed":
        return ReviewTest(run_id=run.id, status=run.status)
    old, new = (StoredRun(home, each).results.equity for each in (run_id, run.id))
    difference = compare_by_day(
        [results_by_day(new, review.equity)], [results_by_day(old, review.equity)]
    )
    return ReviewTest(run_id=run.id, status=run.status, difference=difference)


def _with(session: Session, review: Review, numbers: Collection[int]) -> Session:
    return reduce(lambda so_far, n: review.changes[n - 1].applied(so_far), numbers, session)


def _review_in(db: Transaction, run_id: str) -> Review:
    run_in(db, run_id)
    if not (stored := get_part(db, run_id, ReviewJob.part)):
        message = f"Run {run_id} has not been reviewed."
        raise refusal("no_review", message, f"Start with `cortiq review {run_id}`.")
    return Review.model_validate_json(stored)


def _store(db: Transaction, run_id: str, review: Review, **changes: object) -> Review:
    review = review.model_copy(update=changes)
    put_part(db, run_id, ReviewJob.part, review.model_dump_json())
    return review
