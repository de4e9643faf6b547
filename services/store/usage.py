"""What a run's cycles used, summed in the database."""

from sqlalchemy import Connection, Integer, cast, func, select

from cortiq.analysis.bill import CycleUsage
from services.store.schema import cycles, replies


def usage_by_cause(db: Connection, run_id: str) -> list[CycleUsage]:
    """One row for each reason for waking and each outcome."""
    rejected = replies.alias()
    cause = [func.json_extract(cycles.c.record, f"$.{name}") for name in ("woken", "outcome")]
    *tokens, cost = (
        func.total(replies.c[name]) + func.total(rejected.c[name])
        for name in ("input_tokens", "cached_tokens", "output_tokens", "cost")
    )
    query = (
        select(*cause, func.count(), *(cast(each, Integer) for each in tokens), cost)
        .select_from(cycles)
        .join(replies, replies.c.id == cycles.c.reply_id)
        .outerjoin(rejected, rejected.c.id == cycles.c.rejected_reply_id)
        .where(cycles.c.run_id == run_id)
        .group_by(*cause)
    )
    return [CycleUsage._make(row) for row in db.execute(query)]
