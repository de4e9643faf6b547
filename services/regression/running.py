"""Running tests. Nothing in a result depends on the time, the machine or the order of work."""

import json
import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from cortiq import __version__
from cortiq.analysis.what_if import as_played
from cortiq.engine.fixed import FixedDecision, book_fixed
from cortiq.engine.replay import Replay
from cortiq.errors import CortiqError
from cortiq.records import Record
from cortiq.regression.fuzz import Fuzz
from cortiq.regression.golden import differences, in_terms_of, pinned_report
from cortiq.regression.properties import Properties
from cortiq.session.scenario import Scenario
from services.regression.datasets import scenarios_of
from services.regression.earlier import (
    RECORD_ANEW,
    InputsChangedError,
    RulesChangedError,
    play_earlier,
)
from services.regression.files import (
    Recorded,
    RegressionTest,
    find_tests,
    name_of,
    read_prompts,
    read_replies,
    read_test,
)
from services.regression.playing import Live, PromptChangedError, play, play_live

MOST_FAILURES = 200
# A further process takes a second to start, which only this many bytes of tests repay.
BYTES_FOR_A_PROCESS = 8_000_000


class Failure(Record):
    """One reason why a test failed. `path` leads to the value in the pinned report."""

    # changed, vanished, appeared, property, prompt, rules or invalid.
    kind: str
    message: str
    path: str | None = None
    expected: Any = None
    actual: Any = None
    # Of the fuzzed variant that it was found on.
    seed: int | None = None
    diff: str | None = None


class Result(Record):
    """How one regression test went."""

    name: str
    passed: bool
    failures: list[Failure]
    notes: list[str]


class SuiteResult(Record):
    """How all the regression tests of a folder went."""

    passed: bool
    message: str
    tests: list[Result]


def run_suite(
    place: Path, jobs: int | None = None, seed: int | None = None, live: Live | None = None
) -> SuiteResult:
    """`seed` runs only that fuzzed variant. `live` asks the model anew on each variant."""
    paths = find_tests(place)
    work = partial(run_test, place=place, seed=seed, live=live)
    repaid = sum(path.stat().st_size for path in paths) // BYTES_FOR_A_PROCESS
    workers = min(jobs or min(repaid, os.cpu_count() or 1), len(paths), 32)
    if live or workers < 2:
        return summed_up([*map(work, paths)], "passed")
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        chunk = max(len(paths) // (8 * workers), 1)
        return summed_up([*pool.map(work, paths, chunksize=chunk)], "passed")


def summed_up(results: list[Result], verb: str) -> SuiteResult:
    good = sum(result.passed for result in results)
    message = f"{good:,} of {len(results):,} tests {verb}." if results else "There are no tests."
    return SuiteResult(
        passed=bool(results) and good == len(results), message=message, tests=results
    )


def run_test(path: Path, place: Path, seed: int | None = None, live: Live | None = None) -> Result:
    failures, notes = list[Failure](), list[str]()
    try:
        test = read_test(path)
        if test.expected is None and test.properties == Properties():
            raise CortiqError("It checks nothing. Bless it, or give it properties.")
        recorded = read_replies(path.parent / test.replies)
        replay, reworded = play_recorded(test, path.parent, recorded)
        if reworded:
            notes.append(f"Its replies answer the prompts of Cortiq {test.recorded_by}.")
        failures += islice(_failures(test, replay, recorded, seed, live, notes), MOST_FAILURES)
    except CortiqError as error:
        failures.append(failure_of(error))
    if len(failures) >= MOST_FAILURES:
        notes.append(f"Only the first {MOST_FAILURES} failures are listed.")
    return Result(name=name_of(path, place), passed=not failures, failures=failures, notes=notes)


def play_recorded(
    test: RegressionTest, folder: Path, recorded: list[Recorded]
) -> tuple[Replay, bool]:
    """The replay, and whether this version words its prompts otherwise than they were recorded."""
    scenarios = scenarios_of(test, folder)
    try:
        return play(scenarios, test.max_cycles, recorded), False
    except PromptChangedError as error:
        prompts = read_prompts(folder / test.replies)
        error.compare(prompts)
        if test.recorded_by == __version__ or not recorded:
            raise
        try:
            return play_earlier(test, scenarios, recorded, prompts), True
        except InputsChangedError as cause:
            raise error from cause


def failure_of(error: CortiqError) -> Failure:
    if isinstance(error, PromptChangedError):
        cause = error.__cause__ or error
        message = f"{cause} If the change is meant, {RECORD_ANEW}"
        return Failure(kind="prompt", message=message, diff=error.diff or None)
    if isinstance(error, RulesChangedError):
        return Failure(kind="rules", message=str(error))
    return Failure(kind="invalid", message=str(error))


def _drift(test: RegressionTest, report: dict[str, Any]) -> Iterator[Failure]:
    if test.expected is None:
        return
    upgraded = test.pinned_by != __version__
    report = in_terms_of(test.expected, report) if upgraded else report
    found = [*islice(differences(test.expected, report, test.tolerances), MOST_FAILURES)]
    if found and upgraded:
        message = (
            f"Cortiq {test.pinned_by} pinned this test, and {__version__} gives another report. If "
            "you have changed nothing, the cause is a rule that the changelog names. To upgrade "
            "the test: `cortiq ci bless` pins it again, for free."
        )
        yield Failure(kind="rules", message=message)
    for kind, path, old, new in found:
        how = f" from {_shown(old)} to {_shown(new)}" if kind == "changed" else ""
        yield Failure(
            kind=kind, message=f"{path} {kind}{how}.", path=path, expected=old, actual=new
        )


def _failures(
    test: RegressionTest,
    replay: Replay,
    recorded: list[Recorded],
    only_seed: int | None,
    live: Live | None,
    notes: list[str],
) -> Iterator[Failure]:
    report = pinned_report(replay)
    yield from _drift(test, report)
    for path, fault in test.properties.broken(report, replay):
        yield Failure(kind="property", message=f"{path} {fault}.", path=path)
    if not (fuzz := test.fuzz):
        return
    if test.properties == Properties():
        raise CortiqError("Its fuzzed variants check nothing. Give it properties.")
    seeds = fuzz.seeds if only_seed is None else [only_seed]
    how = "the model asked anew" if live else "the recorded decisions held fixed"
    notes.append(f"Fuzzed variants: {len(seeds):,}, with {how}.")
    decisions = [
        FixedDecision(cycle.time, cycle.symbol, cycle.held_fixed())
        for cycle in replay.cycles
        if cycle.results
    ]
    for seed in seeds:
        varied = [_fuzzed(each, fuzz, seed) for each in replay.scenarios]
        if live:
            again = play_live(varied, test.max_cycles, recorded, live)[0]
        else:
            end = as_played(replay).end
            again = book_fixed(Replay([replace(each, end=end) for each in varied]), decisions)
        for path, fault in test.properties.broken(pinned_report(again), again):
            message = f"With --seed {seed}, {path} {fault}."
            yield Failure(kind="property", message=message, path=path, seed=seed)


def _fuzzed(scenario: Scenario, fuzz: Fuzz, seed: int) -> Scenario:
    bars = fuzz.variant(scenario.bars[:], scenario.start, scenario.spec.tick, seed)
    rates = scenario.rates
    if rates is not None:
        rates = rates[scenario.bars.time.searchsorted(bars.time)]
    return replace(scenario, bars=bars, rates=rates)


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 120 else f"{text[:120]}…"
