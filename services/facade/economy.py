"""Economy mode: its price and its wait, beside those at full price."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.runs.preflight.economy_offer import EconomyOffer, Terms
else:
    __getattr__ = import_on_use(__file__)
