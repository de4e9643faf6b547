"""The trading core: deterministic, with no window, database, network, files or wall clock."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cortiq.api.backtest import backtest
    from cortiq.api.prompt import Prompt
    from cortiq.api.result import BacktestResult
    from cortiq.errors import RefusedError
    from cortiq.market.symbol import SymbolSpec
    from cortiq.session.session import Session

__version__ = "0.2.0"
__all__ = ["BacktestResult", "Prompt", "RefusedError", "Session", "SymbolSpec", "backtest"]

# Every command imports this package, so these are imported only when they are first used.
_MODULES = {
    "BacktestResult": "cortiq.api.result",
    "Prompt": "cortiq.api.prompt",
    "RefusedError": "cortiq.errors",
    "Session": "cortiq.session.session",
    "SymbolSpec": "cortiq.market.symbol",
    "backtest": "cortiq.api.backtest",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'cortiq' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
