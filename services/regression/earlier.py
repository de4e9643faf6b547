"""Tests that another version of Cortiq recorded, whose prompts were worded in its own way."""

from collections.abc import Sequence
from dataclasses import replace

from cortiq import __version__
from cortiq.engine.replay import Replay
from cortiq.errors import CortiqError
from cortiq.market.clock import iso
from cortiq.prompt.request import Request
from cortiq.prompt.view import View
from cortiq.session.scenario import Scenario
from services.regression.files import Recorded, RegressionTest
from services.regression.first_prompts import changed_briefing, changed_data
from services.regression.playing import RecordedTrader

RECORD_ANEW = "`cortiq ci bless --live` records it anew."


class InputsChangedError(CortiqError):
    """The model would be shown other things than when the replies were recorded."""


class RulesChangedError(CortiqError):
    """The recorded replies lead to a cycle that they do not answer."""


def inputs_digest(test: RegressionTest, scenario: Scenario) -> str:
    """Of what the user puts into the prompts. The rest of a session shows in the report."""
    unseen = dict.fromkeys(("name", "description", "blind", "provider", "costs"), True)
    unseen_parts = {"account": {"leverage", "stop_out_pct", "rates"}}
    session = scenario.session.digest(unseen | unseen_parts)
    booking = {"conversion", "reference_rates", "fills_missing_spreads"}
    data = test.dataset.digest(booking)
    further = (*test.other_symbols.values(), *test.references.values())
    more = "".join(f"-{each.digest(booking)[:8]}" for each in further)
    return f"{session[:16]}-{data[:16]}-{test.mask_offset}{more}"


def with_times(test: RegressionTest, recorded: Sequence[Recorded]) -> list[Recorded]:
    """Cortiq 0.1.0 kept the cycles' times in the pinned report alone."""
    cycles = (test.expected or {}).get("cycles")
    if not isinstance(cycles, list) or any(each.time for each in recorded):
        return list(recorded)
    times = [cycle.get("time") if isinstance(cycle, dict) else None for cycle in cycles]
    timed = [each.model_copy(update={"time": t}) for each, t in zip(recorded, times, strict=False)]
    return timed if all(isinstance(each.time, str) for each in timed) else list(recorded)


def play_earlier(
    test: RegressionTest,
    scenarios: Sequence[Scenario],
    recorded: Sequence[Recorded],
    prompts: Sequence[str],
) -> Replay:
    """Give each reply at its time, however its prompt would be worded now, provided that the
    user has changed nothing that goes into a prompt."""
    scenario = scenarios[0]
    since = f"since Cortiq {test.recorded_by} recorded the replies"
    if test.recorded_for not in (None, inputs_digest(test, scenario)):
        raise InputsChangedError(f"The session or its data has changed {since}.")
    if not test.recorded_for and len(prompts) != len(recorded):
        raise InputsChangedError(
            f"Without the .prompts.gz file, nothing shows what changed {since}."
        )
    if not test.recorded_for and (part := changed_briefing(prompts[0], scenario.session)):
        raise InputsChangedError(f"There is a change in {part} {since}.")
    recorded = with_times(test, recorded)
    by_time = {
        (each.time, each.symbol or scenario.session.symbol): number
        for number, each in enumerate(recorded)
        if each.time
    }

    def answer(_: Request, view: View, cycle: int) -> Recorded:
        number = by_time.get((iso(view.time), view.symbol), len(recorded)) if by_time else cycle
        if number >= len(recorded):
            raise RulesChangedError(
                f"Cortiq {__version__} consults the model at {iso(view.time)}, where the replies "
                f"that {test.recorded_by} recorded have no answer. If you have changed nothing, "
                f"the cause is a rule that the changelog names. To upgrade the test: {RECORD_ANEW}"
            )
        said = recorded[number]
        if not test.recorded_for and (
            part := changed_data(prompts[number], said.prompt, scenario.session, view)
        ):
            raise InputsChangedError(f"There is a change in {part} {since}.")
        return said

    played = scenarios if test.recorded_for else [_with_listed_timeframes_only(scenario)]
    return Replay(played, test.max_cycles).run(RecordedTrader(played, answer))


def _with_listed_timeframes_only(scenario: Scenario) -> Scenario:
    """Cortiq 0.1.0 did not add a playbook's own, so they set no default trigger."""
    session = scenario.session
    bare = [
        each.replace(primary_timeframe=None, entry_timeframe=None) for each in session.playbooks
    ]
    return replace(scenario, session=session.model_copy(update={"playbooks": tuple(bare)}))
