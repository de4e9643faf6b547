"""The prompt with which a run would begin at some time. It calls no model."""

from typing import NamedTuple

from cortiq.engine.fixed import stop_at
from cortiq.engine.replay import Replay
from cortiq.engine.trader import Prompter
from cortiq.errors import RefusedError
from cortiq.market.clock import WEEK
from cortiq.prompt.decision import WakeReason
from cortiq.prompt.request import Request
from cortiq.prompt.tokens import likely_tokens
from cortiq.session.session import Session
from cortiq.wording import dollars
from services.data.holdout import guard_holdout, open_until
from services.llm.quotes import Quote, quote_for
from services.runs.preflight.cadence import unfiltered_beats
from services.runs.preflight.latest_window import latest_window
from services.runs.preflight.plan import plan
from services.runs.preflight.request import RunRequest
from services.store.home import Home


class Previewed(NamedTuple):
    """A run's first prompt and its price. `time` is in seconds in UTC."""

    time: int
    request: Request
    quote: Quote

    @property
    def size(self) -> str:
        price = f"about {dollars(self.quote.likely)} a call" if self.quote.likely else "free"
        known = "no known price" if self.quote.likely is None else price
        return f"about {likely_tokens(self.request):,} tokens · {known}"


def preview_prompt(
    home: Home, session: Session, time: int | None = None, symbol: str | None = None
) -> Previewed:
    """At the first cycle from `time` on; by default, on the last day that has candles and
    for the session's first symbol."""
    session = session.on(symbol or session.all_symbols[0])
    start = latest_window(home, session, 1)[0] if time is None else time
    shown = (session.symbol, *session.references)
    guard_holdout(home, shown, start + 1)
    planned = plan(home, RunRequest(session, start, open_until(home, shown, start + WEEK)))
    # A missing key or a closed gate stops a run, but not a look at its prompt.
    if not planned.scenarios:
        raise RefusedError(*planned.refusals)
    (scenario,) = planned.scenarios
    replay = Replay(scenario)
    # The filter only delays a cycle, and need not hold for a look at its prompt either.
    if not len(due := unfiltered_beats(scenario, scenario.session.package.smallest)):
        raise RefusedError(*planned.refusals)
    stop_at(replay, scenario.bars.time.item(due[0]), WakeReason.TRADING_STARTS)
    request = Prompter([scenario]).request(replay.views()[0])
    return Previewed(replay.time, request, quote_for(home, session.provider, [request]))
