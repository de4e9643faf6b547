"""A test's JSON file, and the recorded replies beside it."""

import gzip
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from io import TextIOWrapper
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import AwareDatetime, Field, PositiveFloat, ValidationError

from cortiq.engine.preflight import DEFAULT_MAX_CYCLES
from cortiq.errors import refusal
from cortiq.market.calendar import CalendarEvent
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.reply_schema import Ending
from cortiq.records import Record, UserConfig
from cortiq.regression.fuzz import Fuzz
from cortiq.regression.golden import Tolerance
from cortiq.regression.properties import Properties
from cortiq.session.context import Artifact
from cortiq.session.money import DEFAULT_CAPITAL
from cortiq.session.parameters import Value
from services.store.writing import replacing, write_text

MAX_BYTES = 500_000_000


class Pair(UserConfig):
    """The candles that convert a cross's profit."""

    candles: str
    digits: int = Field(ge=0, le=10)
    inverted: bool = False


class Dataset(UserConfig):
    """The market data that a test plays on. Paths are relative to the test's file."""

    candles: str = Field(description="Parquet or CSV, with the columns of `cortiq data export`.")
    spec: SymbolSpec
    longer_history: dict[Literal["H1", "D1"], str] = Field(
        default_factory=dict, description="Files like `candles`, for warm-up and context only."
    )
    conversion: Pair | None = None
    reference_rates: dict[date, PositiveFloat] | None = Field(
        None, description="For a cross: account currency per unit of profit currency, by day."
    )
    fills_missing_spreads: bool = Field(
        False, description="The typical spread stands in where the candles record none."
    )
    calendar: tuple[CalendarEvent, ...] = ()
    artifacts: tuple[Artifact, ...] = ()


class MaskedDataset(Dataset):
    """The market data of a further symbol, and its mask."""

    mask_offset: int = Field(0, ge=0, le=10**15, description="Points.")


class Window(UserConfig):
    """The period that a test plays."""

    start: AwareDatetime
    end: AwareDatetime


class RegressionTest(UserConfig):
    """Files are named relative to the test's own."""

    session: str = Field(description="A session's TOML file.")
    dataset: Dataset = Field(description="Of the session's first symbol.")
    other_symbols: dict[str, MaskedDataset] = Field(
        default_factory=dict, description="The session's further symbols, by name."
    )
    references: dict[str, MaskedDataset] = Field(
        default_factory=dict, description="The data package's reference symbols, by name."
    )
    window: Window
    replies: str = Field(description="The recorded replies, a JSON object to a line.")
    parameters: dict[str, Value] = Field(default_factory=dict)
    capital: float = Field(DEFAULT_CAPITAL, ge=100, le=10**12)
    max_cycles: int = Field(DEFAULT_MAX_CYCLES, ge=1)
    mask_offset: int = Field(0, ge=0, le=10**15, description="Points. Not 0 also hides dates.")
    tolerances: dict[str, Tolerance] = Field(default_factory=dict, description="By path, or *.")
    properties: Properties = Field(default_factory=Properties)
    fuzz: Fuzz | None = None
    recorded_by: str = Field("0.1.0", description="The version that worded the recorded prompts.")
    recorded_for: str | None = Field(None, description="A digest of the user's part in them.")
    pinned_by: str = Field("0.1.0", description="The version whose rules gave `expected`.")
    expected: dict[str, Any] | None = Field(None, description="The pinned report.")

    def datasets(self, first: str) -> dict[str, MaskedDataset]:
        """Of the symbols that are traded, given the name of the first."""
        own = MaskedDataset(**dict(self.dataset), mask_offset=self.mask_offset)
        return {first: own} | self.other_symbols

    def with_datasets(self, datasets: Mapping[str, MaskedDataset]) -> "RegressionTest":
        (_, first), *others = datasets.items()
        own = Dataset(**{name: getattr(first, name) for name in Dataset.model_fields})
        return self.replace(dataset=own, mask_offset=first.mask_offset, other_symbols=dict(others))

    def facts(self) -> dict[str, Any]:
        checks = [] if self.expected is None else ["golden"]
        checks += self.properties.model_dump(exclude_defaults=True)
        if self.fuzz:
            checks.append("fuzz")
        return {"session": self.session, **self.window.model_dump(mode="json"), "checks": checks}


class Recorded(Record):
    """A model's reply as a test keeps it, to be played again without a call."""

    # The digest of the prompt that was answered.
    prompt: str
    reply: str
    ending: Ending = "complete"
    # Of its cycle, in ISO 8601.
    time: str | None = None
    # None for the session's first.
    symbol: str | None = None


class Recording(NamedTuple):
    """A recorded reply with the text of its prompt, against which a changed prompt is shown."""

    recorded: Recorded
    prompt: str


def find_tests(place: Path) -> list[Path]:
    if not place.exists():
        raise refusal("no_such_folder", f"{place} does not exist.", "Check the path.")
    return sorted(place.rglob("*.json"), key=Path.as_posix) if place.is_dir() else [place]


def name_of(path: Path, place: Path) -> str:
    return path.stem if path == place else path.relative_to(place).with_suffix("").as_posix()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError("it is over the limit of 500 MB")
        yield
    except ValidationError:
        raise refusal("unreadable_file", f"{path.name} is not a file of replies.") from None
    except (OSError, ValueError, KeyError, EOFError, RecursionError) as error:
        cause = getattr(error, "strerror", None) or error
        raise refusal("unreadable_file", f"{path.name} cannot be read: {cause}.") from None


def read_test(path: Path) -> RegressionTest:
    with reading(path):
        fields = json.loads(path.read_bytes())
    return RegressionTest.parse(fields, path.name)


def write_test(path: Path, test: RegressionTest) -> None:
    fields = test.model_dump(mode="json", exclude_defaults=True)
    write_text(path, json.dumps(fields, indent=2) + "\n")


def read_replies(path: Path) -> list[Recorded]:
    with reading(path):
        lines = path.read_bytes().splitlines()
        return [Recorded.model_validate_json(line) for line in lines if line.strip()]


def read_prompts(replies: Path) -> list[str]:
    """They serve only to show a difference, so a test can do without them."""
    if not (path := _prompts_beside(replies)).exists():
        return []
    with reading(path):
        return [str(prompt) for prompt in json.loads(gzip.decompress(path.read_bytes()))]


def write_replies(path: Path, recorded: Iterable[Recorded]) -> None:
    write_text(
        path, "".join(f"{each.model_dump_json(exclude_defaults=True)}\n" for each in recorded)
    )


def write_takes(replies: Path, takes: Sequence[Recording]) -> None:
    with replacing(_prompts_beside(replies)) as file:
        # Streamed, as encoding a year's prompts in one call would freeze the window.
        with TextIOWrapper(gzip.GzipFile("", "wb", 6, file, mtime=0), "utf-8") as text:
            json.dump([take.prompt for take in takes], text)
        write_replies(replies, (take.recorded for take in takes))


def _prompts_beside(replies: Path) -> Path:
    return replies.with_name(f"{replies.stem.removesuffix('.replies')}.prompts.gz")
