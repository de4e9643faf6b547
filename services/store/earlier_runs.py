"""What stored runs can tell about a run that is being planned."""

from typing import Any, NamedTuple

from sqlalchemy import func, or_, select

from cortiq.market.timeframes import Timeframe
from cortiq.prompt.decision import WakeReason
from services.store.home import Home
from services.store.replies import SHARED, Reply
from services.store.runs import Run, run_in
from services.store.schema import cycles, replies, runs, studies


class CallTotals(NamedTuple):
    """Sums over the replies that a run used, retries included. `latency` is in seconds."""

    calls: int
    input_tokens: float
    cached_tokens: float
    output_tokens: float
    latency: float


def latest_runs_of(
    home: Home, session: str, model: str, *, version: int, min_cycles: int, limit: int
) -> list[Run]:
    """Those of the session's `version` come first, and then the newest."""
    query = (
        select(runs.c.id)
        .filter_by(session=session, model=model, forward=False)
        .where(runs.c.cycles >= min_cycles)
        .order_by((runs.c.session_version == version).desc(), runs.c.created_at.desc())
        .limit(limit)
    )
    with home.read() as db:
        return [run_in(db, run_id) for run_id in db.scalars(query).all()]


def call_totals(home: Home, run_id: str) -> CallTotals:
    used = or_(replies.c.id == cycles.c.reply_id, replies.c.id == cycles.c.rejected_reply_id)
    summed = ("input_tokens", "cached_tokens", "output_tokens", "latency")
    query = (
        select(func.count(), *(func.total(replies.c[name]) for name in summed))
        .select_from(cycles.join(replies, used))
        .where(cycles.c.run_id == run_id)
    )
    with home.read() as db:
        return CallTotals(*db.execute(query).one())


def cycles_woken_by_candle(home: Home, run_id: str, timeframe: Timeframe) -> int:
    woken = func.json_extract(cycles.c.record, "$.woken")
    query = select(func.count()).where(
        cycles.c.run_id == run_id, woken == WakeReason.CANDLE_CLOSED.format(timeframe)
    )
    with home.read() as db:
        return db.scalar(query) or 0


def any_reusable_reply(home: Home) -> bool:
    with home.read() as db:
        return (
            db.scalar(select(replies.c.id).where(replies.c.reuse.in_(SHARED)).limit(1)) is not None
        )


def furthest_time_after(home: Home, number: int, reply: Reply) -> int:
    """The latest time (seconds in UTC) reached by a run that bought this reply or had it in this
    cycle, or 0."""
    same_point = select(cycles.c.run_id).filter_by(
        run_id=runs.c.id, number=number, reply_id=reply.id
    )
    alike = same_point.exists() | (runs.c.id == reply.job_id)
    with home.read() as db:
        return db.scalar(select(func.max(runs.c.reached)).where(alike)) or 0


def study_design(home: Home, study_id: str) -> dict[str, Any]:
    """As JSON: the session that the study varies, and the caps of all its runs together."""
    with home.read() as db:
        body = db.execute(select(studies.c.body).filter_by(id=study_id)).scalar_one()
    return dict(body["design"])
