"""What a list of runs shows beside their rows, read without opening any of them."""

import json
import zlib
from contextlib import suppress
from typing import Any, Literal, NamedTuple, get_args

from sqlalchemy import Connection, func, select

from services.store.home import Home, StoreError
from services.store.jobs import Status
from services.store.runs import get_part_value, put_part
from services.store.schema import run_parts, runs, studies, tries

# A study's verdict is kept with one of its runs.
Judged = Literal["verdict", "study verdict"]
_OVERRIDDEN = "overridden"


class LastVerdict(NamedTuple):
    """A verdict as it was last drawn."""

    standing: str
    headline: str


class Listing(NamedTuple):
    """By the ids of runs and studies. A verdict is missing until it has been drawn."""

    parameters: dict[str, dict[str, Any]]
    # The paths of the fields that were changed for a run alone.
    overridden: dict[str, list[str]]
    verdicts: dict[str, LastVerdict]
    study_statuses: dict[str, Status]


def read_listing(home: Home) -> Listing:
    values = select(tries.c.run_id, tries.c.content["parameters"]).join(
        runs, runs.c.id == tries.c.run_id
    )
    overridden = select(run_parts.c.run_id, run_parts.c.body).filter_by(name=_OVERRIDDEN)
    with home.read() as db:
        return Listing(
            parameters={run_id: each or {} for run_id, each in db.execute(values)},
            overridden={
                run_id: json.loads(zlib.decompress(body)) for run_id, body in db.execute(overridden)
            },
            verdicts=_verdicts(db),
            study_statuses=dict(db.execute(select(studies.c.id, studies.c.status)).all()),
        )


def note_overridden(db: Connection, run_id: str, paths: list[str]) -> None:
    """Beside the run's settings, which are too large to be read for a list."""
    if paths:
        put_part(db, run_id, _OVERRIDDEN, json.dumps(paths))


def remember_verdict(home: Home, run_id: str, part: Judged, verdict: LastVerdict) -> None:
    # A full disk must not keep the user from reading a result.
    with suppress(StoreError):
        with home.read() as db:
            kept = [*verdict, _count_tries(db)]
            if get_part_value(db, run_id, part) == kept:
                return
        with home.write() as db:
            if db.scalar(select(runs.c.id).filter_by(id=run_id)):
                put_part(db, run_id, part, json.dumps(kept))


def _verdicts(db: Connection) -> dict[str, LastVerdict]:
    query = (
        select(runs.c.id, runs.c.study_id, run_parts.c.name, run_parts.c.body)
        .join(runs)
        .where(run_parts.c.name.in_(get_args(Judged)))
    )
    found, tries_now = {}, _count_tries(db)
    for run_id, study_id, part, body in db.execute(query):
        standing, headline, tries_then = json.loads(zlib.decompress(body))
        # Any later try can undo a pass.
        if standing != "good" or tries_then == tries_now:
            found[run_id if part == "verdict" else study_id] = LastVerdict(standing, headline)
    return found


def _count_tries(db: Connection) -> int:
    return db.scalar(select(func.count()).select_from(tries)) or 0
