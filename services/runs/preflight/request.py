"""A run as the user asks for it, before anything is checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cortiq.engine.preflight import DEFAULT_MAX_CYCLES
from cortiq.session.money import DEFAULT_CAPITAL
from cortiq.session.scenario import DEFAULT_BATCH_SIZE
from cortiq.session.session import Session
from services.llm.budget import DEFAULT_MAX_TOKENS
from services.runs.days_ahead import DEFAULT_CONCURRENCY

# What every user acknowledges before a run.
RUN_WARNINGS = {
    "Real token cost": "Each cycle is a call to your model, billed by its provider.",
    "M1 approximation": "Fills come from one-minute candles, not from ticks.",
    "Latency": "A decision fills at once; a live model takes seconds, while the price moves.",
    "SL-first exits": "When one minute touches both the SL and the TP, the SL is booked.",
    "Historical-indicator safety": (
        "Indicators use closed candles only. Text that you wrote with hindsight is not checked."
    ),
}


@dataclass(frozen=True)
class RunRequest:
    """A run as the user asks for it, unchecked. `capital` is in the account's currency."""

    # A stored session's name, a TOML file, or the session itself.
    session: str | Session
    # UTC seconds, or ISO 8601 as the user typed it.
    start: int | str
    end: int | str
    capital: float = DEFAULT_CAPITAL
    parameters: Mapping[str, Any] = field(default_factory=dict)
    max_cycles: int = DEFAULT_MAX_CYCLES
    # USD. None leaves it to the default, and lets a model with no price be capped in tokens.
    max_cost: float | None = None
    max_tokens: int = DEFAULT_MAX_TOKENS
    batch_size: int = DEFAULT_BATCH_SIZE
    concurrency: int = DEFAULT_CONCURRENCY
    fresh: bool = False
    # Buy the replies in batches, at half price.
    economy: bool = False
    # Pause once the run can hardly end up passing.
    stop_early: bool = False
    # Play only the first days, for the sake of a better estimate.
    pilot: bool = False
    # Reach into a held-out period. Each such run is counted as an opening.
    open_holdout: bool = False
    # Repeats of a study differ in this, so each gets replies of its own.
    repeat: int = 0
    # False for a variant of a stored session, which must not become its latest version.
    store_session: bool = True
    # The stored version that such a session is, if it is one.
    session_version: int = 0
    # The session that a study's variant varies. Its checks stand for the variant's.
    variant_of: Session | None = None
    # An estimate's token. With it, the run is refused if anything it binds has changed.
    confirm: str | None = None
    # Fields of the session that are changed for this run alone, by dotted path.
    overrides: Mapping[str, Any] = field(default_factory=dict)
