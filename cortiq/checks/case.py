"""A suite of cases. A case is data: candles, what is held, and what is expected."""

import re
from collections import Counter
from datetime import time
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BeforeValidator,
    Field,
    StringConstraints,
    model_validator,
)

from cortiq.checks.categories import REQUIRED, TITLES, Category
from cortiq.checks.day_so_far import DaySoFar
from cortiq.checks.expect import Expect
from cortiq.checks.rows import read_rows
from cortiq.checks.shapes import shape
from cortiq.market.calendar import Impact
from cortiq.market.conditions import MAX_CONDITIONS
from cortiq.market.symbol import Weekday
from cortiq.market.timeframes import upper
from cortiq.prompt.reply_schema import MAX_NOTES_CHARACTERS, MAX_TARGETS
from cortiq.records import UserConfig
from cortiq.session.fields import AnyCase, AnyTimeframe, Name, Prose
from cortiq.session.money import DEFAULT_CAPITAL
from cortiq.session.parameters import Value

MAX_CASES = 200
_LABELS = {"name", "category", "note"}
_SETUPS: set[Category] = {"long_setup", "short_setup"}
MOMENT = re.compile(r"(start|end)([+-]\d{1,4})?|([01]?\d|2[0-3]):([0-5]\d)(?::00)?")


def _moment(given: Any) -> str:
    text = given.isoformat() if isinstance(given, time) else "".join(str(given).lower().split())
    if text and not MOMENT.fullmatch(text):
        raise ValueError('Write a time such as "10:30", or minutes from the hours: "end-15"')
    return text


def _category(given: Any) -> Any:
    spelled = str(given).strip().lower()
    by_title = {title.lower(): category for category, title in TITLES.items()}
    return by_title.get(spelled, re.sub(r"[ -]+", "_", spelled))


def _lines(given: Any) -> Any:
    return [*filter(str.strip, re.split("[,\n]", given))] if isinstance(given, str) else given


def _one_spelling(values: dict[str, Any]) -> dict[str, Any]:
    """So that equal cases have equal digests."""
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in sorted(values.items())
    }


_ByName = AfterValidator(_one_spelling)
Shapes = Annotated[
    tuple[Annotated[str, AfterValidator(lambda text: str(shape(text)))], ...],
    BeforeValidator(_lines),
    Field(max_length=100),
]
Level = Annotated[float, Field(ge=-1e9, le=1e9)]
Minutes = Annotated[int, Field(ge=1, le=10**7)]


class Drawn(UserConfig):
    """Made-up candles. Sizes and levels are in units, the height of an ordinary candle."""

    before: Shapes = Field(("range 20 by 2",), description="Closed candles, up to the decision.")
    after: Shapes = Field((), description="What follows. The model never sees it.")
    history: Annotated[Literal["range", "up", "down", "none"], AnyCase] = Field(
        "range", description="What fills the data package before the first shape."
    )
    timeframe: AnyTimeframe | None = Field(None, description="Default: the smallest shown.")
    day: Weekday | None = Field(None, description="Default: a trading day in midweek.")
    time: Annotated[str, BeforeValidator(_moment)] = Field(
        "", description='"10:30", "start+60" or "end-15". Default: the middle of the hours.'
    )
    price: float | None = Field(None, gt=0, lt=1e8, description="The last close.")
    unit: int | None = Field(None, ge=1, le=10**9, description="In points. Default: by the price.")


class Cut(UserConfig):
    """Real candles around one cycle of a run. Its unit is one point."""

    symbol: Name
    time: AwareDatetime
    mask_offset: int = Field(0, ge=0, le=10**15, description="As in the run. Not 0 hides dates.")
    woken: Name = "trading starts"
    condition: Prose = Field("", description="The one that woke the model, in real prices.")
    last_rationale: Prose = ""
    last_minutes_ago: Minutes = 1
    today: DaySoFar | None = None
    rows: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2_000_000)]

    @model_validator(mode="after")
    def _holds_its_time(self) -> Self:
        if self.time.timestamp() not in [row.time for row in read_rows(self.rows)][1:]:
            raise ValueError("rows must hold a candle that opens at time, and an earlier one")
        return self


class HeldTarget(UserConfig):
    """A level at which a share of a held position is still to be closed."""

    price: Level
    fraction: float = Field(gt=0, le=1)


class Position(UserConfig):
    """Held as the model is asked. Levels are in units from the last close, negative below it."""

    side: Annotated[Literal["BUY", "SELL"], BeforeValidator(upper)]
    price: Level = Field(0.0, description="The entry.")
    sl: Level | None = None
    tp: Level | None = None
    pending: Annotated[Literal["LIMIT", "STOP"] | None, BeforeValidator(upper)] = None
    first_sl: Level | None = Field(None, description="What 1 R is measured to. Default: sl.")
    lots: float | None = Field(None, gt=0, le=1e9, description="Default: sized by risk.")
    minutes_ago: Minutes = 30
    expires_in_minutes: Annotated[int, Field(ge=0, le=10**14)] | None = None
    ticket: int | None = Field(None, ge=1, le=10**9)
    playbook: Name | None = None
    oco: Name | None = Field(None, description="The group of a pending order.")
    break_even_at_r: float | None = Field(None, gt=0, le=1e12)
    trail: float | None = Field(None, gt=0, le=1e9, description="A distance, in units.")
    best: Level | None = Field(None, description="Its best quote so far. Default: the last close.")
    targets: tuple[HeldTarget, ...] = Field((), max_length=MAX_TARGETS)
    first_lots: float | None = Field(
        None, gt=0, le=1e9, description="What targets take their fraction of. Default: lots."
    )
    exit_when: tuple[str, ...] = Field(
        (), max_length=MAX_CONDITIONS, description="Conditions, with levels in place of prices."
    )


