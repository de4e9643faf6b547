"""A reply as the model writes it. Prices are as the model sees them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from cortiq.market.conditions import MAX_CONDITIONS
from cortiq.market.timeframes import Timeframe, upper
from cortiq.trading.orders import ActionType, EntryType

MAX_ACTIONS, MAX_TARGETS, MAX_NOTES_CHARACTERS = 50, 10, 1000
_NO_ACTION = ("WAIT", "HOLD")

# How the provider says that a reply ended.
Ending = Literal["complete", "cut_off", "refused", "schema_mismatch"]


def _no_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("It should be a number")
    return value


def _or(empty: Any) -> BeforeValidator:
    return BeforeValidator(lambda value: empty if value is None else value)


_AnyCase = BeforeValidator(upper)
_Number = Annotated[float, Field(ge=-1e12, le=1e12, allow_inf_nan=False), BeforeValidator(_no_flag)]
_Text = Annotated[str, _or("")]
_Conditions = Annotated[
    list[str],
    Field(max_length=MAX_CONDITIONS),
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    _or([]),
]


class _Wire(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, defer_build=True)


class WireTarget(_Wire):
    """A price at which a share of the position is closed."""

    price: _Number
    fraction: _Number


class WireAction(_Wire):
    """One order, or one change to an order."""

    type: Annotated[ActionType, _AnyCase]
    entry: Annotated[EntryType | None, _AnyCase] = None
    price: _Number | None = None
    sl: _Number | None = None
    tp: _Number | None = None
    lots: _Number | None = None
    fraction: _Number | None = None
    ticket: Annotated[int, Field(ge=-(10**12), le=10**12)] | None = None
    expiresInMinutes: _Number | None = None
    # Providers limit how many fields may be nullable, so these have 0 or nothing for none.
    playbook: _Text = ""
    score: _Number | None = None
    breakEvenAtR: Annotated[_Number, _or(0)] = 0
    trail: Annotated[_Number, _or(0)] = 0
    targets: Annotated[list[WireTarget], Field(max_length=MAX_TARGETS), _or([])] = []
    exitWhen: _Conditions = []
    oco: _Text = ""


class WireTrigger(_Wire):
    """When the model wants to be consulted next."""

    afterMinutes: _Number | None = None
    candleClose: Annotated[Timeframe | None, _AnyCase] = None
    priceAbove: _Number | None = None
    priceBelow: _Number | None = None
    onTradeEvent: bool | None = None
    when: _Conditions = []


class WireReply(_Wire):
    """The one JSON object that answers a cycle."""

    rationale: _Text = ""
    notes: _Text = ""
    actions: Annotated[list[WireAction], Field(max_length=MAX_ACTIONS)] = []
    nextTrigger: Annotated[WireTrigger, _or({})] = Field(default_factory=WireTrigger)

    @field_validator("actions", mode="before")
    @classmethod
    def _without_waits(cls, actions: Any) -> Any:
        if not isinstance(actions, list):
            return [] if actions is None else actions
        kinds = (each.get("type") if isinstance(each, dict) else each for each in actions)
        return [a for a, kind in zip(actions, kinds, strict=True) if upper(kind) not in _NO_ACTION]
