"""Making a test from a run, and pinning one again."""

import re
from pathlib import Path

from cortiq import __version__
from cortiq.engine.replay import Replay
from cortiq.errors import CortiqError, refusal
from cortiq.market.candles import Candles
from cortiq.market.clock import iso
from cortiq.prompt.decision import Cycle
from cortiq.regression.golden import pinned_report
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from services.regression.datasets import datasets_of, scenarios_of, write_candles
from services.regression.earlier import inputs_digest, with_times
from services.regression.files import (
    MaskedDataset,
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
from services.runs.settings import FrozenSymbol, load_settings
from services.store.candle_files import read_months
from services.store.home import Home
from services.store.jobs import FINISHED
from services.store.journal import read_entries, read_prompts
from services.store.runs import begun_with
from services.store.toml_files import read_toml, write_toml
from services.store.writing import writing


def pin(home: Home, run_id: str, folder: Path) -> Path:
    """Write a test with all that it needs, and return its JSON file."""
    run, settings = get_run(home, run_id), load_settings(home, run_id)
    if run.forward:
        message = f"Run {run_id} is a forward test, whose decisions act late."
        raise refusal("forward_test", message, "Pin a backtest.")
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
    datasets = {
        name: _dataset(
            home, folder, frozen, _candles_read(replay, name), replay.symbols[name].scenario
        )
        for name, frozen in settings.by_symbol.items()
    }
    references = {
        name: _dataset(home, folder, frozen, shown.bars[:], shown)
        for (name, frozen), shown in zip(
            settings.references.items(), replay.scenario.references, strict=True
        )
    }
    expected, cut_short = pinned_report(replay), replay.simulator.cut_short
    test = RegressionTest.parse(
        {
            "session": f"{name}.session.toml",
            "dataset": datasets[settings.session.all_symbols[0]],
            "references": references,
            "window": {"start": iso(run.start), "end": iso(run.end)},
            "replies": f"{name}.replies.jsonl",
            "parameters": settings.parameters,
            "capital": settings.capital,
            # A cancel ends a run just as a cycle cap does.
            "max_cycles": run.cycles if cut_short else settings.max_cycles,
            "recorded_by": version,
            "pinned_by": version,
            "properties": {"no_nan": True},
            "expected": expected | {"stop_reason": "max_cycles" if cut_short else None},
        }
    ).with_datasets(datasets)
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


def _dataset(
    home: Home, folder: Path, frozen: FrozenSymbol, candles: Candles, scenario: Scenario
) -> MaskedDataset:
    digits, conversion = frozen.spec.digits, None
    if pair := frozen.conversion:
        file = write_candles(folder, read_months(home, pair.months, pair.digits), pair.digits)
        conversion = {"candles": file, "digits": pair.digits, "inverted": pair.inverted}
    kept = ("spec", "reference_rates", "calendar", "artifacts", "mask_offset")
    return MaskedDataset.parse(
        {
            "candles": write_candles(folder, candles, digits),
            "longer_history": {
                timeframe: write_candles(folder, longer, digits)
                for timeframe, longer in scenario.longer_history.items()
            },
            "conversion": conversion,
            **{name: getattr(frozen, name) for name in kept},
        }
    )


def _candles_read(replay: Replay, symbol: str) -> Candles:
    """The run's bars, and the earlier ones that its conditions and levels drew on."""
    scenario, held = replay.symbols[symbol].scenario, replay.symbols[symbol].held
    # Only a view reads the levels, and a derived run has made none.
    viewed = Replay(scenario, beside=replay)
    viewed.advance()
    viewed.views()
    return Candles.join([scenario.earlier_bars(held.readings.earlier_bars_read), scenario.bars[:]])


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
        replay, takes = play_live(scenarios_of(test, path.parent), test.max_cycles, recorded, live)
        takes, reworded = _timed(takes, replay), False
        # Asking the model may have called for a mask.
        test = _masked_as(test, replay)
        if (kept := [take.recorded for take in takes]) != recorded:
            write_takes(replies, takes)
    else:
        replay, reworded = play_recorded(test, path.parent, recorded)
        if (kept := with_times(test, recorded)) != recorded:
            write_replies(replies, kept)
    datasets = datasets_of(test, read_toml(path.parent / test.session, Session))
    blessed = test.with_datasets(datasets).replace(
        recorded_by=test.recorded_by if reworded else __version__,
        recorded_for=inputs_digest(test, replay.scenario),
        pinned_by=__version__,
        expected=pinned_report(replay),
    )
    if blessed != before:
        write_test(path, blessed)
    return kept != recorded or blessed != before


def _masked_as(test: RegressionTest, replay: Replay) -> RegressionTest:
    given = test.datasets(replay.scenario.session.symbol)
    datasets = {
        name: given[name].replace(
            artifacts=own.scenario.artifacts, mask_offset=own.scenario.mask_offset
        )
        for name, own in replay.symbols.items()
    }
    most_masked = max(replay.scenarios, key=lambda each: each.mask_offset)
    references = {
        each.session.symbol: test.references[each.session.symbol].replace(
            mask_offset=each.mask_offset
        )
        for each in most_masked.references
    }
    return test.with_datasets(datasets).replace(references=references)


def _timed(takes: list[Recording], replay: Replay) -> list[Recording]:
    def placed(recorded: Recorded, cycle: Cycle) -> Recorded:
        symbol = None if cycle.symbol == replay.scenario.session.symbol else cycle.symbol
        return recorded.model_copy(update={"time": iso(cycle.time), "symbol": symbol})

    return [
        take._replace(recorded=placed(take.recorded, cycle))
        for take, cycle in zip(takes, replay.cycles, strict=True)
    ]
