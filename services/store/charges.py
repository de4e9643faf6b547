"""The ledger of paid calls: one charge for every try, stored before the try is sent."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select, update

from services.store.schema import charges


class Charge(NamedTuple):
    """What a try takes from a cap. `cost` is in USD, and None for a model with no known price."""

    cost: float | None
    tokens: int


class Spending(NamedTuple):
    """A sum of charges, in USD and tokens. It includes the tries that were only possibly billed."""

    cost: float = 0.0
    tokens: int = 0
    # The tokens of models with no known price, whose cost is not in `cost`.
    unpriced_tokens: int = 0
    possibly_billed_calls: int = 0
    possibly_billed_cost: float = 0.0

    def plus(self, charge: Charge, *, settled: bool) -> "Spending":
        cost = charge.cost or 0.0
        return Spending(
            cost=self.cost + cost,
            tokens=self.tokens + charge.tokens,
            unpriced_tokens=self.unpriced_tokens + (charge.tokens if charge.cost is None else 0),
            possibly_billed_calls=self.possibly_billed_calls + (0 if settled else 1),
            possibly_billed_cost=self.possibly_billed_cost + (0 if settled else cost),
        )


def reserve(db: Connection, job_id: str, most: Charge) -> int:
    """The charge's id. Until it is settled, the try counts as possibly billed at its `most`."""
    row = {"job_id": job_id, "cost": most.cost, "tokens": most.tokens, "settled": False}
    return db.execute(insert(charges), row).lastrowid


def settle(db: Connection, charge_id: int, billed: Charge) -> None:
    values = {"cost": billed.cost, "tokens": billed.tokens, "settled": True}
    db.execute(update(charges).filter_by(id=charge_id).values(values))


def spent_by(db: Connection, job_ids: Collection[str], after_charge: int = 0) -> Spending:
    """A try that is in flight counts as possibly billed."""
    unsettled = ~charges.c.settled
    query = select(
        func.total(charges.c.cost),
        func.total(charges.c.tokens),
        func.total(charges.c.tokens).filter(charges.c.cost.is_(None)),
        func.count().filter(unsettled),
        func.total(charges.c.cost).filter(unsettled),
    ).where(charges.c.job_id.in_(job_ids), charges.c.id > after_charge)
    cost, tokens, unpriced, calls, doubtful = db.execute(query).one()
    return Spending(cost, int(tokens), int(unpriced), calls, doubtful)


def last_charge(db: Connection) -> int:
    return db.scalar(select(func.max(charges.c.id))) or 0
