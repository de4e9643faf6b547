"""What else was tried on a run's period. The best of many tries flatters, and so does a part."""

import json
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from typing import Any

from cortiq.analysis.evidence import Tries, Whole
from cortiq.analysis.exits import ExitResult
from cortiq.analysis.verdict import FEWEST_TRADES
from cortiq.errors import CortiqError
from cortiq.session.session import Session
from services.runs.settings import RunSettings
from services.runs.verdict.evidence import measured
from services.store.home import Home, Transaction
from services.store.jobs import FINISHED
from services.store.runs import Run
from services.store.tries import StoredTry, add_try, add_variant, tries_beside

# What neither the model nor the simulator sees.
_UNSEEN: dict[str, Any] = {
    "name": True,
    "description": True,
    "provider": {"price", "max_output_tokens", "timeout_seconds"},
}
# These change a result but hardly a decision, so a part does not escape its whole through them.
_BOOKING: dict[str, Any] = {"costs": True, "account": True, "risk": True, "blind": True}


def record_try(db: Transaction, run: Run, settings: RunSettings) -> None:
    by_rules = settings.session.provider.kind == "baseline"
    # A fresh run shares its replies with no other.
    shared_by = run.id if settings.fresh else str(settings.repeat)
    replies = "" if by_rules else shared_by
    add_try(db, run, _content(settings), replies, by_rules=by_rules)


def record_exits(home: Home, run: Run, results: list[ExitResult]) -> None:
    """Other exits cost nothing to look at, but the best of them flatters as any best try does."""
    with home.write() as db:
        for each in results:
            outcome = run.outcome() | {"net_profit": each.net_profit}
            add_variant(db, run.id, {"exit": each.exit.model_dump(exclude_none=True)}, outcome)


def version_of(settings: RunSettings) -> str:
    """Equal for runs that ask the same of the same model."""
    return version_in(_content(settings))


def other_tries(home: Home, run_id: str) -> tuple[Tries, Whole | None]:
    """How many tries the run is one of, and the longer period that it is a part of, if any."""
    with home.read() as db:
        rivals = tries_beside(db, run_id)
    own = next((each for each in rivals if each.run_id == run_id), None)
    return (_count(rivals), _whole(home, own, rivals)) if own else (Tries(), None)


def _count(rivals: list[StoredTry]) -> Tries:
    # Moving the ends is a try too, but a trial too short for a verdict had no chance to pass.
    periods: dict[tuple[str, str], set[object]] = defaultdict(set)
    for each in rivals:
        judged = {each.played} if each.trades >= FEWEST_TRADES else set()
        periods[version_in(each.content), each.replies] |= judged
    return Tries(
        versions=len({version for version, _ in periods}),
        total=sum(max(len(played), 1) for played in periods.values()),
    )


def _whole(home: Home, own: StoredTry, rivals: list[StoredTry]) -> Whole | None:
    if not own.played:
        return None
    (start, end), version = own.played, version_in(own.content, without_booking=True)
    longer = [
        (each.played, each)
        for each in rivals
        if each.played
        and each.played[0] < end
        and start < each.played[1]
        and each.played[1] - each.played[0] > end - start
        and version_in(each.content, without_booking=True) == version
    ]
    if not longer:
        return None

    def fitness(pair: tuple[tuple[int, int], StoredTry]) -> tuple[int, bool, bool, float]:
        """The longest. Among equals, one with these replies, one that is kept, or the worst."""
        (first, last), each = pair
        return last - first, each.replies == own.replies, bool(each.run), -each.net_profit

    (first, last), whole = max(longer, key=fitness)
    return Whole(start=first, end=last, net_profit=whole.net_profit, p_value=_p_value(home, whole))


def _p_value(home: Home, whole: StoredTry) -> float | None:
    if whole.run and whole.run.status in FINISHED:
        with suppress(CortiqError):
            luck = measured(home, whole.run_id).luck
            return luck.worse_p_value if luck else None
    return None


def _content(settings: RunSettings) -> dict[str, Any]:
    return settings.model_dump(mode="json", include={"session", "parameters"})


def version_in(content: dict[str, Any], *, without_booking: bool = False) -> str:
    """Worked out as it is needed, so that tries stored by any release compare alike."""
    if "session" not in content:
        return str(content["digest"])
    digest = _digest(json.dumps(content["session"]), without_booking)
    return f"{digest}{sorted(content['parameters'].items())}{content.get('exit', '')}"


@lru_cache(maxsize=1024)
def _digest(session: str, without_booking: bool) -> str:
    """Cached, as each run of a study asks for those of all the others."""
    ignored = _UNSEEN | _BOOKING if without_booking else _UNSEEN
    return Session.model_validate(json.loads(session)).digest(ignored)
