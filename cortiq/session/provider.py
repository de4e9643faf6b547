"""Who is consulted."""

from typing import Annotated, Literal, Self

from pydantic import Field, HttpUrl, field_validator, model_validator

from cortiq.records import UserConfig
from cortiq.session.fields import AnyCase, Name

ProviderKind = Literal["baseline", "openai", "anthropic", "openai-compatible"]
BASELINE_LABEL = "baseline (fixed rules, not an AI)"
MAX_OUTPUT_TOKENS = 200_000


class Price(UserConfig):
    """What a model charges, in USD per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(None, ge=0, description="Default: as input.")
    cache_write: float | None = Field(None, ge=0, description="Default: as input.")


class Provider(UserConfig):
    """The model that is asked, where it is served, and the settings of each call."""

    kind: Annotated[ProviderKind, AnyCase]
    model: str = Field("", max_length=200)
    base_url: str | None = None
    price: Price | None = Field(None, description="For a model that no table knows.")
    max_output_tokens: int = Field(16_000, ge=16, le=MAX_OUTPUT_TOKENS)
    temperature: float | None = Field(None, ge=0, le=2)
    effort: str | None = Field(None, max_length=20, description="Reasoning effort, such as low.")
    timeout_seconds: float = Field(300, gt=0, le=3600)

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, address: str | None) -> str | None:
        if address is None:
            return None
        try:
            url = HttpUrl(address)
        except ValueError:
            raise ValueError("Write an address such as http://127.0.0.1:8080/v1") from None
        if url.username or url.password or url.query or url.fragment:
            raise ValueError("An address holds no key or query. A key is saved on its own")
        return str(url).rstrip("/")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.kind != "baseline" and not self.model.strip():
            raise ValueError(f"Add the model to ask: kind {self.kind} needs one")
        if self.kind == "openai-compatible" and not self.base_url:
            raise ValueError("Add base_url: kind openai-compatible needs the server's address")
        if self.kind == "anthropic" and self.temperature is not None:
            raise ValueError("Remove temperature: Anthropic's models do not take one")
        return self

    @property
    def label(self) -> str:
        return BASELINE_LABEL if self.kind == "baseline" else self.model


class NamedModel(UserConfig):
    """A model that is set up once. A session or a study takes its own copy."""

    name: Name
    provider: Provider
