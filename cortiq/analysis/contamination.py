"""Whether a result could rest on what a model remembers of the period."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from cortiq.errors import Notice
from cortiq.market.clock import DAY, iso, naive
from cortiq.market.stream import Bars, price_range
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.giveaways import giveaways
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session

# A forward test is unseen, and the baseline has no memory.
Memory = Literal["unseen", "after_cutoff", "masked", "exposed", "no_memory"]

# Vendors name a month, so these are its last day.
DOCUMENTED_CUTOFFS = {
    "claude-opus-5-5": date(2026, 6, 30),
    "claude-sonnet-5-5": date(2026, 6, 30),
    "claude-fable-5-2": date(2026, 6, 30),
    "claude-opus-5-6": date(2026, 10, 31),
    "claude-sonnet-5-6": date(2026, 10, 31),
}
_GENERATE_AGAIN = "Delete them under Artifacts, and generate them again."
_EXPOSURES = {
    "context_unmasked": (
        "whose writer could remember the period, and saw real dates and prices",
        _GENERATE_AGAIN,
    ),
    "context_releases": ("written from the names and figures of releases", _GENERATE_AGAIN),
    "context_headlines": (
        "that draw on headlines, which date a day whatever is masked",
        "Unpin the sentiment package, or choose a period after the models' cut-offs.",
    ),
}


@dataclass(frozen=True)
class Cutoffs:
    """The last day that each model's training covers; None where it is unknown."""

    days: Mapping[str, date | None]

    def of(self, model: str) -> date | None:
        """Also under a router's spelling, such as `anthropic/claude-opus-5.5`."""
        if model in self.days:
            return self.days[model]
        days = [day for name, day in self.days.items() if _plain(name) == _plain(model)]
        return max(filter(None, days)) if days and all(days) else None

    def could_remember(self, model: str, time: int) -> bool:
        """Anything from `time` on."""
        cutoff = self.of(model)
        return cutoff is None or naive(time).date() <= cutoff


class Provenance(NamedTuple):
    """Who wrote a context artifact, and what they were shown."""

    effective: int
    # The model. None for a person, or for fixed rules.
    writer: str | None
    masked: bool = False
    # Whether it draws on the names and figures of releases, and on headlines.
    releases: bool = False
    headlines: bool = False


@dataclass(frozen=True)
class Contamination:
    """What a session's models, and the writers of its context, could remember from `start` on."""

    session: Session
    start: int
    cutoffs: Cutoffs
    context: Sequence[Provenance] = ()

    @property
    def needs_mask(self) -> bool:
        return self.session.blind == "on" or (self.session.blind == "auto" and self._at_risk)

    @property
    def memory(self) -> Memory:
        if self.session.provider.kind == "baseline":
            return "no_memory"
        if not self._at_risk:
            return "after_cutoff"
        return "masked" if self.needs_mask and not self.exposures() else "exposed"

    def exposures(self) -> list[Notice]:
        """The ways in which context gets past the mask."""
        if not (self._at_risk and self.needs_mask):
            return []
        found = Counter[str]()
        for each in self.context:
            writer_knew = self._writer_remembers(each)
            if writer_knew and not each.masked:
                found["context_unmasked"] += 1
            elif writer_knew or self._trader_remembers:
                found["context_headlines"] += each.headlines
                found["context_releases"] += each.releases
        return [
            Notice(code, f"The period is exposed. Artifacts {which}: {found[code]:,}.", remedy)
            for code, (which, remedy) in _EXPOSURES.items()
            if found[code]
        ]

    @property
    def _at_risk(self) -> bool:
        """What another model remembers reaches the trader through the context that it writes."""
        if self.session.provider.kind == "baseline":
            return False
        writers = [package.provider for package in self.session.context if package.provider]
        models = [writer.model for writer in writers if writer.kind != "baseline"]
        return (
            self._trader_remembers
            or any(self.cutoffs.could_remember(model, self.start) for model in models)
            or any(map(self._writer_remembers, self.context))
        )

    @property
    def _trader_remembers(self) -> bool:
        return self.cutoffs.could_remember(self.session.provider.model, self.start)

    def _writer_remembers(self, artifact: Provenance) -> bool:
        since = max(self.start, artifact.effective)
        return artifact.writer is not None and self.cutoffs.could_remember(artifact.writer, since)


def unmaskable(scenario: Scenario) -> Iterator[Notice]:
    """Under `auto`, the dates and price levels in the user's own text, which cannot be shifted."""
    session, spec = scenario.session, scenario.spec
    if not scenario.mask_offset or session.blind != "auto":
        return
    window = scenario.bars.between(scenario.start - DAY, scenario.end)
    typed = {
        f"artifact of {a.package} from {iso(a.effective)}": a.text
        for a in scenario.artifacts
        if not a.price_range
    }
    packages = {
        f"context.{n}": f"{p.name}\n{p.instructions}" for n, p in enumerate(session.context)
    }
    yield from giveaways_in(session.prose() | packages | typed, window, spec)


def giveaways_in(texts: Mapping[str, str], bars: Bars, spec: SymbolSpec) -> Iterator[Notice]:
    low, high = map(spec.price, price_range(bars))
    for field, text in texts.items():
        if found := giveaways(text, low, high):
            yield Notice(
                "unmaskable_text",
                f"{field}: the period has to be masked, but this text holds dates or price "
                f"levels: {', '.join(map(repr, dict.fromkeys(found)))}.",
                'Remove them, or set blind to "on" (mask all else) or "off" (mask nothing).',
            )


def _plain(model: str) -> str:
    return model.strip().lower().rpartition("/")[2].replace(".", "-")
