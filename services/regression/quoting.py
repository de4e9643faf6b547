"""What `--live` would cost, found by playing the tests with no model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from cortiq.errors import CortiqError
from cortiq.prompt.request import Request
from cortiq.prompt.view import View
from cortiq.session.scenario import Scenario
from services.llm.providers import baseline
from services.llm.quotes import Quote, quote_for
from services.llm.reuse import StoredReplies
from services.regression.datasets import scenarios_of
from services.regression.files import Recorded, find_tests, read_replies, read_test
from services.regression.playing import Answering, Live, play_live
from services.regression.running import run_suite


class CallQuoter(Live):
    """Adds each call up instead of making it. The reply recorded for the same cycle stands in."""

    quote = Quote()

    @contextmanager
    def answering(
        self, scenarios: Sequence[Scenario], recorded: Sequence[Recorded]
    ) -> Iterator[Answering]:
        provider, to_buy = scenarios[0].session.provider, []
        stored = StoredReplies(self.home, provider)

        def answer(request: Request, view: View, number: int) -> Recorded:
            if reply := stored.find(request):
                return Recorded(prompt=request.digest(), reply=reply.text, ending=reply.ending)
            to_buy.append(request)
            if number < len(recorded):
                return recorded[number]
            return Recorded(prompt=request.digest(), reply=baseline.answer(request))

        yield answer
        self.quote = self.quote.plus(quote_for(self.home, provider, to_buy))


def quote_run(place: Path, seed: int | None) -> Quote:
    quoter = CallQuoter()
    run_suite(place, seed=seed, live=quoter)
    return quoter.quote


def quote_bless(place: Path) -> Quote:
    quoter = CallQuoter()
    for path in find_tests(place):
        # Blessing reports a test that cannot be played, and buys nothing for it.
        with suppress(CortiqError):
            test = read_test(path)
            replies = path.parent / test.replies
            recorded = read_replies(replies) if replies.exists() else []
            play_live(scenarios_of(test, path.parent), test.max_cycles, recorded, quoter)
    return quoter.quote
