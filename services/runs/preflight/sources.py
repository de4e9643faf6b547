"""What the origin of a run's candles says against the run: splits, clocks and commission."""

from cortiq.errors import Notice
from cortiq.session.scenario import Scenario
from services.data.broker_account import unpaid_commission
from services.data.source_clock import other_broker_clock
from services.data.splits import split_notices, unresolved_in
from services.store.home import Home
from services.store.market import StoredSymbol


def check_sources(
    home: Home, scenario: Scenario, symbol: StoredSymbol
) -> tuple[list[Notice], list[Notice]]:
    """The refusals, and the warnings."""
    bars, session = scenario.bars, scenario.session
    first = bars.time[bars.index(scenario.start)]
    splits = unresolved_in(home, symbol, bars, scenario.longer_history)
    inside = [split for split in splits if split.time > first]
    before = [split for split in splits if split.time <= first]
    return split_notices(symbol, inside, "A position would book it as a profit or a loss."), [
        *split_notices(symbol, before, "It distorts the earlier candles that the model sees."),
        *other_broker_clock(home, session, scenario.start),
        *unpaid_commission(home, session),
    ]
