"""What calls cost, in USD."""

from functools import lru_cache

from cortiq.session.provider import Price, Provider
from services.llm.providers.answer import Usage
from services.store.home import Home

# The share of the price that Anthropic and OpenAI charge in a batch, for cached tokens too.
BATCH_SHARE = 0.5
_MILLION = 1_000_000


def user_prices(home: Home) -> dict[str, Price]:
    """Prices from Settings, by model."""
    return {model: Price.parse(price) for model, price in home.setting("prices", {}).items()}


def set_user_price(home: Home, model: str, price: Price | None) -> None:
    prices = user_prices(home) | {model: price}
    home.set_setting("prices", {name: p.model_dump() for name, p in prices.items() if p})


def with_user_price(home: Home, provider: Provider) -> Provider:
    """A session's own price comes first, then the one in Settings, then the built-in table."""
    if provider.price or not (own := user_prices(home).get(provider.model)):
        return provider
    return provider.replace(price=with_cache_rates(provider.model, own))


def with_cache_rates(model: str, own: Price) -> Price:
    """Those that are not given stand to the input price as they do in the built-in table."""
    listed = price_of(at_its_maker(model))
    if not (listed and listed.input):
        return own
    rates = {
        name: round(getattr(listed, name) * own.input / listed.input, 6)
        for name in ("cache_read", "cache_write")
        if getattr(own, name) is None
    }
    return own.replace(**rates)


def at_its_maker(model: str) -> Provider:
    """A router puts the maker's name before the model's."""
    name = model.rpartition("/")[2] or model
    return Provider(kind="anthropic" if name.startswith("claude") else "openai", model=name)


def cost(provider: Provider, usage: Usage) -> float | None:
    """None for a model with no known price."""
    if provider.kind == "baseline":
        return 0.0
    if not (price := provider.price):
        return _from_table(provider, usage)
    reading = price.input if price.cache_read is None else price.cache_read
    writing = price.input if price.cache_write is None else price.cache_write
    plain = max(usage.input - usage.cache_read - usage.cache_write, 0)
    cached = usage.cache_read * reading + usage.cache_write * writing
    return (plain * price.input + cached + usage.output * price.output) / _MILLION


def most_cost(provider: Provider, input_tokens: int, output_tokens: int) -> float | None:
    """The most that a call can cost: all of these tokens, at the dearer of the input rates."""
    costs = [
        cost(provider, Usage(input_tokens, output_tokens, 0, written))
        for written in (0, input_tokens)
    ]
    return max((each for each in costs if each is not None), default=None)


@lru_cache(maxsize=64)
def price_of(provider: Provider) -> Price | None:
    """The rates for an ordinary prompt."""
    probes = {
        "input": Usage(input=1000),
        "output": Usage(output=1000),
        "cache_read": Usage(input=1000, cache_read=1000),
        "cache_write": Usage(input=1000, cache_write=1000),
    }
    rates = {name: cost(provider, usage) for name, usage in probes.items()}
    if None in rates.values():
        return None
    return Price.parse({name: round((rate or 0) * 1000, 6) for name, rate in rates.items()})


def _from_table(provider: Provider, usage: Usage) -> float | None:
    import genai_prices

    cached = usage.cache_read + usage.cache_write
    tokens = genai_prices.Usage(
        input_tokens=max(usage.input, cached),
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output,
    )
    try:
        if provider.kind == "openai-compatible":
            found = genai_prices.calc_price(
                tokens, provider.model, provider_api_url=provider.base_url
            )
        else:
            found = genai_prices.calc_price(tokens, provider.model, provider_id=provider.kind)
    except LookupError:
        return None
    return float(found.total_price)
