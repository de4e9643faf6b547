"""Stored studies."""

from dataclasses import dataclass
from typing import Any

from cortiq.market.clock import iso
from services.jobs.recovery import mark_interrupted
from services.llm.budget import describe
from services.store.charges import Spending, spent_by
from services.store.home import Home, Transaction
from services.store.jobs import STUDIES, WORKING, Status, StopRequest
from services.studies.design import Design


@dataclass(frozen=True)
class Study:
    """A study's status, its runs and what they have spent. `created_at` is in UTC seconds."""

    id: str
    created_at: float
    status: Status
    stop_reason: str | None
    message: str | None
    stop_request: StopRequest | None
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
        return [study_in(db, row["id"]) for row in STUDIES.rows(db)]


def get_study(home: Home, study_id: str) -> Study:
    mark_interrupted(home)
    with home.read() as db:
        return study_in(db, study_id)


def study_in(db: Transaction, study_id: str) -> Study:
    fields = dict(STUDIES.row(db, study_id))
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
