"""The stored market data: symbols, their specs, candles, gaps and splits."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.data.catalogue import (
        calendar_summary,
        days_in,
        describe_longer,
        gaps_in,
        remove_candles,
    )
    from services.data.catalogue import describe as symbol_facts
    from services.data.catalogue import describe_gap as gap_facts
    from services.data.catalogue import span as stored_period
    from services.data.exporting import export_candles
    from services.data.reports import minute_text
    from services.data.splits import (
        adjust_for_split,
        confirm_jump,
        describe_split,
        ratio_text,
        split_facts,
        split_on,
        unresolved_splits,
    )
    from services.data.symbols import ORIGINS, SPEC_LABELS, known_symbol, read_spec, save_spec
    from services.store.market import END_OF_TIME, StoredSymbol, get_symbol, list_symbols
else:
    __getattr__ = import_on_use(__file__)
