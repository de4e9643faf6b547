"""The places in the window that `AppContext.go` can lead to."""

from dataclasses import dataclass
from enum import StrEnum


class Page(StrEnum):
    """A page of the sidebar, as it was left. The value is its title."""

    BACKTESTS = "Backtests"
    SESSIONS = "Sessions"
    PLAYBOOKS = "Playbooks"
    DATA_PACKAGES = "Data packages"
    MARKET_DATA = "Market data"
    SETTINGS = "Settings"


@dataclass(frozen=True)
class ListRuns:
    """The list of all runs."""


@dataclass(frozen=True)
class OpenRun:
    """One run's result."""

    run_id: str


@dataclass(frozen=True)
class CompareRuns:
    """Several runs side by side."""

    run_ids: list[str]


@dataclass(frozen=True)
class OpenStudy:
    """A study's runs side by side, with its verdict."""

    study_id: str


@dataclass(frozen=True)
class NewBacktest:
    """The form for a new run: of a session, or filled in like an earlier run."""

    session: str | None = None
    like_run: str | None = None


@dataclass(frozen=True)
class OpenSession:
    """A stored session, in its editor, and at a `field` such as "playbooks.0.setup"."""

    name: str
    field: str = ""


@dataclass(frozen=True)
class OpenPlaybooks:
    """The Playbooks tab of a stored session."""

    session: str


@dataclass(frozen=True)
class OpenChecks:
    """The Checks tab of a stored session."""

    session: str


@dataclass(frozen=True)
class OpenSymbol:
    """A symbol's candles and spec."""

    symbol: str


@dataclass(frozen=True)
class DownloadCandles:
    """The dialog that fetches a period from MetaTrader 5. Times are in UTC seconds."""

    symbol: str
    start: int | None
    end: int | None


@dataclass(frozen=True)
class OpenPrices:
    """The form in Settings that takes a model's prices."""

    model: str


Destination = (
    Page
    | ListRuns
    | OpenRun
    | CompareRuns
    | OpenStudy
    | NewBacktest
    | OpenSession
    | OpenPlaybooks
    | OpenChecks
    | OpenSymbol
    | OpenPrices
    | DownloadCandles
)
