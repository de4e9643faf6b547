"""API keys. Each belongs to one endpoint, and lives in the environment or the system's keyring."""

import ipaddress
import os
import re
from urllib.parse import urlsplit

from cortiq.errors import RefusedError, refusal
from cortiq.session.provider import Provider

KEYRING_SERVICE = "Cortiq"
OFFICIAL_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


def base_url(provider: Provider) -> str:
    return provider.base_url or OFFICIAL_URLS[provider.kind]


def endpoint_of(provider: Provider) -> str:
    return endpoint_name(provider.base_url) if provider.base_url else provider.kind


def endpoint_name(text: str) -> str:
    """`openai`, `anthropic`, or the host of an address."""
    text = text.strip().lower()
    try:
        host = urlsplit(text if "://" in text else f"//{text}").hostname or ""
    except ValueError:
        host = ""
    if not re.fullmatch(r"[a-z0-9_.:-]+", host):
        remedy = "Use openai, anthropic, or a host such as openrouter.ai."
        raise refusal("unknown_endpoint", "That is not an endpoint.", remedy)
    # A machine that happens to be called `openai` is not OpenAI.
    return f"{host}." if host in OFFICIAL_URLS and "://" in text else host


def variable(endpoint: str) -> str:
    if endpoint in OFFICIAL_URLS:
        return f"{endpoint.upper()}_API_KEY"
    # A hyphen counts double, or api-x.ai would be sent the key of api.x.ai.
    return "CORTIQ_KEY_" + re.sub(r"\W", "_", re.sub("[-_]", "__", endpoint)).upper()


def is_local(endpoint: str) -> bool:
    try:
        return ipaddress.ip_address(endpoint).is_private
    except ValueError:
        in_house = "." not in endpoint.rstrip(".") or endpoint.endswith(
            (".local", ".localhost", ".lan", ".internal")
        )
        return in_house and endpoint not in OFFICIAL_URLS


def uses_proxy(provider: Provider) -> bool:
    """The HTTP library takes the system's proxy on Windows, but not its list of exceptions."""
    return not is_local(endpoint_of(provider))


def find_key(endpoint: str) -> str | None:
    if key := os.environ.get(variable(endpoint), "").strip():
        return key
    import keyring

    try:
        return keyring.get_password(KEYRING_SERVICE, endpoint)
    except keyring.errors.KeyringError:
        return None


def key_for(provider: Provider, typed: str = "") -> str | None:
    """The key to send, None where none is needed, or a refusal. One that is `typed` comes before
    the stored one."""
    if provider.kind == "baseline":
        return None
    endpoint = endpoint_of(provider)
    key = typed.strip() or find_key(endpoint)
    if key:
        _check_shape(key, endpoint)
    if is_local(endpoint):
        return key
    if not key:
        raise refusal(
            "missing_key",
            f"provider: there is no key for {endpoint}.",
            f"Add it in Settings, run `cortiq keys set {endpoint}`, or set {variable(endpoint)}.",
        )
    if not base_url(provider).startswith("https://"):
        message = f"provider.base_url: the key for {endpoint} would travel unencrypted."
        raise refusal("insecure_endpoint", message, "Use an https:// address.")
    return key


def set_key(endpoint: str, key: str) -> None:
    import keyring

    _check_shape(key.strip(), endpoint)
    try:
        keyring.set_password(KEYRING_SERVICE, endpoint, key.strip())
    except keyring.errors.KeyringError:
        raise _no_keyring(endpoint) from None


def remove_key(endpoint: str) -> None:
    import keyring

    try:
        keyring.delete_password(KEYRING_SERVICE, endpoint)
    except keyring.errors.PasswordDeleteError:
        raise refusal("missing_key", f"The keyring holds no key for {endpoint}.") from None
    except keyring.errors.KeyringError:
        raise _no_keyring(endpoint) from None


def _check_shape(key: str, endpoint: str) -> None:
    # An HTTP library that rejects a header quotes it, so such a key must never reach one.
    if not re.fullmatch(r"[!-~]+", key):
        message = f"The key for {endpoint} is empty, or holds a space or an unusual character."
        raise refusal("invalid_key", message, "Copy it again from the provider.")


def _no_keyring(endpoint: str) -> RefusedError:
    remedy = f"Use the environment variable {variable(endpoint)} instead."
    return refusal("no_keyring", "This system has no keyring that Cortiq can use.", remedy)
