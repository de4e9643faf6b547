"""Models that are set up once, and then picked by name."""

from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple

from cortiq.errors import RefusedError
from cortiq.session.provider import NamedModel, Provider, ProviderKind
from services.library.documents import MODELS
from services.library.editing import check_name_is_free, save_edited
from services.llm import keys
from services.store.home import Home

LISTING_SECONDS = 20


class Preset(NamedTuple):
    """How a well-known provider is reached."""

    kind: ProviderKind
    base_url: str | None = None


OTHER_SERVER = "Another server"
PRESETS = {
    "OpenAI": Preset("openai"),
    "Anthropic": Preset("anthropic"),
    "Gemini": Preset(
        "openai-compatible", "https://generativelanguage.googleapis.com/v1beta/openai"
    ),
    "xAI": Preset("openai-compatible", "https://api.x.ai/v1"),
    "DeepSeek": Preset("openai-compatible", "https://api.deepseek.com"),
    "OpenRouter": Preset("openai-compatible", "https://openrouter.ai/api/v1"),
    "Ollama": Preset("openai-compatible", "http://localhost:11434/v1"),
    "LM Studio": Preset("openai-compatible", "http://localhost:1234/v1"),
    OTHER_SERVER: Preset("openai-compatible"),
}


def preset_of(provider: Provider) -> str:
    names = {preset: name for name, preset in PRESETS.items()}
    return names.get(Preset(provider.kind, provider.base_url)) or names[Preset(provider.kind)]


def describe_server(provider: Provider) -> str:
    """A preset's name, or else the host."""
    name = preset_of(provider)
    return name if PRESETS[name].base_url == provider.base_url else keys.endpoint_of(provider)


def named_models(home: Home) -> list[NamedModel]:
    return [version.content for version in MODELS.all(home)]


def with_named_models(home: Home, names: Iterable[str]) -> list[str | NamedModel]:
    """A name that Settings does not have stays as it is."""
    known = {model.name: model for model in named_models(home)}
    return [known.get(name.strip(), name) for name in names]


def save_named_model(home: Home, model: NamedModel, was: str | None, key: str = "") -> None:
    """`was` is its name so far. Without a `key`, the one that its provider has stays."""
    check_name_is_free(home, MODELS, model.name, was)
    if key.strip():
        keys.set_key(keys.endpoint_of(model.provider), key)
    save_edited(home, MODELS, model, was)


def is_local_address(address: str) -> bool:
    """On this computer or its network. False for text that is no address yet."""
    try:
        return "://" in address and keys.is_local(keys.endpoint_name(address))
    except RefusedError:
        return False


def key_state(provider: Provider) -> str:
    endpoint = keys.endpoint_of(provider)
    if keys.find_key(endpoint):
        return "Saved"
    return "None needed" if keys.is_local(endpoint) else "Missing"


def models_offered(provider: Provider, typed_key: str = "") -> list[str]:
    """What the provider's server lists, in alphabetical order. It costs nothing."""
    from services.llm.providers.client import Client

    with closing(Client(provider.replace(timeout_seconds=LISTING_SECONDS), typed_key)) as client:
        return sorted({*client.models()}, key=str.casefold)
