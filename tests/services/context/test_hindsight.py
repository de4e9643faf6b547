"""Context and news carry nothing into a run that was not known at the time, or the run says so."""

from dataclasses import replace
from datetime import date

import pytest
from sqlalchemy import func, update

from cortiq.market.clock import HOUR
from cortiq.session.context import Artifact
from services.context.artifacts import add_own, readable_artifacts
from services.context.generation import Generation
from services.context.headlines import import_headlines
from services.data.calendar import import_calendars
from services.data.files.answers import Answers
from services.data.merging import store_files
from services.llm import masking
from services.runs.preflight.plan import plan
from services.runs.preflight.request import RunRequest
from services.runs.prompt_preview import preview_prompt
from services.store import schema
from services.store.candle_files import by_month
from services.store.market import get_symbol
from services.store.news import load_headlines
from tests.builders import DAY, FOREX, MONDAY, session, store, walk
from tests.faults.processes import HOURS

BARS, WINDOW = walk(17, 3, MONDAY - 10 * DAY), (MONDAY + DAY, MONDAY + 2 * DAY)
CALENDAR = "time,currency,impact,title,forecast,previous,actual"
NEWS = "2024-03-05 05:00,Euro jumps"
RELEASE = "2024-03-05T06:00Z,USD,High,CPI m/m,0.2%,0.1%,0.4%"


@pytest.fixture
def trial(home, server):
    store(home, BARS)
    server.answer = lambda call: "A note."

    def with_package(kind, model="stand-in", blind="auto", **changes):
        provider = server.provider() | {"model": model}
        context = [{"name": "Layer", "kind": kind}]
        return session(hours=HOURS, provider=provider, blind=blind, context=context, **changes)

    return with_package


@pytest.fixture
def news(home, tmp_path):
    def imported(*rows, zone="UTC"):
        (file := tmp_path / "news.csv").write_text("\n".join(["time,text", *rows]))
        return import_headlines(home, [file], Answers(timezone=zone))

    return imported


@pytest.fixture
def calendar(home, tmp_path):
    def imported(*rows):
        (file := tmp_path / "calendar.csv").write_text("\n".join([CALENDAR, *rows]))
        import_calendars(home, [file], Answers())

    return imported


def generate(home, trial):
    return Generation(home, trial, *WINDOW).run()


def texts(home, trial):
    return [each.artifact.text for each in readable_artifacts(home, "EURUSD", trial.context[0])]


def memory_of(home, trial):
    settings, _ = plan(home, RunRequest(trial, *WINDOW)).ready()
    return settings.memory, [w.code for w in settings.warnings if w.code.startswith("context_")]


def as_stored_by_the_first_release(home):
    older = func.json_remove(schema.artifacts.c.origin, "$.sources", "$.releases_masked")
    with home.write() as db:
        db.execute(update(schema.artifacts).values(origin=older))


def test_a_run_sees_the_last_actual_from_before_its_period_and_not_the_revision(
    home, trial, calendar
):
    calendar(
        "2024-02-02T13:30Z,USD,High,Payrolls,187K,333K,353K",
        "2024-03-05T13:30Z,USD,High,Payrolls,198K,229K,275K",
    )
    shown = {"timeframes": [{"timeframe": "H1"}], "calendar": True}

    def told(blind, time):
        user = preview_prompt(
            home, trial("profile", blind=blind, data_package=shown), time
        ).request.user
        return user.partition("# Economic calendar\n")[2].partition("\n\n")[0]

    assert told("off", WINDOW[0]) == "Tue 13:30 USD High: Payrolls, forecast 198K, previous 353K"
    assert told("auto", WINDOW[0]) == "Tue 13:30 USD High: Employment"
    assert told("auto", MONDAY + 3 * DAY) == "No events listed."
    assert "is missing" in told("auto", MONDAY - 6 * DAY)


def test_a_run_on_sentiment_from_headlines_is_exposed_until_they_are_removed(
    home, cli, trial, news, calendar
):
    calendar(RELEASE)
    news(NEWS)
    generate(home, sentiment := trial("sentiment"))
    assert memory_of(home, sentiment) == ("exposed", ["context_headlines"])
    assert cli("context", "remove-headlines").code == 2
    assert "removed: 0" in cli("context", "remove-headlines", "--to", "2024-03-03").out
    assert "removed: 1" in cli("context", "remove-headlines", "--from", "2024-03-04", "--yes").out
    assert len(generate(home, sentiment).written) == 1
    assert memory_of(home, sentiment) == ("masked", [])


def test_the_users_own_sentiment_is_news_too(home, trial):
    add_own(home, "EURUSD", [Artifact(package="Layer", effective=0, expires=2**32, text="War.")])
    assert memory_of(home, trial("sentiment"))[0] == "exposed"
    assert memory_of(home, trial("preparation"))[0] == "masked"


@pytest.mark.parametrize(("blind", "state"), [("off", "exposed"), ("auto", "masked")])
def test_context_by_a_model_that_knew_the_period_is_not_after_the_cut_off(
    home, trial, blind, state
):
    masking.set_cutoff(home, "older", date(2023, 1, 1))
    assert memory_of(home, trial("preparation", "older"))[0] == "after_cutoff"
    generate(home, trial("preparation", "newer", blind))
    assert memory_of(home, trial("preparation", "older"))[0] == state


