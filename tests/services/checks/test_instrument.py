import pytest

from cortiq.checks.case import Case
from cortiq.checks.stage import stage
from cortiq.errors import RefusedError
from services.checks.instrument import instrument
from tests.builders import session

HOLDING = Case.parse({"name": "Long", "positions": [{"side": "BUY", "sl": -3}]})


@pytest.mark.parametrize(
    ("account", "balance", "dollar"),
    [
        ({"currency": "USD"}, 10_000, (1, 1)),
        ({"currency": "GBP"}, 10_000, (0.5, 0.95)),
        ({"currency": "JPY"}, 1_000_000, (75, 200)),
        ({"currency": "AED", "rates": {"USDAED": 3.67}}, 10_000, (3.67, 3.67)),
    ],
)
def test_a_case_is_sized_in_the_accounts_currency(home, account, balance, dollar):
    trial = session(account=account)
    book = stage(HOLDING, trial, instrument(home, trial)).open()[0].portfolio
    (position,) = book.positions
    dollars_at_risk = (position.price - position.sl) * position.steps / 100
    assert book.balance == balance * 100
    assert dollar[0] * 0.999 <= balance / 100 / dollars_at_risk <= dollar[1] * 1.1


def test_a_case_that_no_rate_converts_is_refused(home):
    with pytest.raises(RefusedError, match="no rate converts it to AED"):
        instrument(home, session(account={"currency": "AED"}))
