"""Learning from a finished run: where its result came from, other exits, and what could follow."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.runs.analysis import Prospects, TriedExits, analysed, prospects, try_exits
else:
    __getattr__ = import_on_use(__file__)
