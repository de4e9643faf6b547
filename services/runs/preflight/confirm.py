"""The confirm token: short digests of what an estimate was made for, one for each thing that can
change, so that a refusal can name it. It is no secret, and needs no storage."""

import hashlib
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain

from cortiq.errors import Notice
from cortiq.market.stream import pieces
from cortiq.session.scenario import Scenario
from services.llm.budget import cost_cap
from services.runs.preflight.request import RunRequest
from services.runs.settings import RunSettings

_CHANGES = {
    "session": "The session, or its model's price or masking, has changed",
    "parameters": "The parameters have changed",
    "window": "The window has changed",
    "candles": "The candles, the symbol's spec or the calendar have changed",
    "artifacts": "The context artifacts have changed",
    "capital": "The capital has changed",
    "cap": "A cap has changed",
}
_TOKEN = re.compile("-".join(["[0-9a-f]{8}"] * len(_CHANGES)))
_REMEDY = "Estimate again, and start with the new token."


def token(
    settings: RunSettings, scenarios: Sequence[Scenario], request: RunRequest | None = None
) -> str:
    """The token for a resume has no `request`, as a resume names its own cap."""
    shown = [*scenarios, *scenarios[0].references]
    parts = (
        (settings.session.digest(), [each.mask_offset for each in shown]),
        json.dumps(settings.parameters, sort_keys=True),
        (settings.start, settings.end),
        [(_checksums(each), each.spec.digest(), tuple(each.calendar)) for each in shown],
        [[(a.package, a.effective, a.expires, a.text) for a in s.artifacts] for s in scenarios],
        float(settings.capital),
        request and (float(cost_cap(request.max_cost)), request.max_tokens, request.max_cycles),
    )
    return "-".join(hashlib.sha256(repr(part).encode()).hexdigest()[:8] for part in parts)


def changes(
    request: RunRequest, settings: RunSettings, scenarios: Sequence[Scenario]
) -> Iterator[Notice]:
    """A refusal for each thing that differs from what the request's token was issued for."""
    given = (request.confirm or "").strip()
    if not _TOKEN.fullmatch(given):
        yield Notice("confirm_invalid", "confirm: that is not an estimate's token.", _REMEDY)
        return
    then, now = given.split("-"), token(settings, scenarios, request).split("-")
    changed = [name for name, a, b in zip(_CHANGES, then, now, strict=True) if a != b]
    if "window" in changed:
        # Another window has other candles and artifacts as a matter of course.
        changed = [name for name in changed if name not in ("candles", "artifacts")]
    for name in changed:
        yield Notice(f"{name}_changed", f"confirm: {_CHANGES[name]} since the estimate.", _REMEDY)


def _checksums(scenario: Scenario) -> list[int]:
    candles = chain(pieces(scenario.bars), scenario.longer_history.values())
    arrays = chain((a for each in candles for a in each.columns().values()), [scenario.rates])
    return [zlib.crc32(array.data) for array in arrays if array is not None]
