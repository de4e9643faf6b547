import re
import time

import pytest

from cortiq.errors import RefusedError
from cortiq.market.calendar import CalendarEvent
from cortiq.market.candles import Candles
from cortiq.market.clock import HOUR
from cortiq.prompt.context_prompt import Headline, brief
from cortiq.session.context import Artifact, ContextPackage
from services.context.artifacts import add_own, readable_artifacts, remove_artifact
from services.context.generation import Generation
from services.context.headlines import import_headlines
from services.data.files.answers import Answers
from services.data.files.clocks import ClockQuestion
from services.runs.preflight.request import RunRequest
from services.runs.report import read_report, replayed
from services.store.journal import read_prompt
from services.store.news import load_headlines
from tests.builders import DAY, FOREX, MONDAY, session, store, walk
from tests.faults.processes import HOURS, WEEK, session_file
from tests.model_server import COST_PER_CALL, Ended

BARS, END = walk(17, 3, MONDAY - 10 * DAY), MONDAY + 7 * DAY
PREPARATION = {"name": "Prep", "kind": "preparation"}
NEEDING = [{"name": "Levels", "context": {"preparation": "required"}}]


@pytest.fixture
def trial(home, server):
    store(home, BARS)
    server.answer = lambda call: f"Support at {call.user.rpartition('Last price ')[2]}."
    layer = PREPARATION | {"provider": server.provider()}
    return session(hours=HOURS, context=[layer], playbooks=NEEDING)


def cells(job):
    return "".join(cell[0:2] for cell in job.coverage().layers[0].cells)


@pytest.mark.parametrize("kind", ["profile", "preparation", "sentiment"])
def test_no_generation_prompt_changes_when_later_data_does(kind):
    now, package = MONDAY + 7 * HOUR + 1800, ContextPackage(name="Layer", kind=kind)

    def asked(later, actual, news):
        bars = Candles.join([BARS.between(0, now), later.between(now, END)])
        calendar = [CalendarEvent(now, "USD", "High", "Payrolls", actual=actual)]
        headlines = [Headline(now - 60, "Earlier news"), Headline(now, news)]
        return brief(session(), FOREX, package, now, bars, calendar, headlines)

    first = asked(BARS, "1", "Calm")
    assert first == asked(BARS.shifted(900), "2", "Crash") == asked(BARS[:0], "", "")
    assert ("Earlier news" in first.request.user) == (kind == "sentiment")


def test_a_required_layer_blocks_until_each_open_day_is_covered(home, backtests, trial):
    with pytest.raises(RefusedError, match="is required"):
        backtests.start(RunRequest(trial, MONDAY, END))
    job = Generation(home, trial, MONDAY, END)
    assert (job.quote().calls, cells(job)) == (5, "mi" * 5 + "cl" * 2)
    assert job.run().cost == pytest.approx(5 * COST_PER_CALL)
    assert cells(job) == "co" * 5 + "cl" * 2
    run_id = backtests.start(RunRequest(trial, MONDAY, END))
    backtests.job(run_id).result()
    for stored in readable_artifacts(home, "EURUSD", trial.context[0]):
        remove_artifact(home, stored.id)
    again = replayed(home, run_id).report()
    assert again.coverage["layers"][0]["cells"].count("covered") == 5
    assert "prompts_differ" not in [warning.code for warning in again.warnings]


def test_a_cycle_gets_the_newest_artifact_in_force_and_never_a_later_one(home, backtests):
    store(home, BARS)
    spans = {"older": (8, 12), "newer": (9, 10)}
    artifacts = [
        Artifact(
            package="Prep", effective=MONDAY + a * HOUR, expires=MONDAY + b * HOUR, text=f"<{name}>"
        )
        for name, (a, b) in spans.items()
    ]
    add_own(home, "EURUSD", artifacts)
    run_id = backtests.start(
        RunRequest(session(hours=HOURS, context=[PREPARATION]), MONDAY, MONDAY + DAY)
    )
    backtests.job(run_id).result()
    seen = {}
    for cycle in read_report(home, run_id).cycles:
        found = re.findall("<(.*)>", read_prompt(home, run_id, cycle.number).user)
        seen.setdefault((cycle.time - MONDAY) // HOUR, set()).update(found)
    assert seen == {7: set(), 8: {"older"}, 9: {"newer"}, 10: {"older"}, 11: {"older"}, 12: set()}


def test_finished_days_are_kept_through_a_failure_and_the_cap(home, server, trial):
    server.script = [Ended("Suppo", "cut_off")]
    done = Generation(home, trial, MONDAY, END).run()
    assert (len(done.written), len(done.failed)) == (4, 1)
    assert "cap" in Generation(home, trial, MONDAY, END).run(0.001).halted
    assert len(Generation(home, trial, MONDAY, END).run().written) == 1
    assert len(server.calls) == 6


def test_a_day_to_come_is_skipped_with_the_reason(home, server, trial, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: MONDAY + DAY + 8 * HOUR)
    job = Generation(home, trial, MONDAY, MONDAY + 4 * DAY)
    assert [due.date for due in job.due] == ["2024-03-04", "2024-03-05"]
    assert [each.date for each in job.skipped] == ["2024-03-06", "2024-03-07"]
    assert "still to come" in job.skipped[0].why


def test_a_masked_writer_sees_no_date_and_the_user_reads_real_prices(home, server, trial):
    masked = trial.replace(blind="auto")
    Generation(home, masked, MONDAY, MONDAY + DAY).run()
    real = FOREX.text(BARS.close[BARS.index(MONDAY + 7 * HOUR) - 1])
    assert "2024-" not in server.calls[0].user and f"Last price {real}" not in server.calls[0].user
    assert (
        readable_artifacts(home, "EURUSD", masked.context[0])[0].artifact.text
        == f"Support at {real}."
    )


def test_headlines_need_a_clock_and_a_bare_date_counts_as_its_end(home, tmp_path):
    file = tmp_path / "news.csv"
    file.write_text(
        'Time;Headline\n2024-03-04 09:00;"Up; then down"\n2024-03-04;Some time that day\n'
    )
    with pytest.raises(ClockQuestion):
        import_headlines(home, [file], Answers())
    added = [import_headlines(home, [file], Answers(timezone="UTC+1")) for _ in range(2)]
    assert added == [(2, 0), (0, 0)]
    expected = [(MONDAY + 8 * HOUR, "Up; then down"), (MONDAY + 23 * HOUR, "Some time that day")]
    assert load_headlines(home, 0, END) == expected


def test_the_command_line_shows_and_fills_the_grid(cli, server, trial, tmp_path):
    file = session_file(tmp_path, server, context=[PREPARATION])
    assert "0 of 5 days" in cli("context", "show", file, *WEEK).out
    assert (cli("context", "generate", file, *WEEK).code, server.calls) == (2, [])
    assert cli("context", "generate", file, *WEEK, "--yes", "--json").json["written"] == 5
    (tmp_path / "own.csv").write_text("effective,text\n2024-03-04T10:00Z,My own view\n")
    cli("context", "import", file, "Prep", tmp_path / "own.csv")
    assert cli("context", "list", file, "Prep", "--json").json[1]["text"] == "My own view"


def test_what_the_baseline_wrote_does_not_cover_a_models_days(home, server):
    store(home, BARS)
    tried_out = session(hours=HOURS, context=[PREPARATION])
    assert len(Generation(home, tried_out, MONDAY, END).run().written) == 5
    assert not Generation(home, tried_out, MONDAY, END).due
    assert (
        len(Generation(home, tried_out.replace(provider=server.provider()), MONDAY, END).due) == 5
    )
