"""A strategy in prose."""

from typing import Annotated, Literal

from pydantic import Field

from cortiq.records import UserConfig
from cortiq.session.context import ContextKind
from cortiq.session.fields import AnyCase, AnyTimeframe, Name, Prose

PROSE_FIELDS = ("bias", "setup", "entry", "risk", "management", "invalidation")


class Playbook(UserConfig):
    """One way to trade, in words for the model. Entries against its `direction` are dropped."""

    name: Name
    direction: Annotated[Literal["long", "short", "both"], AnyCase] = "both"
    primary_timeframe: AnyTimeframe | None = None
    entry_timeframe: AnyTimeframe | None = None
    bias: Prose = ""
    setup: Prose = ""
    entry: Prose = ""
    risk: Prose = ""
    management: Prose = ""
    invalidation: Prose = ""
    context: dict[ContextKind, Annotated[Literal["required", "optional"], AnyCase]] = Field(
        default_factory=dict, description="A layer that is not named is optional."
    )

    def prose(self) -> dict[str, str]:
        return {name: text for name in PROSE_FIELDS if (text := getattr(self, name))}
