import sys

import pytest

from services.store.market import list_symbols
from ui.cli.main import expand_wildcards


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("*.csv", ["a1.csv", "a[1].csv", "b.csv"]),
        ("?.csv", ["b.csv"]),
        ("a[1].csv", ["a[1].csv"]),
        ("a[1]*", ["a[1].csv"]),
        ("*.xlsx", ["*.xlsx"]),
        ("$PATH", ["$PATH"]),
    ],
)
def test_only_the_wildcards_of_windows_expand(typed, meant, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.csv", "a[1].csv", "a1.csv"):
        (tmp_path / name).touch()
    assert expand_wildcards(["import", typed, "--json"]) == ["import", *meant, "--json"]


@pytest.mark.skipif(sys.platform != "win32", reason="Elsewhere the shell expands them.")
def test_a_command_takes_every_file_that_matches(cli, home, tmp_path):
    for name, price in {"EURUSD": 1.1, "XAUUSD": 3000}.items():
        rows = (f"{1_748_942_400 + 60 * minute}{f',{price}' * 4},7" for minute in range(5))
        (tmp_path / f"{name}.csv").write_text("\n".join(rows), encoding="utf-8")
    assert cli("data", "import", tmp_path / "*.csv", "--stamps", "end").code == 0
    assert {symbol.name for symbol in list_symbols(home)} == {"EURUSD", "XAUUSD"}
