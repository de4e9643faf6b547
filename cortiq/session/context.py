"""Slower analysis that is pinned to a session, and its dated artifacts."""

import hashlib
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field

from cortiq.market.clock import HOUR
from cortiq.records import UserConfig
from cortiq.session.fields import AnyCase, Name, Prose
from cortiq.session.provider import Provider

# Slowest first, which is their order in a prompt.
ContextKind = Literal["profile", "preparation", "sentiment"]
DEFAULT_VALID_HOURS: dict[ContextKind, int] = {
    "profile": 30 * 24,
    "preparation": 24,
    "sentiment": 12,
}


class ContextPackage(UserConfig):
    """A layer of background, such as a daily preparation, and how a model is to write it."""

    name: Name
    kind: Annotated[ContextKind, AnyCase]
    instructions: Prose = ""
    provider: Provider | None = Field(None, description="Default: the session's.")
    valid_hours: int | None = Field(None, ge=1, le=24 * 366, description="Default: by kind.")

    @property
    def lifetime(self) -> int:
        return (self.valid_hours or DEFAULT_VALID_HOURS[self.kind]) * HOUR

    @property
    def recipe(self) -> str:
        """A digest of what is asked for. Text generated under another one does not count."""
        asked = (self.kind, self.instructions, self.provider and self.provider.model)
        return hashlib.sha256(repr(asked).encode()).hexdigest()[:16]


class Artifact(UserConfig):
    """One text of a context package, in force from `effective` until `expires`, in UTC seconds."""

    package: Name
    effective: int
    expires: int
    text: Prose
    source: Literal["generated", "typed", "imported"] = "typed"
    mask_offset: int = Field(0, description="Points by which the prices in the text are shifted.")
    price_range: tuple[float, float] | None = Field(
        None, description="The real low and high that a generated text was written from."
    )


def in_force(artifacts: Iterable[Artifact], time: int) -> Artifact | None:
    """The newest artifact that has taken effect and not expired; of equals, the last given."""
    current = [artifact for artifact in artifacts if artifact.effective <= time < artifact.expires]
    return max(reversed(current), key=lambda artifact: artifact.effective, default=None)
