"""Everything that a replay depends on, apart from the replies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from cortiq.market.calendar import CalendarEvent
from cortiq.market.candles import Candles, Floats
from cortiq.market.history import LongerHistory
from cortiq.market.readings import Market, RangeSpans, Readings
from cortiq.market.stream import Bars
from cortiq.market.symbol import SymbolSpec
from cortiq.session.context import Artifact
from cortiq.session.hours import Hours
from cortiq.session.money import DEFAULT_CAPITAL
from cortiq.session.session import Session

DEFAULT_BATCH_SIZE = 20_000


@dataclass(frozen=True)
class Scenario:
    """A session on one symbol over a window. Times are UTC seconds, and `capital` is in the
    account's currency."""

    # With its parameters filled in.
    session: Session
    spec: SymbolSpec
    # M1: the window, and the warm-up before it.
    bars: Bars
    start: int
    end: int
    capital: float = DEFAULT_CAPITAL
    # For a cross: account currency per unit of profit currency, at each bar.
    rates: Floats | None = None
    calendar: Sequence[CalendarEvent] = ()
    artifacts: Sequence[Artifact] = ()
    # Points added to every price that the model sees. Not 0 also hides the dates.
    mask_offset: int = 0
    # How many bars are held and worked on at a time. It never changes a result.
    batch_size: int = DEFAULT_BATCH_SIZE
    # For what-if runs only: resolve ambiguous bars the other way.
    optimistic: bool = False
    # Shown to the model, and fed to indicators, where `bars` are lacking.
    longer_history: LongerHistory = field(default_factory=dict)
    # Gives up to so many of the M1 bars before `bars`, for conditions that look further back.
    earlier_bars: Callable[[int], Candles] = lambda count: Candles.of()
    # One for each of the session's `references`. They are shown, and never played.
    references: Sequence["Scenario"] = ()

    @property
    def range_spans(self) -> dict[str, RangeSpans]:
        """Of the session's named ranges."""
        session, local = self.session, self.session.local
        return {
            each.name: Hours(
                start=each.start, end=each.end, timezone=each.timezone or local.name
            ).spans
            for each in (session.data_package.ranges if session.data_package else ())
        }

    def showing(self, references: Sequence["Scenario"]) -> "Scenario":
        """With its references, whose masks apply only where it is masked itself."""
        own = [each if self.mask_offset else replace(each, mask_offset=0) for each in references]
        return replace(self, references=own)

    def readings(self) -> Readings:
        return Readings(
            Market(
                bars=self.bars,
                earlier=self.earlier_bars,
                longer=self.longer_history,
                scale=self.spec.scale,
                broker=self.session.broker,
                local=self.session.local,
                ranges=self.range_spans,
            )
        )
