"""A trading session."""

from collections.abc import Mapping
from operator import not_
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, ValidationInfo, field_validator, model_validator

from cortiq.errors import refusal
from cortiq.market.clock import BROKER_CLOCK, Clock, clock
from cortiq.market.conditions import Condition, read_condition, read_value
from cortiq.market.timeframes import SECONDS
from cortiq.records import UserConfig
from cortiq.session.challenge import Challenge
from cortiq.session.context import ContextKind, ContextPackage
from cortiq.session.data_package import DataPackage, TimeframeData
from cortiq.session.fields import AnyCase, Name, Prose, Zone
from cortiq.session.filter import Filter
from cortiq.session.hours import Hours
from cortiq.session.money import Account, Costs, Risk
from cortiq.session.parameters import PLACEHOLDER, Parameter, fill, resolve
from cortiq.session.playbook import Playbook
from cortiq.session.provider import Provider
from cortiq.session.ranking import Rank, Screen

MAX_SYMBOLS = 500
_SYMBOLS_NAMED = 3


class Session(UserConfig):
    """An AI trading session: its model, playbooks, data, hours, costs and risk limits."""

    name: Name
    # A file holds only the one of these two that is used.
    symbols: tuple[Name, ...] = Field(
        (),
        max_length=MAX_SYMBOLS,
        description="In place of symbol: several, on one account.",
        exclude_if=not_,
    )
    symbol: Annotated[str, StringConstraints(strip_whitespace=True, max_length=120)] = Field(
        "", validate_default=True, exclude_if=not_
    )
    description: Prose = Field("", description="For the user; the model does not see it.")
    instructions: Prose = ""
    blind: Annotated[Literal["auto", "on", "off"], AnyCase] = "auto"
    broker_clock: Zone = Field(BROKER_CLOCK, description="Its midnight starts the broker's day.")
    provider: Provider
    parameters: tuple[Parameter, ...] = ()
    playbooks: tuple[Playbook, ...] = Field(min_length=1, max_length=50)
    data_package: DataPackage | None = None
    context: tuple[ContextPackage, ...] = Field((), max_length=20)
    hours: Hours | None = None
    filter: Filter = Field(default_factory=Filter)
    rank: Rank | None = None
    screen: Screen | None = None
    challenge: Challenge | None = None
    account: Account = Field(default_factory=Account)
    risk: Risk = Field(default_factory=Risk)
    costs: Costs = Field(default_factory=Costs)

    @field_validator("symbols")
    @classmethod
    def _each_once(cls, symbols: tuple[str, ...]) -> tuple[str, ...]:
        if len({name.upper() for name in symbols}) < len(symbols):
            raise ValueError("List each symbol once")
        return symbols

    @field_validator("symbol")
    @classmethod
    def _one_or_several(cls, symbol: str, info: ValidationInfo) -> str:
        several = info.data.get("symbols")
        if symbol and several:
            raise ValueError("Give either one symbol, or a list of symbols")
        if not symbol and several == ():
            raise ValueError("This is required. Add it, or a list of symbols")
        return symbol

    @field_validator("parameters", "context")
    @classmethod
    def _distinct_names(cls, items: tuple[Any, ...]) -> tuple[Any, ...]:
        if len({item.name for item in items}) < len(items):
            raise ValueError("Give each one a name of its own")
        return items

    @model_validator(mode="after")
    def _placeholders_declared(self) -> Self:
        declared = {parameter.name for parameter in self.parameters}
        for field, text in (self.prose() | {"filter.when": " ".join(self.filter.when)}).items():
            for name in PLACEHOLDER.findall(text):
                if name not in declared:
                    raise ValueError(
                        f"{field} uses {{{name}}}, which is not a parameter. "
                        "Declare it under parameters, or remove the braces"
                    )
        return self

    @model_validator(mode="after")
    def _ranking_can_work(self) -> Self:
        if self.rank and self.rank.by == "screen_rank" and not self.screen:
            raise ValueError("rank.by: screen_rank needs a [screen] that orders the symbols")
        if self.screen:
            try:
                read_value(self.screen.by, self.range_names)
            except ValueError as error:
                raise ValueError(f"screen.by: {error}") from None
        return self

    @model_validator(mode="after")
    def _filter_readable(self) -> Self:
        try:
            _ = self.filter_conditions
        except ValueError as error:
            raise ValueError(f"filter.when: {error}") from None
        return self

    @property
    def all_symbols(self) -> tuple[str, ...]:
        return self.symbols or (self.symbol,)

    @property
    def symbols_label(self) -> str:
        """For titles and lists, such as "EURUSD, GBPUSD, USDJPY and 25 more"."""
        names = self.all_symbols
        if len(names) <= _SYMBOLS_NAMED + 1:
            return ", ".join(names)
        return f"{', '.join(names[:_SYMBOLS_NAMED])} and {len(names) - _SYMBOLS_NAMED} more"

    def on(self, symbol: str) -> "Session":
        """The session as one of its symbols sees it. Every scenario has such a one."""
        return self.model_copy(update={"symbol": symbol, "symbols": ()})

    @property
    def references(self) -> dict[str, "Session"]:
        """For each reference symbol, a session that shows only what the model sees of it."""
        return {
            each.symbol: self.on(each.symbol).model_copy(
                update={"data_package": DataPackage(timeframes=each.timeframes), "playbooks": ()}
            )
            for each in (self.data_package.references if self.data_package else ())
        }

    @property
    def range_names(self) -> list[str]:
        return [each.name for each in self.data_package.ranges] if self.data_package else []

    @property
    def filter_conditions(self) -> list[Condition]:
        """A parameter that has not been filled in stands at its default."""
        defaults = resolve(self.parameters, {}) if self.filter.when else {}
        return [read_condition(fill(text, defaults), self.range_names) for text in self.filter.when]

    def prose(self) -> dict[str, str]:
        """The user's own words that every prompt carries, by field."""
        texts = {"instructions": self.instructions}
        for number, playbook in enumerate(self.playbooks):
            parts = {"name": playbook.name} | playbook.prose()
            texts |= {f"playbooks.{number}.{name}": text for name, text in parts.items()}
        return texts

    def with_parameters(self, given: Mapping[str, Any]) -> "Session":
        """The session as a run sees it, with values in place of the placeholders."""
        values = resolve(self.parameters, given)
        playbooks = tuple(
            playbook.replace(
                name=fill(playbook.name, values),
                **{name: fill(text, values) for name, text in playbook.prose().items()},
            )
            for playbook in self.playbooks
        )
        filled = {"instructions": fill(self.instructions, values), "playbooks": playbooks}
        when = tuple(fill(text, values) for text in self.filter.when)
        session = self.model_copy(update=filled | {"filter": self.filter.replace(when=when)})
        try:
            _ = session.filter_conditions
        except ValueError as error:
            message = f"With these parameters, filter.when cannot be read: {error}"
            raise refusal("parameter_bounds", message, "Give values that fit.") from None
        return session

    def requires(self, kind: ContextKind) -> bool:
        return any(playbook.context.get(kind) == "required" for playbook in self.playbooks)

    @property
    def package(self) -> DataPackage:
        """What the model is shown: the data package, which preflight has made sure of, and the
        playbooks' own timeframes."""
        if self.data_package is None:
            raise ValueError(f"Session {self.name!r} has no data package")
        listed = self.data_package.timeframes
        named = {name for p in self.playbooks for name in (p.primary_timeframe, p.entry_timeframe)}
        named.difference_update((None, *(data.timeframe for data in listed)))
        if not named:
            return self.data_package
        added = (TimeframeData(timeframe=name) for name in SECONDS if name in named)
        return self.data_package.model_copy(update={"timeframes": (*listed, *added)})

    @property
    def broker(self) -> Clock:
        return clock(self.broker_clock)

    @property
    def local(self) -> Clock:
        """The clock on which the model is told the time."""
        return clock(self.hours.timezone if self.hours else "UTC")

    @property
    def ends_days_flat(self) -> bool:
        return self.hours is not None and self.hours.close_at_end
