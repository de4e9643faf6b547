"""Stored artifacts. They belong to a symbol and a package's name, so copies of a session and the
variants of a study share them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from cortiq.analysis.contamination import Provenance
from cortiq.errors import refusal
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.masking import Mask
from cortiq.session.context import Artifact, ContextKind, ContextPackage
from cortiq.session.provider import BASELINE_LABEL
from cortiq.session.session import Session
from services.data.artifact_sources import SourceData, Sources
from services.store.artifacts import (
    ArtifactRow,
    add_artifact,
    add_generated_artifact,
    artifacts_in_force,
    delete_artifact,
    delete_copies,
)
from services.store.home import Home
from services.store.market import END_OF_TIME, StoredSymbol, find_symbol

# In place of a model's name, on the free note that a day with no news gets.
NO_NEWS = "no news"


class StoredArtifact(NamedTuple):
    """An artifact as it is kept, under its writer's mask."""

    id: int
    artifact: Artifact
    # Who generated it; empty for the user's own text.
    model: str
    provenance: Provenance


def list_artifacts(
    home: Home,
    symbol: str,
    packages: Sequence[ContextPackage],
    start: int = 0,
    end: int = END_OF_TIME,
) -> list[StoredArtifact]:
    """Those in force at some time of a window, by package and oldest first. A generated one is
    left out if it was written under other instructions, or from data that has changed since."""
    rows = []
    with home.read() as db:
        for package in packages:
            recipe = package.recipe
            rows += [
                (row, package.kind)
                for row in artifacts_in_force(db, symbol, package.name, start, end)
                if not row.origin or row.origin["recipe"] == recipe
            ]
    times = [row.effective for row, _ in rows if row.origin]
    if not (times and (stored := find_symbol(home, symbol))):
        return [_own(row, kind) for row, kind in rows if not row.origin]
    data = SourceData(home, stored, times, any(kind == "sentiment" for _, kind in rows))
    listed = [
        _generated(row, kind, stored.spec, data.at(row.effective))
        if row.origin
        else _own(row, kind)
        for row, kind in rows
    ]
    return [*filter(None, listed)]


def pinned_artifacts(home: Home, session: Session, start: int, end: int) -> list[StoredArtifact]:
    """What the baseline wrote, as the session was being tried out, does not serve for a model."""
    writers = {package.name: package.provider or session.provider for package in session.context}
    return [
        stored
        for stored in list_artifacts(home, session.symbol, session.context, start, end)
        if stored.model != BASELINE_LABEL or writers[stored.artifact.package].kind == "baseline"
    ]


def readable_artifacts(home: Home, symbol: str, package: ContextPackage) -> list[StoredArtifact]:
    """All of a package's, with real prices."""
    found = list_artifacts(home, symbol, [package])
    if not (stored := find_symbol(home, symbol)):
        return found
    return [each._replace(artifact=Mask(stored.spec).artifact(each.artifact)) for each in found]


def on_symbol(session: Session, name: str | None) -> Session:
    """The session on one of its symbols, which need not be named if it is the only one."""
    wanted = (name or session.symbol).strip().lower()
    for symbol in session.all_symbols:
        if symbol.lower() == wanted or (not name and len(session.all_symbols) == 1):
            return session.on(symbol)
    fault = f"does not trade {name!r}" if name else "trades several, each with its own artifacts"
    remedy = f"Name one of: {session.symbols_label}."
    raise refusal("unknown_symbol", f"symbol: the session {fault}.", remedy)


def find_package(session: Session, name: str) -> ContextPackage:
    for package in session.context:
        if package.name == name:
            return package
    names = ", ".join(package.name for package in session.context)
    message = f"The session has no context package named {name!r}."
    raise refusal("unknown_package", message, f"Use one of: {names}." if names else "Pin it first.")


def add_generated(
    home: Home,
    symbol: StoredSymbol,
    package: ContextPackage,
    artifact: Artifact,
    *,
    model: str,
    sources: Sources,
    reply_id: int | None = None,
) -> None:
    origin = {
        "recipe": package.recipe,
        "model": model,
        "digits": symbol.spec.digits,
        "price_range": artifact.price_range,
        "sources": sources.shown_to(package.kind)._asdict(),
        # The mask of Cortiq 0.1.0 left the names and figures of releases in.
        "releases_masked": bool(artifact.mask_offset),
    }
    with home.write() as db:
        add_generated_artifact(db, symbol.name, artifact, origin, reply_id)


def add_own(
    home: Home, symbol: str, written: Iterable[Artifact], replacing: int | None = None
) -> int:
    """Store typed or imported artifacts, all or none. Returns how many were not there already."""
    added = 0
    with home.write() as db:
        if replacing is not None:
            delete_artifact(db, replacing)
        for artifact in written:
            if not artifact.text:
                raise refusal("invalid_field", "text: it is empty.", "Write the analysis.")
            if artifact.expires <= artifact.effective:
                message = "expires: it is not after the effective time."
                raise refusal("dates_out_of_order", message, "Choose a later expiry.")
            # A repeat is stored anew, so that it wins over what was added in between.
            if not delete_copies(db, symbol, artifact):
                added += 1
            add_artifact(db, symbol, artifact)
    return added


def remove_artifact(home: Home, artifact_id: int) -> None:
    """Runs keep their own copies."""
    with home.write() as db:
        if not delete_artifact(db, artifact_id):
            remedy = "`cortiq context list` shows them."
            raise refusal("unknown_artifact", f"There is no artifact {artifact_id}.", remedy)


def _own(row: ArtifactRow, kind: ContextKind) -> StoredArtifact:
    # Whoever wrote it, sentiment tells of the news.
    provenance = Provenance(row.effective, None, headlines=kind == "sentiment")
    return StoredArtifact(row.id, _artifact(row), "", provenance)


def _generated(
    row: ArtifactRow, kind: ContextKind, spec: SymbolSpec, now: Sources
) -> StoredArtifact | None:
    """None if what it was written from no longer stands."""
    origin, model = row.origin, row.origin["model"]
    sources = (Sources(**origin["sources"]) if "sources" in origin else now).shown_to(kind)
    if not sources.still_in(now) or (model == NO_NEWS and now.has_news):
        return None
    # The symbol's digits, and so the size of a point, may have changed since.
    offset = round(row.mask_offset * 10 ** (spec.digits - origin["digits"]))
    provenance = Provenance(row.effective, None)
    if model not in (BASELINE_LABEL, NO_NEWS):
        provenance = provenance._replace(
            writer=model,
            masked=bool(offset),
            releases=bool(sources.events) and not origin.get("releases_masked"),
            headlines=bool(sources.headlines),
        )
    artifact = _artifact(row, mask_offset=offset, price_range=origin["price_range"])
    return StoredArtifact(row.id, artifact, model, provenance)


def _artifact(row: ArtifactRow, **more: Any) -> Artifact:
    fields = {
        name: getattr(row, name) for name in ("package", "effective", "expires", "text", "source")
    }
    return Artifact(**fields, **more)
