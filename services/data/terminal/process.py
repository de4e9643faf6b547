"""The MetaTrader5 package in a process of its own, since its calls block every thread."""

import importlib
import multiprocessing
import time
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from cortiq.errors import CortiqError

PACKAGE = "MetaTrader5"
# `initialize` alone may take a minute while the terminal starts.
CALL_SECONDS = 120

# Nothing that trades is on this list.
_READING = frozenset(
    {
        *("initialize", "terminal_info", "account_info"),
        *("symbols_get", "symbol_select", "symbol_info"),
        *("copy_rates_range", "copy_rates_from_pos", "copy_ticks_range"),
        *("order_calc_profit", "order_calc_margin", "history_deals_get"),
    }
)


class TerminalError(CortiqError):
    """The terminal cannot be reached, or does not answer."""


class TerminalProcess:
    """`on_wait` is called while an answer is awaited, and may raise to give up."""

    def __init__(self, on_wait: Callable[[], None]) -> None:
        self._on_wait = on_wait
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()

    def call(self, function: str, *arguments: Any) -> tuple[Any, tuple[int, str]]:
        """The result, and the code and text of `last_error` after it."""
        if function not in _READING:
            raise ValueError(f"{function} is not a call that only reads")
        deadline = time.monotonic() + CALL_SECONDS
        try:
            self._pipe.send((function, arguments))
            while not self._pipe.poll(0.05):
                self._on_wait()
                if time.monotonic() > deadline:
                    raise TerminalError("MetaTrader 5 does not answer. Restart it and try again.")
            answer = self._pipe.recv()
        except (EOFError, OSError):
            raise TerminalError("The link to MetaTrader 5 broke. Try again.") from None
        if isinstance(answer, str):
            raise TerminalError(f"The MetaTrader5 package failed: {answer}.")
        return answer[0], answer[1]

    def close(self) -> None:
        self._pipe.close()
        self._process.join(0.5)
        self._process.kill()
        self._process.join()


def _serve(pipe: Any) -> None:
    package = None
    with suppress(EOFError, OSError, KeyboardInterrupt):
        while True:
            function, arguments = pipe.recv()
            try:
                package = importlib.import_module(PACKAGE)
                result = _plain(getattr(package, function)(*arguments))
                pipe.send((result, tuple(package.last_error())))
            except Exception as error:
                pipe.send(str(error))
    if package:
        package.shutdown()


def _plain(result: Any) -> Any:
    """The package's own record types must not reach the other process."""
    if hasattr(result, "_asdict"):
        return SimpleNamespace(**result._asdict())
    return [*map(_plain, result)] if isinstance(result, tuple) else result
