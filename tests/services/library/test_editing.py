import pytest

from cortiq.session.playbook import Playbook
from services.library.documents import PLAYBOOKS, SESSIONS, SUITES
from services.library.editing import delete, save_edited
from services.starters.suites import starter_suite
from tests.builders import session


@pytest.fixture
def old(home):
    """A session with checks, and a playbook of the same name."""
    SUITES.save(home, "Old", starter_suite("sample.toml"))
    PLAYBOOKS.save(home, "Old", Playbook.model_validate(dict(session().playbooks[0], name="Old")))
    return SESSIONS.save(home, "Old", session(name="Old")).content


def names(home, store):
    return [version.name for version in store.all(home)]


def test_a_renamed_session_takes_its_history_and_checks_along(home, old):
    assert save_edited(home, SESSIONS, old.replace(name="New"), was="Old").number == 2
    assert names(home, SESSIONS) == names(home, SUITES) == ["New"]
    assert names(home, PLAYBOOKS) == ["Old"]


def test_a_renamed_playbook_leaves_a_session_of_its_name_alone(home, old):
    save_edited(home, PLAYBOOKS, PLAYBOOKS.get(home, "Old").content.replace(name="New"), was="Old")
    assert names(home, PLAYBOOKS) == ["New"]
    assert names(home, SESSIONS) == names(home, SUITES) == ["Old"]


@pytest.mark.parametrize(("store", "suites"), [(SESSIONS, []), (PLAYBOOKS, ["Old"])])
def test_checks_are_deleted_with_their_session_only(home, old, store, suites):
    delete(home, store, "Old")
    assert (names(home, store), names(home, SUITES)) == ([], suites)
