"""Listing, annotating and deleting runs."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.runs.records import (
        ask_to_pause,
        delete_run,
        finish_at_full_price,
        get_run,
        list_runs,
    )
    from services.store.listing import LastVerdict, Listing, read_listing
    from services.store.runs import Run, annotate
else:
    __getattr__ = import_on_use(__file__)
