"""Sealing, listing and lifting held-out periods."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.data.holdout import HELD_OUT, open_until
    from services.runs.verdict.holdout import (
        Holdout,
        find_holdout,
        lift_holdout,
        list_holdouts,
        propose_holdout,
        seal_holdout,
    )
else:
    __getattr__ = import_on_use(__file__)
