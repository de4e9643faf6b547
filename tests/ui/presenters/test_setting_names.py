import pytest

from tests.builders import session
from ui.presenters.setting_names import changed_lines, document_lines, setting_name


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("playbooks.0.setup", "Playbook 1, Setup"),
        ("account.stop_out_pct", "Account, Stop out (%)"),
        ("min_adx", "Min ADX"),
        ("blind", "Masking"),
    ],
)
def test_a_path_reads_as_words(path, name):
    assert setting_name(path) == name


def test_a_change_names_its_field_and_no_other():
    before = session(instructions="Wait.\nThen act.")
    assert "Instructions: Wait. Then act." in document_lines(before)
    assert changed_lines(before, before) == []
    assert changed_lines(before, before.replace(instructions="-Act.")) == [
        "-Instructions: Wait. Then act.",
        "+Instructions: -Act.",
    ]
