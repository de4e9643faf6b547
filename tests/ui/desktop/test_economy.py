import pytest

from services.library.documents import SESSIONS
from tests.builders import DAY, MONDAY, session, store, walk
from tests.faults.processes import HOURS
from ui.desktop.navigation import Page

WAIT = {"timeout": 60_000}


@pytest.fixture
def opened(qtbot, ctx, window, batch_server):
    store(ctx.home, walk(8, 3, MONDAY - 3 * DAY))

    def open_page(kind):
        SESSIONS.save(ctx.home, "Trial", session(provider=batch_server.provider(kind), hours=HOURS))
        ctx.new_backtest("Trial")
        page = window.page(Page.BACKTESTS).form
        page.form.start.set_value(MONDAY)
        page.form.end.set_value(MONDAY + 2 * DAY)
        page.understood.click()
        qtbot.waitUntil(page.start.isEnabled, **WAIT)
        return page

    return open_page


@pytest.mark.parametrize("as_study", [False, True])
def test_economy_is_chosen_beside_the_estimate_and_left_on_the_way(
    qtbot, ctx, window, user, batch_server, opened, as_study
):
    batch_server.holding, page = True, opened("anthropic")
    full_price = page.found.cost.likely
    page.form.repeats.setText("1")
    page.form.is_study.setChecked(as_study)
    page.form.economy.click()
    qtbot.waitUntil(page.start.isEnabled, **WAIT)
    assert page.found.cost.likely == pytest.approx(full_price / 2, abs=1e-6)
    page.start.click()
    qtbot.waitUntil(lambda: "Waiting for a batch of 2 requests." in user.read(window), **WAIT)
    user.will("Finish at full price")
    user.press(window, "Finish at full price")
    qtbot.waitUntil(lambda: [r.status for r in ctx.runs] == ["Completed"] * (1 + as_study), **WAIT)
    assert batch_server.sizes == [2]
    assert batch_server.calls


def test_the_page_says_why_economy_does_not_apply(opened):
    page = opened("openai-compatible")
    assert not page.form.economy.isEnabled()
    assert "It does not apply. Batches need a model" in page.view.terms.text()
