"""Which faults pass, which need the user, and which may have been billed."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

from services.llm.providers.answer import HaltedError, TransientError

_OUT_OF_CREDIT = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "credit balance is too low",
    "usage_limit_exceeded",
    "spend_limit",
    "usage limits",
    "spending limit",
    # Gemini's quota for the day, which comes with the same short wait as that for the minute.
    "PerDay",
)
# Gemini and xAI answer a bad key with HTTP 400.
_BAD_KEY = ("API_KEY_INVALID", "valid API key", "Incorrect API key")
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")
# With these a server says that it has no room, before any model has worked. 498 is Groq's.
_BUSY = (409, 429, 498, 503, 529)
# Of the HTTP library's errors, those that come before anything is sent.
_NEVER_SENT = ("ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError")
_LONGEST_DETAIL = 400


def scrub(text: str, key: str | None) -> str:
    """Servers quote keys in their errors. A stand-in such as "x" is too short to be a secret."""
    return text.replace(key, "[key]") if key and len(key) >= 8 else text


def status_fault(
    status: int, detail: str, wait: float | None = None
) -> HaltedError | TransientError:
    said = f"The provider said (HTTP {status}): {detail[:_LONGEST_DETAIL]}"
    if status == 402 or any(sign in detail for sign in _OUT_OF_CREDIT):
        return HaltedError("quota", f"The provider's quota or credit is used up. {said}")
    if status in (401, 403) or any(sign in detail for sign in _BAD_KEY):
        return HaltedError("key_rejected", f"The key was rejected. {said}")
    if status in (408, *_BUSY) or status >= 500:
        return TransientError(said, wait, maybe_billed=status not in _BUSY)
    rejected = HaltedError("request_rejected", f"The request was rejected. {said}")
    rejected.status = status
    return rejected


def error_fault(error: Any, key: str | None) -> HaltedError | TransientError:
    """For an error that came with HTTP 200, by when the model may have begun."""
    code = error.get("code") if isinstance(error, dict) else None
    fault = status_fault(code if isinstance(code, int) else 502, scrub(str(error), key))
    fault.maybe_billed = True
    return fault


@contextmanager
def translated(sdk: ModuleType, key: str | None) -> Iterator[None]:
    """Both SDKs name their exceptions alike. No cause is chained, as it may hold the key."""
    try:
        yield
    except sdk.APIStatusError as error:
        detail = scrub(str(error.body or error.message), key)
        wait = _asked_wait(error.response.headers, detail)
        raise status_fault(error.status_code, detail, wait) from None
    except sdk.APIConnectionError as error:
        if type(error.__cause__).__name__ in _NEVER_SENT:
            raise TransientError("The provider could not be reached.", maybe_billed=False) from None
        if isinstance(error, sdk.APITimeoutError):
            raise TransientError("The provider did not answer in time.") from None
        raise TransientError("The connection broke before the answer was whole.") from None
    except (sdk.APIError, ValueError, TypeError, AttributeError, LookupError, RecursionError):
        # The SDKs do not validate a response, so a malformed one fails as it is read.
        raise TransientError("The provider's answer was not in the form of its API.") from None


def _asked_wait(headers: Mapping[str, str], detail: str) -> float | None:
    """In seconds. Azure gives it in milliseconds, and Gemini in the body."""
    in_body = _RETRY_DELAY.search(detail)
    for text, per_second in (
        (headers.get("retry-after-ms"), 1000),
        (headers.get("retry-after"), 1),
        (in_body and in_body[1], 1),
    ):
        with suppress(ValueError):
            wait = float(text or "") / per_second
            if math.isfinite(wait):
                return wait
    return None
