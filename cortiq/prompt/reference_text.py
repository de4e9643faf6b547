"""The symbols that a prompt shows for reference."""

from collections.abc import Iterator, Mapping, Sequence

from cortiq.market.history import Frame
from cortiq.prompt.market_text import MarketText
from cortiq.prompt.masking import Mask
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session


class ReferenceText:
    """Writes each one's tables in its own digits, and under its own mask."""

    def __init__(self, session: Session, references: Sequence[Scenario]) -> None:
        self._named = session.package.references
        self._masks = {
            each.session.symbol: Mask(each.spec, each.mask_offset) for each in references
        }
        self._texts = {name: MarketText(session, mask) for name, mask in self._masks.items()}

    def sections(self, frames: Mapping[str, list[Frame]]) -> Iterator[str]:
        for each in self._named:
            title = f"# {each.symbol}, for reference only"
            if each.symbol not in frames:
                yield f"{title}\nIts candles are unavailable."
                continue
            shown = {data.timeframe: data for data in each.timeframes}
            text, digits = self._texts[each.symbol], self._masks[each.symbol].spec.digits
            for frame in frames[each.symbol]:
                rows = text.table(frame, shown[frame.timeframe]).partition("\n")[2]
                yield f"{title}: closed {frame.timeframe} candles, with {digits} decimals\n{rows}"
