"""Arguments that several tools take. The descriptions are what an agent reads."""

from typing import Annotated, Any

from pydantic import Field

Time = Annotated[str, Field(description="ISO 8601; the user's local time unless it has an offset.")]
Cap = Annotated[float | None, Field(description="USD. Default: all that the ceiling leaves.")]
Overrides = Annotated[
    dict[str, Any] | None,
    Field(
        description='Fields of the session to change this once, by path: {"costs.profile": '
        '"zero"}. Null gives the default. Never a provider.'
    ),
]
Offset = Annotated[int, Field(ge=0, le=10**9)]
Limit = Annotated[int | None, Field(ge=1, le=200, description="Default: a small page.")]
