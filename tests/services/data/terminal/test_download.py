import sys

import pytest

from cortiq.errors import CortiqError, RefusedError
from cortiq.market.clock import from_iso
from services.data.files.clocks import ClockQuestion
from services.data.terminal.download import connect, download, downloadable
from services.store.market import get_symbol, load_candles
from tests.builders import walk
from tests.terminals import install_terminal

# Across the American change of clocks, and the end of a month.
START, END = from_iso("2024-02-19T00:00Z"), from_iso("2024-03-21T00:00Z")
BARS = walk(30, start=START)


def stored(home):
    return load_candles(home, get_symbol(home, "EURUSD"))


def test_a_download_is_in_utc_whole_and_without_the_unfinished_bar(home, monkeypatch, tmp_path):
    install_terminal(monkeypatch, tmp_path, BARS)
    with connect(home) as terminal:
        with pytest.raises(ClockQuestion) as question:
            download(home, terminal, "EURUSD", START, END)
        assert question.value.fitting == ("NY+7",)
        assert download(home, terminal, "EURUSD", START, END, "NY+7").added == len(BARS) - 1
        assert download(home, terminal, "EURUSD", START, END).added == 0
    assert stored(home) == BARS[:-1]
    spec = get_symbol(home, "EURUSD").spec
    assert (spec.tick_value, spec.tick_value_currency, spec.stops_level) == (0.9, "EUR", 12)
    assert (spec.swap_long, spec.swap_triple_day, spec.volume_max) == (-7, "Wednesday", 50)


def test_a_stopped_download_keeps_its_months_and_goes_on(home, monkeypatch, tmp_path):
    def stop_in_march(_share, month):
        if month == "2024-03":
            raise CortiqError("Stopped")

    install_terminal(monkeypatch, tmp_path, BARS)
    march = from_iso("2024-03-01T00:00Z")
    with connect(home) as terminal:
        with pytest.raises(CortiqError, match="Stopped"):
            download(home, terminal, "EURUSD", START, END, "NY+7", stop_in_march)
        assert stored(home) == BARS.between(START, march)
        assert downloadable(home, "EURUSD", START, END).start == march
        download(home, terminal, "EURUSD", START, END)
    assert stored(home) == BARS[:-1]


def test_the_bar_limit_is_named_and_no_stray_bar_is_stored(home, monkeypatch, tmp_path):
    install_terminal(monkeypatch, tmp_path, BARS, max_bars=9000)
    with connect(home) as terminal:
        report = download(home, terminal, "EURUSD", START, END, "NY+7")
    assert "Max bars in chart" in str(report.warnings[-1])
    assert stored(home) == BARS[-9000:-1]


def test_a_terminal_that_is_not_logged_in_says_so(home, monkeypatch, tmp_path):
    install_terminal(monkeypatch, tmp_path, BARS)
    with pytest.raises(CortiqError, match="Log in"):
        connect(home, "locked")


def test_a_run_that_lacks_candles_points_to_the_download(cli, monkeypatch, tmp_path):
    install_terminal(monkeypatch, tmp_path, BARS)
    cli("demo")
    printed = cli("run", "Asian range break", "--from", "2024-03-04", "--to", "2024-03-05", "-y")
    assert printed.code == 2
    assert "`cortiq data download` fetches them" in printed.err


@pytest.mark.skipif(sys.platform == "win32", reason="The package is installed there.")
def test_elsewhere_than_windows_it_explains_itself(home):
    with pytest.raises(RefusedError, match="only be read on Windows"):
        connect(home)
