"""Stored studies."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, select, update

from cortiq.errors import refusal
from cortiq.market.clock import iso
from services.llm.budget import describe
from services.store.charges import Spending, spent_by
from services.store.home import Home
from services.store.runs import WORKING, Status, mark_interrupted
from services.store.schema import studies
from services.studies.design import Design


@dataclass(frozen=True)
class Study:
    id: str
    created_at: float
    status: Status
    stop_reason: str | None
    message: str | None
    wish: Literal["pause", "cancel"] | None
    design: Design
    # The run of each variant that has begun, in order.
    runs: tuple[str, ...]
    spent: Spending

    @property
    def spent_in_words(self) -> str:
        if self.status not in WORKING:
            return describe(self.spent)
        # Until it stops, a call that was lost cannot be told from one in flight.
        cost = self.spent.cost - self.spent.possibly_billed_cost
        return describe(Spending(cost, unpriced_tokens=self.spent.unpriced_tokens))

    @property
    def labels(self) -> list[str]:
        return [variant.label for variant in self.design.variants()]

    def facts(self) -> dict[str, Any]:
        """As JSON."""
        ids = [*self.runs, *[None] * len(self.labels)]
        return {
            "id": self.id,
            "created_at": iso(int(self.created_at)),
            "status": self.status,
            "stop_reason": self.stop_reason,
            "message": self.message,
            "session": self.design.session.name,
            "cost": None if self.spent.unpriced_tokens else round(self.spent.cost, 8),
            "possibly_billed": round(self.spent.possibly_billed_cost, 8),
            "tokens": self.spent.tokens,
            "max_cost": self.design.cost_cap,
            "runs": [{"label": a, "id": b} for a, b in zip(self.labels, ids, strict=False)],
        }


def list_studies(home: Home) -> list[Study]:
    """Newest first."""
    mark_interrupted(home)
    with home.read() as db:
        ids = db.scalars(select(studies.c.id).order_by(studies.c.created_at.desc())).all()
        return [study_in(db, study_id) for study_id in ids]


def get_study(home: Home, study_id: str) -> Study:
    mark_interrupted(home)
    with home.read() as db:
        return study_in(db, study_id)


def study_in(db: Connection, study_id: str) -> Study:
    row = db.execute(select(studies).filter_by(id=study_id)).mappings().first()
    if row is None:
        remedy = "`cortiq studies list` shows them."
        raise refusal("unknown_study", f"There is no study {study_id!r}.", remedy)
    fields = dict(row)
    body = fields.pop("body")
    del fields["written_by"]
    return Study(
        **fields,
        design=Design.model_validate(body["design"]),
        runs=tuple(body["runs"]),
        spent=spent_by(db, body["runs"]),
    )


def body_of(design: Design, runs: tuple[str, ...] = ()) -> dict[str, Any]:
    return {"design": design.model_dump(mode="json"), "runs": runs}


def update_study(db: Connection, study_id: str, **values: Any) -> None:
    db.execute(update(studies).filter_by(id=study_id).values(values))
