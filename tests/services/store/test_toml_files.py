import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortiq.errors import RefusedError
from cortiq.session.session import Session
from services.library.documents import SESSIONS
from services.starters.sample import sample_session
from services.store.toml_files import from_toml, to_toml
from tests.builders import session

LINES = to_toml(sample_session()).splitlines()
VALUES = [
    "nan",
    "-1",
    "1e999",
    '""',
    "[]",
    "{}",
    "[[1]]",
    "true",
    "07:00:00",
    "1979-05-27",
    "'{x}'",
]


@given(st.text().filter(lambda text: "{" not in text))
def test_a_session_reads_back_as_it_was_written(text):
    written = session(instructions=text)
    assert from_toml(to_toml(written), Session) == written


@given(st.lists(st.tuples(st.integers(0, len(LINES) - 1), st.sampled_from(VALUES) | st.text())))
def test_a_broken_file_is_read_or_refused_in_words(changes):
    lines = LINES[:]
    for number, value in changes:
        lines[number] = f"{lines[number].partition('=')[0]}= {value}"
    try:
        read = from_toml("\n".join(lines), Session)
    except RefusedError as refused:
        assert all(notice.message for notice in refused.refusals)
    else:
        assert from_toml(to_toml(read), Session) == read


def test_only_a_save_that_changes_something_is_a_new_version(home):
    saved = [session(), session(), session(instructions="Be patient."), session()]
    assert [SESSIONS.save(home, "Trial", content).number for content in saved] == [1, 1, 2, 3]


def test_parameters_are_typed_bounded_and_filled_into_the_prose():
    declared = [{"name": "reward", "type": "float", "default": 2, "min": 1, "max": 5}]
    trial = session(parameters=declared, instructions="Aim for {reward} R.")
    assert trial.with_parameters({}).instructions == "Aim for 2 R."
    assert trial.with_parameters({"reward": "2.5"}).instructions == "Aim for 2.5 R."
    for given_values, code in (
        ({"reward": "high"}, "parameter_type"),
        ({"reward": 9}, "parameter_bounds"),
        ({"risk": 1}, "parameter_undeclared"),
    ):
        with pytest.raises(RefusedError) as refused:
            trial.with_parameters(given_values)
        assert [notice.code for notice in refused.value.refusals] == [code]
