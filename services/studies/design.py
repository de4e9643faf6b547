"""What a study varies, and its one estimate."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import prod
from typing import NamedTuple

from pydantic import Field

from cortiq.engine.preflight import DEFAULT_MAX_CYCLES
from cortiq.errors import Notice, refusal
from cortiq.market.clock import iso
from cortiq.records import UserConfig
from cortiq.session.fields import Name
from cortiq.session.money import DEFAULT_CAPITAL
from cortiq.session.overrides import Overrides
from cortiq.session.parameters import Value
from cortiq.session.provider import BASELINE_LABEL, MAX_OUTPUT_TOKENS, NamedModel, Provider
from cortiq.session.session import Session
from cortiq.wording import dollars, exact_dollars
from services.llm.budget import DEFAULT_MAX_TOKENS, cost_cap
from services.runs.days_ahead import DEFAULT_CONCURRENCY
from services.runs.preflight.economy_offer import EconomyOffer, offer_for_all
from services.runs.preflight.estimate import Estimate, estimate
from services.runs.preflight.forecast import Forecast, Range
from services.runs.preflight.request import RunRequest
from services.store.home import Home

MAX_RUNS = 200
CONTROL = "baseline (control)"


class Variant(NamedTuple):
    """One run of a study, with the label that tells it from the others."""

    label: str
    request: RunRequest
    # As the label names it.
    model: str


class Design(UserConfig):
    """Every combination is run. The caps in money and tokens are for all runs together."""

    session: Session
    windows: tuple[tuple[int, int], ...] = Field(min_length=1)
    models: tuple[str | NamedModel, ...] = Field((), description="Default: the session's.")
    symbols: tuple[Name, ...] = Field((), description="Each is run alone. Default: the session's.")
    overrides: Overrides = Field(default_factory=dict, description="For every run.")
    parameters: dict[str, tuple[Value, ...]] = Field(default_factory=dict)
    repeats: int = Field(1, ge=1, le=MAX_RUNS)
    control: bool = Field(True, description="Run the baseline on each window too.")
    economy: bool = Field(False, description="Buy the replies in batches, at half price.")
    stop_early: bool = Field(False, description="Drop a variant that can hardly end up passing.")
    capital: float = DEFAULT_CAPITAL
    max_cycles: int = DEFAULT_MAX_CYCLES
    max_cost: float | None = None
    max_tokens: int = DEFAULT_MAX_TOKENS
    concurrency: int = DEFAULT_CONCURRENCY
    # In place of the models' own, once the study has been resumed with it.
    max_output_tokens: int | None = Field(None, ge=16, le=MAX_OUTPUT_TOKENS)

    @property
    def cost_cap(self) -> float:
        return cost_cap(self.max_cost)

    def variants(self) -> list[Variant]:
        lists = (self.windows, self.symbols or [""], self.models or [""], *self.parameters.values())
        if (count := prod(map(len, lists)) * self.repeats) > MAX_RUNS:
            message = f"The study has {count:,} runs, over the limit of {MAX_RUNS}."
            raise refusal("study_too_large", message, "Vary less at once.")
        varied = {"provider", *(("symbol", "symbols") if self.symbols else ())}
        if fixed := [path for path in self.overrides if path.partition(".")[0] in varied]:
            message = f"override: {fixed[0]}: the study sets this for each of its runs."
            raise refusal("invalid_field", message, "List it among its models or symbols.")
        symbols = {name.upper(): name for name in self.symbols}.values() or [""]
        markets = product(dict.fromkeys(self.windows), symbols)
        return [variant for window, symbol in markets for variant in self._on(window, symbol)]

    def _on(self, window: tuple[int, int], symbol: str) -> Iterator[Variant]:
        providers = self._providers()
        plain = RunRequest(
            self.session.on(symbol) if symbol else self.session,
            *window,
            capital=self.capital,
            max_cycles=self.max_cycles,
            max_cost=self.max_cost,
            max_tokens=self.max_tokens,
            concurrency=self.concurrency,
            variant_of=self.session,
            overrides=self.overrides,
        )
        when = [f"from {iso(window[0])[:10]}"] if len(self.windows) > 1 else []
        when = [symbol, *when] if symbol else when
        choices = product(*map(dict.fromkeys, self.parameters.values()))
        # Repeats come last, so a study that reaches its cap has tried everything once.
        for repeat, provider, values in product(range(self.repeats), providers, choices):
            chosen = dict(zip(self.parameters, values, strict=True))
            parts = [providers[provider], *(f"{k}={v}" for k, v in chosen.items()), *when]
            if self.repeats > 1:
                parts.append(f"repeat {repeat + 1}")
            request = replace(
                plain,
                parameters=chosen,
                repeat=repeat,
                fresh=repeat > 0,
                stop_early=self.stop_early,
                economy=self.economy,
            )
            yield Variant(", ".join(parts), self._by(provider, request), providers[provider])
        if self.control and all(provider.kind != "baseline" for provider in providers):
            label = ", ".join([CONTROL, *when])
            yield Variant(label, self._by(Provider(kind="baseline"), plain), CONTROL)

    def _providers(self) -> dict[Provider, str]:
        """Each with its name."""
        own, names = self.session.provider, dict[Provider, str]()
        for each in self.models:
            if isinstance(each, NamedModel):
                names[each.provider] = each.name
            else:
                provider = provider_named(each, own)
                names[provider] = provider.model or "baseline"
        return names or {own: own.model or "baseline"}

    def _by(self, provider: Provider, request: RunRequest) -> RunRequest:
        assert isinstance(request.session, Session)
        session = request.session.replace(provider=provider)
        return replace(request, session=session, store_session=False)


class StudyEstimate(Forecast):
    """The forecast for all of a study's runs together. `runs` holds their labels."""

    runs: list[str]
    economy: EconomyOffer | None
    warnings: list[Notice]
    refusals: list[Notice]
    confirm: str | None
    # The first run's own estimate, which has the coverage and the kind of cap.
    first: Estimate = Field(exclude=True)


