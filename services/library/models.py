"""The endpoints and models that the user works with, as Settings shows them."""

import os
from contextlib import closing
from datetime import date
from typing import NamedTuple, Self

from pydantic import Field, model_validator

from cortiq.prompt.request import Request
from cortiq.records import UserConfig
from cortiq.session.fields import Name
from cortiq.session.provider import Price, Provider
from cortiq.wording import dollars
from services.library.documents import MODELS, SESSIONS
from services.llm import keys, masking, prices
from services.llm.providers.client import Client
from services.store.home import Home


class Endpoint(NamedTuple):
    """A provider's address, and in words where its key is kept."""

    name: str
    has_key: bool
    state: str


class ModelFacts(UserConfig):
    """What the user says of a model."""

    model: Name
    input: float | None = Field(None, ge=0)
    output: float | None = Field(None, ge=0)
    cache_read: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)
    cutoff: date | None = None

    @model_validator(mode="after")
    def _both_prices(self) -> Self:
        if (self.input is None) != (self.output is None):
            raise ValueError("Give both prices, or neither")
        if self.input is None and (self.cache_read, self.cache_write) != (None, None):
            raise ValueError("Give the input and output prices too")
        return self


class KnownModel(NamedTuple):
    """A model, the price in force (USD a million tokens), and where that comes from."""

    own: ModelFacts
    price: Price | None
    source: str


def endpoints(home: Home) -> list[Endpoint]:
    used = map(keys.endpoint_of, _providers(home))
    found = []
    for name in dict.fromkeys([*keys.OFFICIAL_URLS, *used, *home.setting("endpoints", [])]):
        has_key = keys.find_key(name) is not None
        kept = "From the variable" if os.environ.get(keys.variable(name)) else "In the keyring"
        lacking = "None needed" if keys.is_local(name) else "None"
        found.append(Endpoint(name, has_key, kept if has_key else lacking))
    return found


def remember_endpoint(home: Home, name: str) -> None:
    """A keyring cannot be asked which keys it holds."""
    home.set_setting("endpoints", sorted({*home.setting("endpoints", []), name}))


def known_models(home: Home) -> list[KnownModel]:
    own, used = prices.user_prices(home), {each.model: each for each in _providers(home)}
    found, cutoffs = [], masking.cutoffs(home)
    for model in sorted({*used, *own, *filter(cutoffs.of, cutoffs.days)}):
        if model in own:
            price: Price | None = prices.with_cache_rates(model, own[model])
        else:
            price = prices.price_of(used.get(model) or prices.at_its_maker(model))
        in_session = model in used and used[model].price
        if model in own:
            source = "Yours"
        elif in_session:
            source = "The session's"
        else:
            source = "Built in"
        rates = own[model].model_dump() if model in own else {}
        facts = ModelFacts(model=model, cutoff=cutoffs.of(model), **rates)
        found.append(KnownModel(facts, price, source if price else "Unknown"))
    return found


def save_model(home: Home, facts: ModelFacts) -> None:
    rates = facts.model_dump(include={*Price.model_fields})
    prices.set_user_price(home, facts.model, None if facts.input is None else Price(**rates))
    masking.set_cutoff(home, facts.model, facts.cutoff)


def try_connection(home: Home, provider: Provider, typed_key: str = "") -> str:
    """Make one short call, and say what came of it."""
    if provider.kind == "baseline":
        return "The baseline needs no connection."
    provider = prices.with_user_price(
        home, provider.replace(max_output_tokens=64, timeout_seconds=60)
    )
    with closing(Client(provider, typed_key)) as client:
        answer, usage, seconds = client.ask(
            Request("Answer with one word.", "Ready?"), lambda: False, 1
        )
    answered = f"{provider.model} answered in {seconds:.1f} s."
    if (cost := prices.cost(provider, usage) if answer.cost is None else answer.cost) is None:
        return f"{answered} Its price is not known: give it under Advanced, for a cap in dollars."
    return f"{answered} Cost of the call: {dollars(cost)}."


def _providers(home: Home) -> list[Provider]:
    sessions = [version.content for version in SESSIONS.all(home)]
    found = [p for s in sessions for p in (s.provider, *(layer.provider for layer in s.context))]
    found += [named.content.provider for named in MODELS.all(home)]
    return [each for each in found if each and each.kind != "baseline"]
