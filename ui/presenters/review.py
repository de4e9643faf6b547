"""A review and a memory probe in words, the same on every face."""

from cortiq.analysis.paired import FEWEST_DIFFERING_DAYS
from cortiq.analysis.review import MOST_CHANGES, PlaybookChange
from cortiq.wording import counted
from services.facade.review import Review, ReviewJob, ReviewTest
from services.facade.times import format_time

ABOUT_PROBE = (
    "The model is shown daily candles of this period, masked and not, and asked for their date and "
    "the next day's direction. What it can tell goes into the verdict."
)
ABOUT_REVIEW = (
    "The run's model reads the results and some winning and losing trades of the first half of the "
    f"days, masked like the run, and proposes at most {MOST_CHANGES} changes to the playbooks. "
    "Nothing is applied unless you accept it. The other half is kept to test them on."
)
CAUTION = "A model finds a pattern in any trades. Believe a change only once it has been tested."


def offer(job: ReviewJob) -> str:
    seen, unseen = counted(job.seen_days, "day"), counted(job.unseen_days, "day")
    few = f" A comparison takes {FEWEST_DIFFERING_DAYS}." * (
        job.unseen_days < FEWEST_DIFFERING_DAYS
    )
    return f"It sees the first {seen}, which leaves {unseen} to test on.{few}"


def headline(review: Review) -> str:
    proposed = counted(len(review.changes), "change") if review.changes else "no change"
    return f"From the first {counted(review.seen_days, 'day')}, the model proposes {proposed}."


def title(number: int, change: PlaybookChange) -> str:
    return f"Change {number}: the {change.field} of “{change.playbook}”"


def planned_test(review: Review) -> str:
    days, since = counted(review.unseen_days, "day"), format_time(review.unseen_start)
    return (
        f"The new version, with {_changes(review.to_test)}, plays the {days} that the review did "
        f"not see, from {since}. The old version has played them already. It counts as a try."
    )


def outcome(review: Review, test: ReviewTest) -> str:
    if not test.difference:
        return f"The test of {_changes(review.tested)} is {test.status.lower()}."
    sentence = test.difference.sentence("the new version", "the old")
    return f"With {_changes(review.tested)}, on unseen days: {sentence[0].lower()}{sentence[1:]}"


def _changes(numbers: tuple[int, ...]) -> str:
    *first, last = map(str, numbers)
    return f"changes {', '.join(first)} and {last}" if first else f"change {last}"
