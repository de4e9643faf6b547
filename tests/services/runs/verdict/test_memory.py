import re
from datetime import date

import pytest

from services.llm import masking
from services.runs.preflight.estimate import estimate
from services.runs.preflight.request import RunRequest
from services.runs.records import delete_run
from services.runs.report import read_report
from services.runs.settings import load_settings
from services.runs.verdict.assessment import read_assessment
from tests.builders import DAY, MONDAY, session, store, walk
from tests.faults.processes import HOURS

SHOWN = {
    "timeframes": [
        {"timeframe": "D1", "candles": 2},
        {"timeframe": "M15", "indicators": ["EMA(9)"]},
    ]
}


@pytest.fixture
def run(home, server, backtests):
    store(home, walk(8, 3, MONDAY - 3 * DAY))

    def play(**changes):
        fields = {
            "provider": server.provider(),
            "hours": HOURS,
            "data_package": SHOWN | {"trade_history": 3},
        }
        run_id = backtests.start(RunRequest(session(**fields | changes), MONDAY, MONDAY + 3 * DAY))
        backtests.job(run_id).result()
        return read_report(home, run_id)

    return play


def test_a_masked_run_shows_no_date_and_books_the_same_trades(home, server, run):
    masked = run(blind="auto")
    sent = "\n".join(call.system + call.user for call in server.calls)
    assert not re.search(r"\b2024\b|Mar\b|(?i:simulat|backtest|mask)", sent) and "Mon 07:00" in sent
    assert 0.05 <= load_settings(home, masked.id).mask_offset / 110_000 <= 0.2
    exposed = run(blind="off")
    assert (masked.memory, exposed.memory) == ("masked", "exposed")
    assert masked.trades == exposed.trades != []
    assert run(blind="auto").calls.bought == 0


@pytest.mark.parametrize(("day", "state"), [(3, "after_cutoff"), (4, "masked")])
def test_only_a_window_wholly_after_the_cut_off_goes_unmasked(home, run, day, state):
    masking.set_cutoff(home, "stand-in", date(2024, 3, day))
    assert run(blind="auto").memory == state


def test_levels_and_dates_in_the_users_text_are_quoted_and_refused(home, server, run):
    def refusals(blind):
        text = "Buy above 1.1050 as on 5 March 2024, with RSI(14) over 55 and 1.5 R."
        trial = session(provider=server.provider(), blind=blind, instructions=text)
        return estimate(home, RunRequest(trial, MONDAY, MONDAY + DAY)).refusals

    (refusal,) = refusals("auto")
    assert refusal.message.endswith("'5 March 2024', '1.1050'.")
    assert refusals("on") == refusals("off") == []


def test_the_verdict_admits_too_little_evidence_and_counts_deleted_tries(home, run):
    first, second = run(), run(instructions="Be careful.")
    read_assessment(home, first.id)
    delete_run(home, first.id)
    assessed = read_assessment(home, second.id)
    assert "too little evidence" in assessed.verdict.headline
    standings = {finding.topic: finding.standing for finding in assessed.verdict.findings}
    assert (standings["memory"], standings["luck"], assessed.evidence.tries.versions) == (
        "bad",
        "unknown",
        2,
    )
