import keyring
import pytest
from keyring.backend import KeyringBackend

from cortiq.errors import RefusedError
from cortiq.session.provider import Price, Provider
from services.library.models import ModelFacts, save_model
from services.llm import prices
from services.llm.keys import key_for, set_key
from services.llm.providers.answer import Usage


class MemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.kept = {}

    def set_password(self, service, name, password):
        self.kept[name] = password

    def get_password(self, service, name):
        return self.kept.get(name)


def at(address):
    return Provider(kind="openai-compatible", model="m", base_url=address)


def refusal_code(provider):
    with pytest.raises(RefusedError) as refused:
        key_for(provider)
    return refused.value.refusals[0].code


def test_a_key_belongs_to_one_endpoint(monkeypatch):
    keyring.set_keyring(MemoryKeyring())
    set_key("models.example", " from-the-keyring\n")
    monkeypatch.setenv("CORTIQ_KEY_API_X_EXAMPLE", "from-the-environment")
    monkeypatch.setenv("OPENAI_API_KEY", "official")
    assert key_for(at("https://models.example/v1")) == "from-the-keyring"
    assert key_for(at("https://api.x.example/v1")) == "from-the-environment"
    assert key_for(Provider(kind="openai", model="m")) == "official"
    assert key_for(at("http://openai/v1")) != "official"
    assert refusal_code(at("https://api-x.example/v1")) == "missing_key"
    assert refusal_code(at("http://models.example/v1")) == "insecure_endpoint"


def test_a_local_endpoint_needs_no_key():
    assert key_for(at("http://localhost:11434/v1")) is None


def test_a_known_model_is_priced_with_its_cache():
    known = Provider(kind="anthropic", model="claude-sonnet-5-5")
    plain, cached = (prices.cost(known, Usage(1000, 10, read)) for read in (0, 900))
    assert 0 < cached < plain < prices.most_cost(known, 1000, 4096)


def test_a_price_from_the_session_comes_before_one_from_settings(home):
    unknown = at("http://localhost/v1")
    assert prices.cost(unknown, Usage(10, 10)) is None
    prices.set_user_price(home, "m", Price(input=1, output=2))
    own = unknown.replace(price={"input": 3, "output": 15})
    costs = [prices.cost(prices.with_user_price(home, p), Usage(1000, 100)) for p in (unknown, own)]
    assert costs == pytest.approx([0.0012, 0.0045])


@pytest.mark.parametrize(
    ("model", "given", "rates"),
    [
        ("claude-sonnet-4-6", {}, (0.2, 2.5)),
        ("anthropic/claude-sonnet-4-6", {"cache_read": 0}, (0, 2.5)),
        ("unknown", {"cache_read": 0.5}, (0.5, 2)),
    ],
)
def test_a_price_from_settings_has_cache_rates(home, model, given, rates):
    save_model(home, ModelFacts(model=model, input=2, output=8, **given))
    provider = prices.with_user_price(home, at("http://localhost/v1").replace(model=model))
    price = prices.price_of(provider)
    assert (price.cache_read, price.cache_write) == rates
