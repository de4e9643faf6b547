import pytest

from cortiq.session.overrides import overridden
from services.library.documents import SESSIONS
from services.runs.preflight.request import RunRequest
from services.runs.records import list_runs
from services.runs.settings import load_settings
from services.store.listing import read_listing
from services.studies.design import Design
from tests.builders import DAY, MONDAY, session, store, walk
from tests.faults.processes import HOURS
from ui.desktop.backtests.run_rows import rows_of
from ui.desktop.navigation import Page
from ui.desktop.run_actions import RunActions

WAIT = {"timeout": 30_000}


@pytest.fixture
def cheap(ctx, server):
    store(ctx.home, walk(8, 3, MONDAY - 3 * DAY))
    return session(provider=server.provider(model="cheap"), hours=HOURS)


@pytest.fixture
def first(ctx, cheap):
    request = RunRequest(cheap, MONDAY, MONDAY + DAY, capital=5000, max_cycles=3, max_cost=2)
    return ctx.backtests.job(ctx.backtests.start(request)).result()


@pytest.fixture
def again(qtbot, ctx, window):
    def open_page(run):
        RunActions(ctx, window).again(run)
        page = window.page(Page.BACKTESTS).form
        page.understood.click()
        qtbot.waitUntil(lambda: page.found is not None and page.start.isEnabled(), **WAIT)
        return page

    return open_page


def repeated(qtbot, ctx, page):
    before = len(list_runs(ctx.home))
    page.start.click()
    qtbot.waitUntil(
        lambda: [r.status for r in list_runs(ctx.home)].count("Completed") > before, **WAIT
    )
    return list_runs(ctx.home)[0]


def test_overrides_are_repeated_and_go_with_no_other_run(qtbot, ctx, cheap, again):
    changes = {"account.leverage": "30", "challenge.max_total_loss_pct": "10"}
    request = RunRequest(cheap, MONDAY, MONDAY + DAY, max_cycles=3, overrides=changes)
    page = again(ctx.backtests.job(ctx.backtests.start(request)).result())
    frozen = load_settings(ctx.home, repeated(qtbot, ctx, page).id)
    assert (frozen.overrides, frozen.session.account.leverage) == (changes, 30)
    page.begin(cheap.name, None)
    assert not page.form.overrides.value()
    (newest, *_) = rows_of(list_runs(ctx.home), read_listing(ctx.home))
    assert newest.variant.startswith("other ") and "account" in newest.variant


def test_it_is_the_runs_version_and_not_the_dearer_latest(qtbot, ctx, server, cheap, first, again):
    SESSIONS.save(ctx.home, cheap.name, cheap.replace(provider=server.provider(model="dear")))
    page = again(first)
    assert "version 1, by cheap" in page.repeating.text()
    second = repeated(qtbot, ctx, page)
    then, now = (dict(load_settings(ctx.home, run.id), warnings=()) for run in (first, second))
    assert now == then
    assert (second.session_version, second.max_cost, len(server.calls)) == (1, 2, 3)
    assert SESSIONS.get(ctx.home, cheap.name).content.provider.model == "dear"


def test_the_latest_version_is_one_click_away(qtbot, ctx, user, server, cheap, first, again):
    SESSIONS.save(ctx.home, cheap.name, cheap.replace(provider=server.provider(model="dear")))
    user.press(page := again(first), "Use the latest version")
    qtbot.waitUntil(lambda: page.found is not None, **WAIT)
    assert (page.found.model, page.found.bars, page.repeating.text()) == ("dear", 1440, "")


def test_a_deleted_sessions_run_repeats_and_no_other_session_stands_in(
    qtbot, ctx, server, cheap, first, again
):
    SESSIONS.delete(ctx.home, cheap.name)
    SESSIONS.save(ctx.home, "Other", cheap.replace(name="Other", provider=server.provider()))
    assert repeated(qtbot, ctx, again(first)).model == "cheap"


def test_a_studys_run_keeps_its_model_and_its_repeat(qtbot, ctx, server, cheap, again):
    design = {"session": cheap, "windows": [(MONDAY, MONDAY + DAY)], "models": ["other"]}
    design |= {"repeats": 2, "control": False, "max_cycles": 2}
    ctx.studies.job(ctx.studies.start(Design.parse(design))).result()
    second = repeated(qtbot, ctx, again(list_runs(ctx.home)[0]))
    assert (second.model, load_settings(ctx.home, second.id).repeat) == ("other", 1)
    assert {call.body["model"] for call in server.calls} == {"other"}


def test_it_says_when_the_run_cannot_be_repeated_exactly(ctx, first, again):
    store(ctx.home, walk(8, 4, MONDAY - 3 * DAY))
    assert "cannot be repeated exactly. Changed since: the candles" in again(first).repeating.text()


def test_a_setting_is_picked_by_its_name_and_changed_for_one_run(qtbot, ctx, window, cheap):
    SESSIONS.save(ctx.home, cheap.name, cheap)
    ctx.new_backtest(cheap.name)
    page = window.page(Page.BACKTESTS).form
    qtbot.waitUntil(lambda: bool(page.found), timeout=30_000)
    overrides = page.form.overrides
    for name in ("Risk, Risk per trade (%)", "Account, Kind", "Costs, Swap"):
        overrides.pick.setCurrentText(name)
    risk, kind, swap = overrides.parts.values()
    risk.input.setText("0,5%")
    kind.input.setCurrentText("Cash")
    swap.input.setCurrentText("No")
    changed = overridden(cheap, page.form.asked(cheap).overrides)
    assert changed.risk.risk_per_trade_pct == 0.5
    assert (changed.account.kind, changed.costs.swap) == ("cash", False)
