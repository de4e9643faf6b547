"""Making a test from a run, and pinning one again."""

import re
from pathlib import Path

from cortiq import __version__
from cortiq.engine.replay import Replay
from cortiq.errors import CortiqError, refusal
from cortiq.market.candles import Candles
from cortiq.market.clock import iso
from cortiq.regression.golden import pinned_report
from services.regression.datasets import dataset_of, scenario_of, write_candles
from services.regression.earlier import inputs_digest, with_times
from services.regression.files import (
    Recorded,
    Recording,
    RegressionTest,
    find_tests,
    name_of,
    read_replies,
    read_test,
    write_replies,
    write_takes,
    write_test,
)
from services.regression.playing import Live, play_live
from services.regression.running import Result, SuiteResult, failure_of, play_recorded, summed_up
from services.runs.derive import derive
from services.runs.records import get_run
from services.runs.settings import load_settings
from services.store.candle_files import read_months
from services.store.home import Home
from services.store.jobs import FINISHED
from services.store.journal import read_entries, read_prompts
from services.store.runs import begun_with
from services.store.toml_files import write_toml
from services.store.writing import writing


def pin(home: Home, run_id: str, folder: Path) -> Path:
    """Write a test with all that it needs, and return its JSON file."""
    run, settings = get_run(home, run_id), load_settings(home, run_id)
    if run.status not in FINISHED or not run.cycles:
        message = f"Run {run_id} has {'not finished' if run.cycles else 'no cycles'}."
        raise refusal("run_unfinished", message, "Pin a run that has finished.")
    replay = derive(home, run_id)
    with home.read() as db:
        version = begun_with(db, run_id)
    name = f"{re.sub('[^a-z0-9]+', '-', run.session.lower())[:40]}-{run_id}".lstrip("-")
    if (path := folder / f"{name}.json").exists():
        message = f"{path} is there already."
        raise refusal("test_exists", message, "`cortiq ci bless` pins it again.")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    dataset = {
        "candles": write_candles(folder, _candles_read(replay), settings.spec.digits),
        "spec": settings.spec,
        "longer_history": {
            timeframe: write_candles(folder, candles, settings.spec.digits)
            for timeframe, candles in replay.scenario.longer_history.items()
        },
        "reference_rates": settings.reference_rates,
        "calendar": settings.calendar,
        "artifacts": settings.artifacts,
    }
    if pair := settings.conversion:
        candles = write_candles(folder, read_months(home, pair.months, pair.digits), pair.digits)
        dataset["conversion"] = {
            "candles": candles,
            "digits": pair.digits,
            "inverted": pair.inverted,
        }
    expected, cut_short = pinned_report(replay), replay.simulator.cut_short
    test = RegressionTest.parse(
        {
            "session": f"{name}.session.toml",
            "dataset": dataset,
            "window": {"start": iso(run.start), "end": iso(run.end)},
            "replies": f"{name}.replies.jsonl",
            "parameters": settings.parameters,
            "capital": settings.capital,
            # A cancel ends a run just as a cycle cap does.
            "max_cycles": run.cycles if cut_short else settings.max_cycles,
            "mask_offset": settings.mask_offset,
            "recorded_by": version,
            "pinned_by": version,
            "properties": {"no_nan": True},
            "expected": expected | {"stop_reason": "max_cycles" if cut_short else None},
        }
    )
    takes = [
        Recording(
            Recorded(prompt=entry.request, reply=entry.reply.text, ending=entry.reply.ending),
            prompt.text,
        )
        for entry, prompt in zip(
            read_entries(home, run_id), read_prompts(home, run_id), strict=True
        )
    ]
    write_toml(folder / test.session, settings.session)
    write_takes(folder / test.replies, _timed(takes, replay))
    write_test(path, test.replace(recorded_for=inputs_digest(test, replay.scenario)))
    return path


def _candles_read(replay: Replay) -> Candles:
    """The run's bars, and the earlier ones that its conditions and levels drew on."""
    # Only a view reads the levels, and a derived run has made none.
    viewed = Replay(replay.scenario, beside=replay)
    viewed.advance()
    viewed.views()
    scenario, read = replay.scenario, replay.portfolio.holdings[0].readings.earlier_bars_read
    return Candles.join([scenario.earlier_bars(read), scenario.bars[:]])


def bless(place: Path, live: Live | None = None) -> SuiteResult:
    results = []
    for path in find_tests(place):
        failures, notes = [], []
        try:
            notes.append("Pinned again." if _bless(path, live) else "Unchanged.")
        except CortiqError as error:
            failures.append(failure_of(error))
        name = name_of(path, place)
        results.append(Result(name=name, passed=not failures, failures=failures, notes=notes))
    return summed_up(results, "blessed")


def _bless(path: Path, live: Live | None) -> bool:
    test = before = read_test(path)
    replies = path.parent / test.replies
    recorded = read_replies(replies) if replies.exists() or not live else []
    if live:
        replay, takes = play_live(scenario_of(test, path.parent), test.max_cycles, recorded, live)
        takes, reworded = _timed(takes, replay), False
        # Asking the model may have called for a mask.
        dataset = test.dataset.replace(artifacts=replay.scenario.artifacts)
        test = test.replace(mask_offset=replay.scenario.mask_offset, dataset=dataset)
        if (kept := [take.recorded for take in takes]) != recorded:
            write_takes(replies, takes)
    else:
        replay, reworded = play_recorded(test, path.parent, recorded)
        if (kept := with_times(test, recorded)) != recorded:
            write_replies(replies, kept)
    blessed = test.replace(
        dataset=dataset_of(test, path.parent),
        recorded_by=test.recorded_by if reworded else __version__,
        recorded_for=inputs_digest(test, replay.scenario),
        pinned_by=__version__,
        expected=pinned_report(replay),
    )
    if blessed != before:
        write_test(path, blessed)
    return kept != recorded or blessed != before


def _timed(takes: list[Recording], replay: Replay) -> list[Recording]:
    return [
        take._replace(recorded=take.recorded.model_copy(update={"time": iso(cycle.time)}))
        for take, cycle in zip(takes, replay.cycles, strict=True)
    ]
