"""How a session's model has behaved in earlier runs."""

from dataclasses import dataclass
from statistics import median_high

import numpy as np

from cortiq.errors import CortiqError
from cortiq.prompt.tokens import likely_tokens
from cortiq.session.session import Session
from services.library.documents import SESSIONS
from services.runs.preflight.cadence import account_beats
from services.runs.preflight.pace import Chances, Pace, chances_in
from services.runs.settings import RunSettings, load_scenarios, load_settings
from services.store.earlier_runs import call_totals, cycles_woken_by_candle, latest_runs_of
from services.store.home import Home
from services.store.journal import read_entries, read_prompt
from services.store.runs import Run, get_part_value

MIN_CYCLES = 3
RUNS_CONSIDERED = 4
# With this many cycles seen, a further run adds nothing.
ENOUGH_CYCLES = 500
PROMPTS_SAMPLED = 8


@dataclass(frozen=True)
class UsageStats:
    """The defaults are assumptions, for a session that has not run yet."""

    runs: tuple[str, ...] = ()
    pace: Pace | None = None
    # Positions, whatever parts they were closed in.
    trades_per_cycle: float = 0.05
    # As the provider counts them, retries included, for each token that Cortiq counts.
    input_ratio: float = 1
    cached_share: float = 0
    # Between a model that only answers and one that thinks at length.
    output_tokens: float = 700
    seconds: float = 10
    # A typical one. Each prompt repeats the last.
    rationale: str = ""


def usage_stats(home: Home, settings: RunSettings, written: Session) -> UsageStats:
    """From the runs most like this one: the same model and, if possible, version and parameters."""
    seen: list[Run] = []
    chances, sums = Chances(), np.zeros(5)
    for run, earlier in _most_alike(home, settings, written):
        if sum(each.cycles for each in seen) >= ENOUGH_CYCLES:
            break
        try:
            chances = chances.plus(_chances_played(home, run, earlier, settings.session))
        except CortiqError:
            # Its candle files are gone, which must not stop a new run.
            continue
        seen.append(run)
        sums += call_totals(home, run.id)
    if not chances.beats:
        return UsageStats()
    count = sum(run.cycles for run in seen)
    calls, inputs, cached, outputs, seconds = sums.tolist()
    ratio, rationale = _sample(home, max(seen, key=lambda run: run.cycles))
    return UsageStats(
        runs=tuple(run.id for run in seen),
        pace=Pace(count, chances),
        trades_per_cycle=sum(_positions(home, run) for run in seen) / count,
        input_ratio=ratio * calls / count,
        cached_share=cached / max(inputs, 1),
        output_tokens=outputs / count,
        # Replies from a batch tell nothing of how long a call takes.
        seconds=seconds / count or UsageStats.seconds,
        rationale=rationale,
    )


def _most_alike(
    home: Home, settings: RunSettings, written: Session
) -> list[tuple[Run, RunSettings]]:
    session = settings.session
    stored = SESSIONS.find(home, session.name)
    version = stored.number if stored and stored.content == written else 0
    found = latest_runs_of(
        home,
        session.name,
        session.provider.label,
        version=version,
        min_cycles=MIN_CYCLES,
        limit=RUNS_CONSIDERED,
    )
    pairs = [(run, load_settings(home, run.id)) for run in found]

    def likeness(earlier: RunSettings) -> tuple[bool, bool]:
        return earlier.session == session, earlier.parameters == settings.parameters

    best = max((likeness(earlier) for _, earlier in pairs), default=None)
    return [pair for pair in pairs if likeness(pair[1]) == best]


def _positions(home: Home, run: Run) -> int:
    with home.read() as db:
        return len({trade["order"] for trade in get_part_value(db, run.id, "results")["trades"]})


def _chances_played(home: Home, run: Run, earlier: RunSettings, session: Session) -> Chances:
    """A model that follows the smallest timeframe will follow the new one; any other keeps its
    own pace, so its run is measured by the new timeframe's beats."""
    timeframe = earlier.session.package.smallest
    if timeframe != session.package.smallest:
        followed = cycles_woken_by_candle(home, run.id, timeframe)
        if 2 * followed < run.cycles:
            timeframe = session.package.smallest
    scenarios = load_scenarios(home, earlier)
    played = account_beats(scenarios, timeframe).before(run.reached + 1)
    return chances_in(scenarios, played, timeframe)


def _sample(home: Home, run: Run) -> tuple[float, str]:
    billed = counted = 0
    rationales = []
    for number in sorted({*np.linspace(1, run.cycles, PROMPTS_SAMPLED, dtype=int).tolist()}):
        (entry,) = read_entries(home, run.id, number - 1, 1)
        billed += entry.replies[0].input_tokens
        counted += likely_tokens(read_prompt(home, run.id, number))
        rationales.append((len(entry.cycle.rationale), entry.cycle.rationale))
    return billed / counted, median_high(rationales)[1]
