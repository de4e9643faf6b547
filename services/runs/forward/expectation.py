"""What a backtest leads one to expect of its forward test."""

from collections.abc import Iterator
from contextlib import suppress

from cortiq.analysis.tracking import Expected, expected_of, pace_of
from cortiq.errors import CortiqError, Notice
from services.runs.analysis import analysed
from services.runs.records import list_runs
from services.runs.report import StoredRun
from services.runs.settings import RunSettings, load_settings
from services.runs.verdict.tries import version_of
from services.store.home import Home


def expectation(
    home: Home, settings: RunSettings, backtest: str | None, warnings: list[Notice]
) -> Expected | None:
    """A backtest that cannot predict is no reason not to test."""
    if backtest:
        named = load_settings(home, backtest)
        if version_of(named) != version_of(settings):
            message = f"Run {backtest} is of another version of the session, or of other values."
            warnings.append(Notice("other_version", message, "Its range may not apply."))
    reason = "No finished backtest has this session and these values."
    for run_id in [backtest] if backtest else _backtests_of(home, settings):
        try:
            stored = StoredRun(home, run_id)
            pace = pace_of(stored.results, stored.report(with_cycles=False).calls.used_cost)
            return expected_of(run_id, analysed(home, run_id).days, pace)
        except CortiqError as error:
            reason = f"Run {run_id}: {error.refusals[0].message if error.refusals else error}"
    warnings.append(Notice("no_backtest", f"There is no range to compare the test with. {reason}"))
    return None


def _backtests_of(home: Home, settings: RunSettings) -> Iterator[str]:
    for run in list_runs(home):
        if run.session == settings.session.name and run.status == "Completed" and not run.forward:
            with suppress(CortiqError):
                if version_of(load_settings(home, run.id)) == version_of(settings):
                    yield run.id
