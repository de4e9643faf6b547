"""What can be shown about a session's prompts without asking a model."""

from dataclasses import replace
from difflib import unified_diff

from cortiq.checks.stage import Stage
from cortiq.engine.replay import Replay
from cortiq.engine.trader import Prompter
from cortiq.market.candles import PRICES, Candles
from cortiq.prompt.decision import Decision, Trigger
from cortiq.prompt.request import Request
from cortiq.prompt.tokens import likely_tokens
from cortiq.prompt.view import View

WALKED_BARS = 75
_NOT_CONSULTED = "The case is outside the session's hours or its filter, so there is no prompt."


def prove(stage: Stage) -> tuple[bool, str]:
    """Whether the case's proof holds, and what was found."""
    if not stage.request:
        return False, _NOT_CONSULTED
    if stage.case.expect.proof == "builds":
        return True, f"The prompt builds, at about {likely_tokens(stage.request):,} tokens."
    cold, (walked, steps) = _reached(stage, 0)[0], _reached(stage, WALKED_BARS)
    if cold != walked:
        return False, f"The prompt depends on where the replay began. {_difference(cold, walked)}"
    return True, f"The prompt is the same when built cold and after walking {steps} bars."


def leak(stage: Stage) -> str | None:
    """What changes in the prompt when everything from the decision on is different."""
    bars = stage.bars
    later = bars[stage.bar :]
    moved = {name: getattr(later, name) + 7 * stage.unit for name in PRICES}
    moved |= {"volume": later.volume + 1000, "spread": later.spread + 5}
    other = stage.with_bars(Candles.join([bars[: stage.bar], Candles(**later.columns() | moved)]))
    if other.request == stage.request:
        return None
    return f"Later candles change the prompt. {_difference(stage.request, other.request)}"


def _reached(stage: Stage, bars_back: int) -> tuple[Request | None, int]:
    """The prompt at the case's time, after a cycle at each of some earlier bars."""
    scenario = stage.scenario
    start = int(scenario.bars.time[max(stage.bar - bars_back, 1)])
    replay = Replay(replace(scenario, start=start))
    replay.run(_EveryMinute(), until=lambda: replay.time >= scenario.start)
    if replay.finished:
        return None, len(replay.cycles)
    # Why the model is woken, and what it last said, rightly depend on the way there.
    view = replay.views()[0]._replace(woken="", last_cycle=None)
    return Prompter([scenario]).request(view), len(replay.cycles)


class _EveryMinute:
    def decide(self, view: View) -> Decision:
        return Decision(trigger=Trigger(after_minutes=1))


def _difference(one: Request | None, other: Request | None) -> str:
    lines = [request.text.splitlines() if request else [] for request in (one, other)]
    changed = list(unified_diff(lines[0], lines[1], n=0, lineterm=""))[3:]
    return f"It first differs at: {changed[0][1:]}" if changed else "Its charts differ."
