"""What only the user can decide about an import.

Each such matter is raised as a refusal whose class ends in `Question`. A face asks, and calls
again with the answer.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cortiq.market.symbol import SymbolSpec
from services.data.files.dates import DateOrder
from services.data.files.layout import Stamps


@dataclass(frozen=True)
class Answers:
    """`zones` holds the clocks of single files by name, and `timezone` serves the rest."""

    timezone: str | None = None
    zones: Mapping[str, str] = field(default_factory=dict)
    # Likewise, `file_stamps` is for single files and `stamps` for the rest.
    stamps: Stamps | None = None
    file_stamps: Mapping[str, Stamps] = field(default_factory=dict)
    date_order: DateOrder | None = None
    spec: SymbolSpec | None = None
    digits: int | None = None
    round_prices: bool = False
    skip_bad_lines: bool = False
    replace: bool = False

    def zone_of(self, name: str) -> str | None:
        return self.zones.get(name, self.timezone)
