from dataclasses import replace

import pytest

from cortiq.market.clock import DAY, HOUR, MINUTE
from services.data.broker_account import BrokerAccount, save_account
from services.data.exporting import export_candles
from services.data.merging import store_files
from services.library.documents import SESSIONS
from services.store.market import get_symbol, load_candles
from tests.builders import MONDAY, PLAIN, candles, session, store, walk
from ui.desktop.market_data.page import MarketDataPage

CLOSE = MONDAY + 20 * HOUR
SPLIT = candles(400, 404, 100, times=[CLOSE - MINUTE, CLOSE, CLOSE + 18 * HOUR])


@pytest.fixture
def opened(ctx, qtbot, settle):
    def open_page():
        qtbot.addWidget(page := MarketDataPage(ctx))
        page.show()
        settle()
        return page

    return open_page


def closes(home, name):
    return load_candles(home, get_symbol(home, name)).close.tolist()


@pytest.mark.parametrize(
    ("button", "answer", "first"),
    [("Adjust…", "Adjust", 10_000), ("It really moved", "There was none", 40_000)],
)
def test_a_split_is_resolved_from_its_banner(home, opened, user, settle, button, answer, first):
    store(home, SPLIT, "ACME", PLAIN)
    page = opened()
    assert "from 404.00 to 100.00 on 2024-03-05, which looks like a 4-for-1" in user.read(page)
    user.will(answer)
    user.press(page, button)
    settle()
    assert closes(home, "ACME")[0] == first and "4-for-1" not in user.read(page)


@pytest.mark.parametrize(("answer", "moved"), [("Cancel", 0), ("Use the new ones", 5)])
def test_stored_candles_are_replaced_only_on_request(
    home, opened, user, settle, qtbot, tmp_path, answer, moved
):
    def agree(dialog):
        qtbot.waitUntil(dialog.go.isEnabled)
        dialog.go.click()

    bars = walk(1)[:100]
    store(home, bars.shifted(5))
    export_candles(home, "EURUSD", tmp_path / "EURUSD.csv")
    store(home, bars)
    page = opened()
    user.will(agree, answer)
    page.intake.import_candles([tmp_path / "EURUSD.csv"])
    qtbot.waitUntil(lambda: not user.answers, timeout=30_000)
    settle()
    assert closes(home, "EURUSD") == (bars.close + moved).tolist()


def test_longer_history_is_shown_and_removed_by_itself(home, opened, user, settle):
    store(home, bars := walk(1)[:3])
    days = replace(bars, time=MONDAY + DAY * (bars.time - bars.time[-1]) // MINUTE)
    store_files(home, get_symbol(home, "EURUSD"), {"D1": days})
    page = opened()
    assert "3 D1 from 2024-03-02 to 2024-03-04" in user.read(page)
    user.will("Remove")
    user.pick(page, "Remove its D1 candles…")
    settle()
    assert not get_symbol(home, "EURUSD").longer and len(closes(home, "EURUSD")) == 3


def test_the_accounts_terms_are_offered_to_a_session(home, opened, user, settle):
    store(home, walk(1)[:3])
    SESSIONS.save(home, "Trial", session())
    terms = {"currency": "EUR", "leverage": 30, "stop_out_pct": 20, "commission_per_lot": 3.5}
    save_account(home, "EURUSD", BrokerAccount(server="Demo", **terms))
    page = opened()
    user.will("Use them")
    user.press(page, "Use in a session…")
    settle()
    adopted = SESSIONS.get(home, "Trial").content
    assert (adopted.account.stop_out_pct, adopted.costs.commission_per_lot) == (20, 3.5)