def provider_named(name: str, own: Provider) -> Provider:
    """`baseline`, `openai:MODEL`, `anthropic:MODEL`, or a model at the session's own endpoint."""
    kind, _, model = (name := name.strip()).partition(":")
    if name == "baseline":
        return Provider(kind="baseline")
    if model and kind in ("openai", "anthropic"):
        return Provider.parse({"kind": kind, "model": model})
    if own.kind == "baseline":
        remedy = f"Write openai:{name} or anthropic:{name}."
        raise refusal("invalid_field", f"model: whose model is {name!r}?", remedy)
    return own if name == own.model else own.replace(model=name, price=None)


def estimate_study(home: Home, design: Design) -> StudyEstimate:
    variants = design.variants()
    known: dict[str, Estimate] = {}
    each = []
    for _, request, _ in variants:
        # Fresh repeats all cost the same.
        key = repr(replace(request, repeat=min(request.repeat, 1)))
        each.append(known.get(key) or known.setdefault(key, estimate(home, request)))
    refusals = [*dict.fromkeys(notice for found in each for notice in found.refusals)]
    warnings = [
        *dict.fromkeys(
            w for found in each for w in found.warnings if w.code != "cap_below_estimate"
        )
    ]

    def total(name: str) -> Range | None:
        parts = [getattr(found, name) for found in each]
        return None if None in parts else sum(parts[1:], parts[0])

    if (cost := total("cost")) and cost.likely > design.cost_cap:
        cap = exact_dollars(design.cost_cap)
        message = f"The cap of {cap} is below the likely cost, {dollars(cost.likely)}."
        warnings.append(Notice("cap_below_estimate", message, "The study will pause at the cap."))
    tokens = "".join(found.confirm or "" for found in each)
    offers = [found.economy for found in each if found.economy and found.model != BASELINE_LABEL]
    return StudyEstimate(
        economy=offer_for_all(offers) if offers else None,
        cycles=total("cycles"),
        tokens=total("tokens"),
        cost=cost,
        seconds=total("seconds"),
        runs=[variant.label for variant in variants],
        warnings=warnings,
        refusals=refusals,
        confirm=None if refusals else hashlib.sha256(tokens.encode()).hexdigest()[:16],
        first=each[0],
    )
