"""Versioned storage for what users write."""

import time
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Generic, TypeVar

from sqlalchemy import Connection, RowMapping, Select, delete, func, insert, select, update

from cortiq.errors import refusal
from cortiq.records import UserConfig
from services.store.home import Home
from services.store.schema import documents

M = TypeVar("M", bound=UserConfig)


@dataclass(frozen=True)
class Version(Generic[M]):
    """One saved state of a document. `number` counts from 1; `saved_at` is seconds in UTC."""

    name: str
    number: int
    saved_at: int
    content: M


@dataclass(frozen=True)
class DocumentStore(Generic[M]):
    """All documents of one kind, by name."""

    kind: str
    model: type[M]

    def save(self, home: Home, name: str, content: M) -> Version[M]:
        """Store a new version, unless nothing changed."""
        with home.write() as db:
            return self.save_in(db, name, content)

    def save_in(self, db: Connection, name: str, content: M) -> Version[M]:
        latest = self._latest(db, name)
        if latest and latest.content == content:
            return latest
        saved = Version(name, latest.number + 1 if latest else 1, int(time.time()), content)
        row = {"kind": self.kind, "name": name, "version": saved.number, "saved_at": saved.saved_at}
        db.execute(insert(documents), row | {"body": content.model_dump(mode="json")})
        return saved

    def find(self, home: Home, name: str) -> Version[M] | None:
        with home.read() as db:
            return self._latest(db, name)

    def get(self, home: Home, name: str) -> Version[M]:
        if found := self.find(home, name):
            return found
        names = [version.name for version in self.all(home)]
        close = get_close_matches(name, names, n=1)
        known = f"Use one of: {', '.join(names)}." if names else "Create it first."
        raise refusal(
            f"unknown_{self.kind.replace(' ', '_')}",
            f"There is no {self.kind} named {name!r}.",
            f"Did you mean {close[0]!r}?" if close else known,
        )

    def all(self, home: Home) -> list[Version[M]]:
        """The latest version of each."""
        # With max(), SQLite takes the other columns from the row that has the maximum.
        query = self._query().add_columns(func.max(documents.c.version)).group_by("name")
        with home.read() as db:
            return [*map(self._version, db.execute(query.order_by("name")).mappings())]

    def history(self, home: Home, name: str) -> list[Version[M]]:
        """Newest first."""
        with home.read() as db:
            return [*map(self._version, db.execute(self._versions(name)).mappings())]

    def delete(self, home: Home, name: str) -> None:
        with home.write() as db:
            self.delete_in(db, name)

    def delete_in(self, db: Connection, name: str) -> None:
        db.execute(delete(documents).filter_by(kind=self.kind, name=name))

    def rename_in(self, db: Connection, name: str, new_name: str) -> None:
        """All its versions go by the new name. Their content stays as it was saved."""
        db.execute(update(documents).filter_by(kind=self.kind, name=name).values(name=new_name))

    def _query(self) -> Select[Any]:
        return select(documents).filter_by(kind=self.kind)

    def _versions(self, name: str) -> Select[Any]:
        return self._query().filter_by(name=name).order_by(documents.c.version.desc())

    def _latest(self, db: Connection, name: str) -> Version[M] | None:
        row = db.execute(self._versions(name).limit(1)).mappings().first()
        return self._version(row) if row else None

    def _version(self, row: RowMapping) -> Version[M]:
        content = self.model.model_validate(row["body"])
        return Version(row["name"], row["version"], row["saved_at"], content)
