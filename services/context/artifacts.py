"""Stored artifacts. They belong to a symbol and a package's name, so copies of a session and the
variants of a study share them."""

import time
from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Connection, RowMapping, delete, insert, select

from cortiq.cycle.masking import Mask
from cortiq.errors import refusal
from cortiq.market.symbol import SymbolSpec
from cortiq.session.context import Artifact, ContextPackage
from cortiq.session.provider import BASELINE_LABEL
from cortiq.session.session import Session
from services.store.home import Home
from services.store.market import END_OF_TIME, find_symbol
from services.store.schema import artifacts


class StoredArtifact(NamedTuple):
    id: int
    artifact: Artifact
    # Who generated it; empty for the user's own text.
    model: str


def list_artifacts(
    home: Home,
    symbol: str,
    package: ContextPackage,
    spec: SymbolSpec | None,
    start: int = 0,
    end: int = END_OF_TIME,
) -> list[StoredArtifact]:
    """Those in force at some time of a window, oldest first."""
    query = (
        select(artifacts)
        .filter_by(symbol=symbol.upper(), package=package.name)
        .where(artifacts.c.effective < end, artifacts.c.expires > start)
        .order_by(artifacts.c.effective, artifacts.c.id)
    )
    recipe = package.recipe
    with home.read() as db:
        rows = db.execute(query).mappings().all()
    return [
        _stored(row, spec) for row in rows if not row["origin"] or row["origin"]["recipe"] == recipe
    ]


def pinned_artifacts(
    home: Home, session: Session, spec: SymbolSpec, start: int, end: int
) -> list[Artifact]:
    """What the baseline wrote, as the session was being tried out, does not serve for a model."""
    return [
        stored.artifact
        for package in session.context
        for stored in list_artifacts(home, session.symbol, package, spec, start, end)
        if stored.model != BASELINE_LABEL
        or (package.provider or session.provider).kind == "baseline"
    ]


def readable_artifacts(home: Home, symbol: str, package: ContextPackage) -> list[StoredArtifact]:
    """All of a package's, with real prices."""
    stored = find_symbol(home, symbol)
    found = list_artifacts(home, symbol, package, stored.spec if stored else None)
    if not stored:
        return found
    return [each._replace(artifact=seen_with(each.artifact, 0, stored.spec)) for each in found]


def find_package(session: Session, name: str) -> ContextPackage:
    for package in session.context:
        if package.name == name:
            return package
    names = ", ".join(package.name for package in session.context)
    message = f"The session has no context package named {name!r}."
    raise refusal("unknown_package", message, f"Use one of: {names}." if names else "Pin it first.")


def add_generated(
    home: Home,
    symbol: str,
    package: ContextPackage,
    artifact: Artifact,
    spec: SymbolSpec,
    model: str,
    reply_id: int | None,
) -> None:
    origin = {
        "recipe": package.recipe,
        "model": model,
        "digits": spec.digits,
        "price_range": artifact.price_range,
    }
    with home.write() as db:
        _insert(db, symbol, artifact, origin=origin, reply_id=reply_id)


def add_own(
    home: Home, symbol: str, written: Iterable[Artifact], replacing: int | None = None
) -> int:
    """Store typed or imported artifacts, all or none. Returns how many were not there already."""
    added = 0
    with home.write() as db:
        db.execute(delete(artifacts).filter_by(id=replacing))
        for artifact in written:
            if not artifact.text:
                raise refusal("invalid_field", "text: it is empty.", "Write the analysis.")
            if artifact.expires <= artifact.effective:
                message = "expires: it is not after the effective time."
                raise refusal("dates_out_of_order", message, "Choose a later expiry.")
            same = artifact.model_dump(include={"package", "effective", "expires", "text"})
            # A repeat is stored anew, so that it wins over what was added in between.
            repeats = db.execute(delete(artifacts).filter_by(symbol=symbol.upper(), **same))
            _insert(db, symbol, artifact)
            added += not repeats.rowcount
    return added


def remove_artifact(home: Home, artifact_id: int) -> None:
    """Runs keep their own copies."""
    with home.write() as db:
        if not db.execute(delete(artifacts).filter_by(id=artifact_id)).rowcount:
            remedy = "`cortiq context list` shows them."
            raise refusal("unknown_artifact", f"There is no artifact {artifact_id}.", remedy)


def seen_with(artifact: Artifact, offset: int, spec: SymbolSpec) -> Artifact:
    """A generated artifact with its prices shifted by `offset` instead; 0 gives the real ones."""
    return Mask(spec, offset).artifact(artifact)


def _insert(db: Connection, symbol: str, artifact: Artifact, **more: Any) -> None:
    row = artifact.model_dump(exclude={"price_range"})
    db.execute(
        insert(artifacts), row | more | {"symbol": symbol.upper(), "saved_at": int(time.time())}
    )


def _stored(row: RowMapping, spec: SymbolSpec | None) -> StoredArtifact:
    origin, offset = row["origin"] or {}, row["mask_offset"]
    if origin and spec:
        # The symbol's digits, and so the size of a point, may have changed since.
        offset = round(offset * 10 ** (spec.digits - origin["digits"]))
    fields = {name: row[name] for name in ("package", "effective", "expires", "text", "source")}
    artifact = Artifact(**fields, mask_offset=offset, price_range=origin.get("price_range"))
    return StoredArtifact(row["id"], artifact, origin.get("model", ""))