def test_context_whose_mask_left_the_figures_in_exposes_a_run(home, trial, calendar):
    calendar(RELEASE)
    generate(home, preparation := trial("preparation"))
    assert memory_of(home, preparation) == ("masked", [])
    as_stored_by_the_first_release(home)
    assert memory_of(home, preparation) == ("exposed", ["context_releases"])


@pytest.mark.parametrize("old", [False, True])
def test_context_is_set_aside_while_its_candles_are_on_another_clock(home, trial, old):
    generate(home, preparation := trial("preparation"))
    if old:
        as_stored_by_the_first_release(home)
    symbol = get_symbol(home, "EURUSD")
    store_files(home, symbol, dict(by_month(replace(BARS, time=BARS.time + 7 * HOUR))))
    assert texts(home, preparation) == [] and len(Generation(home, preparation, *WINDOW).due) == 1
    assert plan(home, RunRequest(preparation, *WINDOW)).ready()[0].artifacts == ()
    store(home, BARS)
    assert texts(home, preparation) == ["A note."]


def test_it_is_set_aside_when_its_hourly_history_moves_but_not_when_that_is_added(home, trial):
    def store_hourly(error):
        hourly = BARS[BARS.time % HOUR == 0]
        moved = replace(hourly, time=hourly.time + error)
        store_files(home, get_symbol(home, "EURUSD"), {"H1": moved})

    generate(home, profile := trial("profile"))
    store_hourly(-7 * HOUR)
    assert texts(home, profile) == ["A note."]
    generate(home, preparation := trial("preparation"))
    store_hourly(0)
    assert texts(home, preparation) == []


def test_other_candles_more_digits_and_added_news_leave_context_in_force(
    home, trial, news, calendar
):
    news(NEWS)
    generate(home, sentiment := trial("sentiment"))
    finer = replace(BARS, **{n: getattr(BARS, n) * 10 for n in ("open", "high", "low", "close")})
    store(home, finer.between(MONDAY - 9 * DAY, WINDOW[1]), spec=FOREX.replace(digits=6))
    news("2024-03-05 06:00,Dollar slips")
    calendar(RELEASE)
    assert texts(home, sentiment) == ["A note."]


def test_context_is_set_aside_when_a_release_that_it_saw_is_moved(home, trial, calendar):
    calendar(RELEASE)
    generate(home, preparation := trial("preparation"))
    calendar(RELEASE.replace("06:00", "13:00"))
    assert texts(home, preparation) == []


def test_headlines_imported_again_on_the_right_clock_are_moved(home, trial, news):
    news("2024-03-04 05:00,Euro jumps", NEWS)
    generate(home, sentiment := trial("sentiment"))
    assert news(NEWS, "2024-03-05 06:00,Dollar slips", zone="UTC-6") == (1, 1)
    assert [((time - MONDAY) // HOUR, text) for time, text in load_headlines(home, 0, 2**40)] == [
        (5, "Euro jumps"),
        (35, "Euro jumps"),
        (36, "Dollar slips"),
    ]
    assert texts(home, sentiment) == []


def test_a_daily_column_is_not_taken_for_a_moved_headline(news):
    news("2024-03-04 17:00,Market wrap")
    assert news("2024-03-05 16:00,Market wrap") == (1, 0)


def test_sentiment_is_not_bought_with_nothing_to_draw_on(home, server, trial, calendar, news):
    job = Generation(home, sentiment := trial("sentiment"), *WINDOW)
    assert (job.quote().calls, job.run().written) == (0, [])
    assert "nothing to draw on" in job.skipped[0].why
    calendar("2024-03-08T13:30Z,USD,High,Payrolls,,,")
    job = Generation(home, sentiment, *WINDOW)
    assert (job.quote().calls, len(job.run().written), server.calls) == (0, 1, [])
    assert "no headlines" in texts(home, sentiment)[0]
    news(NEWS)
    generate(home, sentiment)
    assert texts(home, sentiment) == ["A note."]


@pytest.mark.parametrize(
    "thoughts", ["<think>Hm.</think>", "<think>Support is at", "Hm.</think>\n"]
)
@pytest.mark.parametrize("kept_for_reuse", [False, True])
def test_a_reply_of_thoughts_alone_does_not_block_its_day(
    home, server, trial, thoughts, kept_for_reuse
):
    server.script = [thoughts]
    preparation = trial("preparation")
    assert len(generate(home, preparation).failed) == 1
    if kept_for_reuse:
        with home.write() as db:
            db.execute(update(schema.replies).values(reuse="anyone"))
    generate(home, preparation)
    assert (texts(home, preparation), len(server.calls)) == (["A note."], 2)


def test_a_stored_offset_that_is_not_round_stays_and_gives_way(home):
    home.set_setting("mask offset EURUSD 0", 0.12)
    offsets = [masking.symbol_mask(home, "EURUSD", FOREX, p).offset for p in (110_000, 140_000)]
    assert (offsets, home.setting("mask offset EURUSD 0")) == ([10_000, 10_000], 0.12)
