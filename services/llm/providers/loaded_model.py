"""Which model a server of the user's own has loaded."""

import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit

from cortiq.session.provider import Provider
from services.llm.keys import endpoint_of, is_local, key_for

SECONDS, LONGEST_LIST = 3, 1_000_000


def only_model_at(provider: Provider) -> str | None:
    """The one model that a local server lists, as llama.cpp does, whatever name it is asked by.
    Empty where the name decides which model answers, and None where the server does not tell."""
    if provider.kind != "openai-compatible" or not is_local(endpoint_of(provider)):
        return None
    url, key = urlsplit(provider.base_url or ""), key_for(provider)
    # Not the SDK, whose import would slow a run that buys nothing by a second.
    connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        with closing(connect(url.netloc, timeout=SECONDS)) as connection:
            connection.request("GET", f"{url.path}/models", headers=headers)
            listing = json.loads(connection.getresponse().read(LONGEST_LIST))
        names = [str(model["id"]).removesuffix(":latest") for model in listing["data"]]
    except (OSError, http.client.HTTPException, ValueError, LookupError, TypeError, RecursionError):
        return None
    named = provider.model.removesuffix(":latest") in names
    return ascii(names[0])[:500] if len(names) == 1 and not named else ""
