"""What a case expects of the decision and of the booked result."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from cortiq.market.timeframes import upper
from cortiq.records import UserConfig
from cortiq.session.fields import AnyCase, Name
from cortiq.trading.orders import EntryType
from cortiq.trading.positions import ExitReason

Act = Literal["WAIT", "BUY", "SELL", "CLOSE", "MOVE_SL", "MOVE_TP", "CANCEL"]
ACTS: tuple[Act, ...] = get_args(Act)
TriggerField = Literal[
    "afterMinutes", "candleClose", "priceAbove", "priceBelow", "onTradeEvent", "when"
]
TRIGGER_FIELDS: tuple[TriggerField, ...] = get_args(TriggerField)
Proof = Literal["builds", "cold_equals_walked"]

# The expectations that are a list of what is allowed, and those that are bounds, by their titles.
CHOICES = {"actions": "action", "entry": "entry", "exit": "exit", "trigger": "trigger"}
BOUNDED = {
    "price": "entry price",
    "sl": "SL",
    "tp": "TP",
    "reward_to_risk": "reward-to-risk",
    "risk_pct": "risk in % of the balance",
    "break_even_at_r": "break-even in R",
    "trail": "trail in units",
    "target": "first target",
    "target_fraction": "first target's fraction",
    "woken_after": "wait in minutes",
}


def _names(given: Any) -> Any:
    items = given.split(",") if isinstance(given, str) else given
    return [*map(upper, items)] if isinstance(items, list | tuple) else given


def _trigger_fields(given: Any) -> Any:
    spellings, names = {field.upper(): field for field in TRIGGER_FIELDS}, _names(given)
    return [spellings.get(str(name), name) for name in names] if isinstance(names, list) else names


_Names = BeforeValidator(_names)


class Bounds(UserConfig):
    """The least and the most that a number may be, in its own unit."""

    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("Give min, max or both")
        if self.low > self.high:
            raise ValueError("min must not be above max")
        return self

    @property
    def low(self) -> float:
        return float("-inf") if self.min is None else self.min

    @property
    def high(self) -> float:
        return float("inf") if self.max is None else self.max

    def __str__(self) -> str:
        if self.min is None or self.max is None:
            return f"at most {self.max:g}" if self.min is None else f"at least {self.min:g}"
        return f"from {self.min:g} to {self.max:g}"


class Expect(UserConfig):
    """All that is set has to hold. Levels are in units from the last close, negative below it."""

    actions: Annotated[tuple[Act, ...], _Names] = Field(
        (), description="The actions that are allowed. WAIT allows a reply with none."
    )
    entry: Annotated[tuple[EntryType, ...], _Names] = Field(
        (), description="The entry kinds allowed."
    )
    price: Bounds | None = Field(None, description="The level of the entry.")
    sl: Bounds | None = Field(None, description="The level of the SL after the decision.")
    tp: Bounds | None = Field(None, description="The level of the TP after the decision.")
    reward_to_risk: Bounds | None = Field(None, description="Of the entry.")
    risk_pct: Bounds | None = Field(None, description="What the entry loses at its SL.")
    break_even_at_r: Bounds | None = Field(None, description="The entry's breakEvenAtR.")
    trail: Bounds | None = Field(None, description="The entry's trailing distance, in units.")
    target: Bounds | None = Field(None, description="The level of the entry's nearest target.")
    target_fraction: Bounds | None = Field(None, description="The share that this one closes.")
    exit_when: bool | None = Field(None, description="Whether the entry has an exitWhen.")
    oco: bool | None = Field(None, description="Whether the entries are one OCO group.")
    playbook: Name | None = Field(None, description="The playbook that the entry names.")
    notes: bool | None = Field(None, description="Whether the reply leaves notes.")
    trigger: Annotated[tuple[TriggerField, ...], BeforeValidator(_trigger_fields)] = Field(
        (), description="Fields of nextTrigger, of which the reply must use one."
    )
    woken_after: Bounds | None = Field(
        None, description="Minutes until the later candles bring the next cycle."
    )
    exit: Annotated[tuple[ExitReason, ...], _Names] = Field(
        (), description="How a trade may end in the later candles. END means still open."
    )
    result: Annotated[Literal["win", "loss"] | None, AnyCase] = Field(
        None, description="The net of all trades."
    )
    ambiguous: bool | None = Field(None, description="Whether a fill is counted as ambiguous.")
    future_hidden: bool = Field(False, description="Other later candles give the same prompt.")
    consulted: bool = Field(True, description="false: the model is not asked, as outside hours.")
    proof: Proof | None = Field(None, description="A check of the session that needs no model.")

    @property
    def given(self) -> dict[str, Any]:
        """What can make the case fail, by field."""
        fields = Expect.model_fields
        given = {name: value for name, value in self if value != fields[name].default}
        if set(self.actions) == set(ACTS):
            del given["actions"]
        return given