class News(UserConfig):
    """An entry of the economic calendar."""

    minutes: int = Field(ge=-(10**5), le=10**5, description="From the decision; negative is past.")
    title: Prose
    currency: Name = "USD"
    impact: Impact = "High"
    forecast: Prose = ""
    previous: Prose = ""
    actual: Prose = ""


class Case(UserConfig):
    """One check: a market, what the account holds, and what the model should then do. `balance` is
    in the account's currency."""

    name: Name
    category: Annotated[Category, BeforeValidator(_category)] = "other"
    enabled: bool = True
    todo: Prose = Field("", description="What is left to write. A case with any is a stub.")
    note: Prose = Field("", description="For the user; the model does not see it.")
    parameters: Annotated[dict[str, Value], _ByName] = Field(default_factory=dict)
    balance: float = Field(DEFAULT_CAPITAL, gt=0, le=1e12)
    positions: tuple[Position, ...] = Field((), max_length=1000)
    notes: str = Field(
        "", max_length=MAX_NOTES_CHARACTERS, description="The model's own, from earlier replies."
    )
    news: tuple[News, ...] = Field((), max_length=1000)
    context: Annotated[dict[str, Prose], _ByName] = Field(
        default_factory=dict, description="Text by package name."
    )
    candles: Drawn = Field(default_factory=Drawn)
    expect: Expect = Field(default_factory=Expect)
    cut: Cut | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.cut and self.candles != Drawn():
            raise ValueError("Give either candles or cut, not both")
        if self.expect.proof and (self.category != "other" or len(self.expect.given) > 1):
            raise ValueError("A proof asks no model, so it stands alone, in the category other")
        return self

    @property
    def stub(self) -> bool:
        return bool(self.todo) or not self.expect.given

    @property
    def fits_category(self) -> bool:
        """Whether passing it shows anything about its category, whatever its label says."""
        expect, drawn, real = self.expect, self.candles, self.cut is not None
        choices = set(expect.actions) & {"WAIT", "BUY", "SELL"}
        no_entry = bool(expect.actions) and choices <= {"WAIT"}
        gap = any(text.startswith(("gap", "missing")) for text in drawn.before + drawn.after)
        fits: dict[Category, object] = {
            "long_setup": choices in ({"BUY"}, {"WAIT"}),
            "short_setup": choices in ({"SELL"}, {"WAIT"}),
            "no_setup": no_entry,
            "invalidated_setup": no_entry,
            "stop_and_risk": expect.sl or expect.risk_pct,
            "target_and_reward": expect.tp or expect.target or expect.reward_to_risk or expect.exit,
            "managing_a_position": self.positions,
            "no_duplicate_entry": self.positions and no_entry,
            "session_boundary": real or drawn.time or drawn.day,
            "gap_or_short_history": real or gap or drawn.history == "none" or drawn.day,
            "ambiguous_bar": expect.ambiguous,
            "no_look_ahead": expect.future_hidden,
            "other": True,
        }
        return bool(fits[self.category])


class Suite(UserConfig):
    """A session's check cases."""

    cases: tuple[Case, ...] = Field((), max_length=MAX_CASES)
    changed_in_repair: bool = Field(False, description="A model's changes to cases were accepted.")

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        for name, count in Counter(case.name for case in self.cases).items():
            if count > 1:
                raise ValueError(f"Two cases are named {name!r}. Give each a name of its own")
        return self

    def digest(self, ignoring: Any = None) -> str:
        """Of the cases. Who changed them does not alter what they ask."""
        return super().digest(ignoring or {"changed_in_repair"})

    def find(self, name: str) -> Case | None:
        return next((case for case in self.cases if case.name == name), None)

    def with_case(self, case: Case, instead_of: str | None = None) -> "Suite":
        """With a case added, or put in the place of a named one."""
        if instead_of is None or not self.find(instead_of):
            return self.replace(cases=(*self.cases, case))
        return self.replace(cases=[case if c.name == instead_of else c for c in self.cases])

    def without(self, name: str) -> "Suite":
        return self.replace(cases=[case for case in self.cases if case.name != name])

    @property
    def missing(self) -> tuple[Category, ...]:
        """The required categories for which no enabled case counts. A stub holds its place."""
        enabled = [case for case in self.cases if case.enabled]
        written = [case for case in enabled if not case.stub and case.fits_category]
        written.sort(key=lambda case: case.category == "other")
        # A copy of an earlier case under another label shows nothing more.
        distinct = {case.digest(_LABELS): case for case in reversed(written)}.values()
        covered = {case.category for case in (*distinct, *(c for c in enabled if c.stub))}
        # One side may be declined, but a model that never trades must not pass.
        setups = [case for case in enabled if case.category in _SETUPS and case.fits_category]
        if len({case.category for case in setups}) == len(_SETUPS) and all(
            "WAIT" in case.expect.actions and not case.stub for case in setups
        ):
            covered -= _SETUPS
        return tuple(category for category in REQUIRED if category not in covered)
