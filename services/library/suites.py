"""Creating, reading, writing and removing a session's suite."""

from pathlib import Path
from typing import Any

import tomlkit

from cortiq.checks.case import Case, Suite
from cortiq.checks.stubs import with_stubs
from cortiq.errors import refusal
from cortiq.records import UserConfig
from cortiq.session.session import Session
from services.library.documents import SESSIONS, SUITES
from services.store.check_runs import delete_check_runs, delete_repair
from services.store.home import Home
from services.store.toml_files import read_toml
from services.store.writing import write_text

_TABLES = ("candles", "expect", "cut", "context")


def find_suite(home: Home, name: str) -> Suite | None:
    stored = SUITES.find(home, name)
    return stored.content if stored else None


def get_suite(home: Home, name: str) -> Suite:
    if (suite := find_suite(home, name)) is None:
        message = f"Session {name!r} has no checks."
        raise refusal("no_checks", message, "Create them with `cortiq checks init`.")
    return suite


def save_suite(home: Home, session: Session, suite: Suite) -> None:
    """The session is stored with it, since a suite goes by its session's name."""
    with home.write() as db:
        SESSIONS.save_in(db, session.name, session)
        SUITES.save_in(db, session.name, suite)


def import_suite(home: Home, session: Session, path: Path) -> Suite:
    """Store a file's suite in the place of the session's."""
    suite = read_toml(path, Suite)
    if not suite.cases:
        message = f"{path.name} holds no cases, so the checks were left as they are."
        raise refusal("no_cases", message, "To run unchecked, use `cortiq checks remove`.")
    save_suite(home, session, suite)
    return suite


def init_suite(home: Home, session: Session) -> list[Case]:
    """Create the suite, or add the stubs that it lacks, and return what is new."""
    before = find_suite(home, session.name)
    suite = with_stubs(before, session)
    save_suite(home, session, suite)
    return list(suite.cases[len(before.cases) if before else 0 :])


def save_case(home: Home, name: str, case: Case, instead_of: str | None = None) -> None:
    SUITES.save(home, name, get_suite(home, name).with_case(case, instead_of))


def delete_case(home: Home, name: str, case_name: str) -> None:
    SUITES.save(home, name, get_suite(home, name).without(case_name))


def copy_suite(home: Home, name: str, new_name: str) -> None:
    """For a session that is duplicated or renamed. It does nothing where there is no suite."""
    if (suite := find_suite(home, name)) is not None:
        SUITES.save(home, new_name, suite)


def remove_suite(home: Home, name: str) -> None:
    """With its versions, its results and any proposed repair. Bought replies stay."""
    with home.write() as db:
        SUITES.delete_in(db, name)
        delete_check_runs(db, name)
        delete_repair(db, name)


def case_toml(case: Case, *, rows: bool = True) -> str:
    """Only what differs from the defaults. Without `rows`, a cut's real candles are left out."""
    return tomlkit.dumps(_case(case, rows))


def suite_toml(suite: Suite) -> str:
    marks = suite.model_dump(exclude={"cases"}, exclude_defaults=True)
    return tomlkit.dumps(marks | {"cases": [_case(case, True) for case in suite.cases]})


def write_suite(path: Path, suite: Suite) -> None:
    write_text(path, suite_toml(suite))


def _case(case: Case, rows: bool) -> dict[str, Any]:
    fields = _set_fields(case)
    if not rows:
        fields.pop("cut", None)
    elif case.cut:
        fields["cut"]["rows"] = tomlkit.string(f"{case.cut.rows}\n", multiline=True)
    return {
        name: {key: _inline(item) for key, item in value.items()}
        if name in _TABLES
        else _inline(value)
        for name, value in fields.items()
    }


def _set_fields(content: UserConfig) -> dict[str, Any]:
    return content.model_dump(mode="json", exclude_defaults=True)


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list) and value and isinstance(value[0], dict):
        array = tomlkit.array().multiline(len(value) > 1)
        array.extend(map(_inline, value))
        return array
    return int(value) if isinstance(value, float) and value.is_integer() else value
