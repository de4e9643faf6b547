"""What Responses and Chat Completions have in common."""

import json
import math
from typing import Any

from cortiq.prompt.request import Request
from services.llm.providers.answer import Answer, Usage

# xAI's unit of cost.
_TICKS_PER_DOLLAR = 10**10
_FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")


def messages(role: str, system: Any, user: Any, request: Request) -> list[Any]:
    turns = [
        (role, system),
        ("user", user),
        *zip(("assistant", "user"), request.correction or (), strict=False),
    ]
    return [{"role": role, "content": content} for role, content in turns]


def strict_format(schema: str) -> dict[str, Any]:
    return {"name": "reply", "strict": True, "schema": json.loads(schema)}


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, "")}


def usage_in(used: dict[str, Any] | None) -> tuple[Usage | None, float | None]:
    """The tokens, and the cost in USD, as far as the server reported them."""
    if not used:
        return None, None
    sent = used.get("prompt_tokens", used.get("input_tokens"))
    written = used.get("completion_tokens", used.get("output_tokens"))
    if sent is not None and used.get("total_tokens"):
        # xAI and Gemini count reasoning in the total only.
        written = max(written or 0, used["total_tokens"] - sent)
    if sent is None or written is None:
        return None, _cost(used)
    details = used.get("prompt_tokens_details") or used.get("input_tokens_details") or {}
    cache_read = details.get("cached_tokens") or used.get("prompt_cache_hit_tokens") or 0
    return Usage(sent, written, cache_read, details.get("cache_write_tokens") or 0), _cost(used)


def rejected_reply(error: object) -> Answer | None:
    """An HTTP error that is about one reply, not about the request or the account."""
    if not isinstance(error, dict):
        return None
    if error.get("code") == "json_validate_failed":
        # Groq checks a reply against the schema only after it is written.
        text = str(error.get("failed_generation") or "")
        out_of_tokens = text.startswith("max completion tokens reached")
        return Answer(text, "cut_off" if out_of_tokens else "schema_mismatch")
    # Azure's and OpenAI's filters give a code, OpenRouter's what it flagged.
    if error.get("code") in _FILTER_CODES or "flagged_input" in str(error.get("metadata")):
        return Answer(str(error.get("message") or ""), "refused")
    return None


def _cost(used: dict[str, Any]) -> float | None:
    ticks = used.get("cost_in_usd_ticks")
    if _is_amount(ticks):
        return float(ticks or 0) / _TICKS_PER_DOLLAR
    parts = [used.get("cost")]
    if used.get("is_byok"):
        # With the user's own key at OpenRouter, `cost` is only OpenRouter's fee.
        parts.append((used.get("cost_details") or {}).get("upstream_inference_cost"))
    return sum(float(part or 0) for part in parts) if all(map(_is_amount, parts)) else None


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < math.inf
