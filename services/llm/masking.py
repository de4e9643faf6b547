"""The settings that masking rests on: models' training cut-offs, and each symbol's offset."""

from dataclasses import replace
from datetime import date
from itertools import count

from cortiq.analysis.contamination import DOCUMENTED_CUTOFFS, Cutoffs
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.masking import Mask
from cortiq.session.scenario import Scenario
from services.store.home import Home


def cutoffs(home: Home) -> Cutoffs:
    """As documented, or as the user set them."""
    own = home.setting("cutoffs", {})
    days = {model: date.fromisoformat(day) if day else None for model, day in own.items()}
    return Cutoffs(DOCUMENTED_CUTOFFS | days)


def set_cutoff(home: Home, model: str, day: date | None) -> None:
    """None makes it unknown."""
    home.set_setting("cutoffs", home.setting("cutoffs", {}) | {model: day and day.isoformat()})


def symbol_mask(home: Home, symbol: str, spec: SymbolSpec, price: int) -> Mask:
    """It stays, so that replies stay reusable, until it no longer suits the price (in points);
    only then is a further one stored."""
    for turn in count():
        key = f"mask offset {symbol.upper()} {turn}"
        if (stored := home.setting(key)) is None:
            stored = home.setting_once(key, spec.price(Mask.for_price(spec, price).offset))
        if (mask := Mask(spec, spec.points(stored))).suits(price):
            break
    return mask


def with_mask(home: Home, scenario: Scenario, masked: bool) -> Scenario:
    """Under its symbol's mask or under none, and its generated context and references likewise."""
    bars, mask = scenario.bars, Mask(scenario.spec)
    if masked:
        first = bars.index(scenario.start)
        price = bars[first : first + 1].open.item()
        mask = symbol_mask(home, scenario.session.symbol, scenario.spec, price)
    artifacts = tuple(map(mask.artifact, scenario.artifacts))
    references = [with_mask(home, each, masked) for each in scenario.references]
    return replace(scenario, mask_offset=mask.offset, artifacts=artifacts, references=references)
