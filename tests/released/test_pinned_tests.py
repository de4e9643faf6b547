"""Regression tests that Cortiq 0.1.0 pinned."""

import pytest


@pytest.mark.parametrize("name", ["plain", "masked"])
def test_it_is_listed_with_its_checks(cli, tmp_path, name):
    (test,) = cli("ci", "list", tmp_path / "tests" / name, "--json").json
    assert test["checks"] == ["golden", "no_nan"]
