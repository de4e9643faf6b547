"""What a model could remember about a period, and the mask that hides which period it is."""

from collections.abc import Iterator
from datetime import date
from itertools import count

from cortiq.cycle.giveaways import giveaways
from cortiq.cycle.masking import Mask
from cortiq.errors import Notice
from cortiq.market.candles import Candles
from cortiq.market.clock import DAY, iso, naive
from cortiq.market.symbol import SymbolSpec
from cortiq.scenario import Scenario
from cortiq.session.provider import Provider
from cortiq.session.session import Session
from services.backtests.settings import Memory
from services.store.home import Home

DOCUMENTED_CUTOFFS = {"claude-opus-5-5": "2026-06-30", "claude-sonnet-5-5": "2026-06-30"}


def cutoffs(home: Home) -> dict[str, date]:
    """The last day that each model's training covers: documented, or as the user set it."""
    known = DOCUMENTED_CUTOFFS | home.setting("cutoffs", {})
    return {model: date.fromisoformat(day) for model, day in known.items() if day}


def cutoff_of(home: Home, model: str) -> date | None:
    """Also under a router's spelling, such as `anthropic/claude-opus-5.5`."""

    def plain(name: str) -> str:
        return name.strip().lower().rpartition("/")[2].replace(".", "-")

    known = DOCUMENTED_CUTOFFS | home.setting("cutoffs", {})
    days = (
        [known[model]]
        if model in known
        else [d for m, d in known.items() if plain(m) == plain(model)]
    )
    return date.fromisoformat(max(days)) if days and all(days) else None


def set_cutoff(home: Home, model: str, day: date | None) -> None:
    """None makes it unknown."""
    home.set_setting("cutoffs", home.setting("cutoffs", {}) | {model: day and day.isoformat()})


def standing(home: Home, provider: Provider, time: int) -> Memory:
    """Whether a model could remember what happened from a time on, with nothing masked."""
    if provider.kind == "baseline":
        return "no_memory"
    cutoff = cutoff_of(home, provider.model)
    return "after_cutoff" if cutoff and naive(time).date() > cutoff else "exposed"


def masking(
    home: Home, session: Session, spec: SymbolSpec, start: int, price: int
) -> tuple[Memory, int]:
    """A window's standing, and the points by which its prices are shifted."""
    state = standing(home, session.provider, start)
    # What another model remembers can reach this one through the context that it writes.
    writers = [package.provider for package in session.context if package.provider]
    if state == "after_cutoff" and any(
        standing(home, writer, start) == "exposed" for writer in writers
    ):
        state = "exposed"
    if session.blind == "off" or (session.blind == "auto" and state != "exposed"):
        return state, 0
    offset = mask_offset(home, session.symbol, spec, price)
    return "masked" if state == "exposed" else state, offset


def mask_offset(home: Home, symbol: str, spec: SymbolSpec, price: int) -> int:
    """The symbol's offset. It stays, so that replies stay reusable, until prices have moved so
    far that it is out of bounds; only then is a further one drawn."""
    for turn in count():
        key = f"mask offset {symbol.upper()} {turn}"
        if (stored := home.setting(key)) is None:
            stored = home.setting_once(key, spec.price(Mask.for_price(spec, price).offset))
        if (mask := Mask(spec, spec.points(stored))).suits(price):
            break
    return mask.offset


def unmaskable(scenario: Scenario) -> Iterator[Notice]:
    """Under `auto`, the dates and price levels in the user's own text, which cannot be shifted."""
    session, spec = scenario.session, scenario.spec
    if not scenario.mask_offset or session.blind != "auto":
        return
    window = scenario.bars.between(scenario.start - DAY, scenario.end)
    typed = {
        f"artifact of {a.package} from {iso(a.effective)}": a.text
        for a in scenario.artifacts
        if a.source != "generated"
    }
    packages = {
        f"context.{n}": f"{p.name}\n{p.instructions}" for n, p in enumerate(session.context)
    }
    yield from giveaways_in(session.prose() | packages | typed, window, spec)


def giveaways_in(texts: dict[str, str], bars: Candles, spec: SymbolSpec) -> Iterator[Notice]:
    low, high = spec.price(int(bars.low.min())), spec.price(int(bars.high.max()))
    for field, text in texts.items():
        if found := giveaways(text, low, high):
            yield Notice(
                "unmaskable_text",
                f"{field}: the period has to be masked, but this text holds dates or price "
                f"levels: {', '.join(map(repr, dict.fromkeys(found)))}.",
                'Remove them, or set blind to "on" (mask all else) or "off" (mask nothing).',
            )
