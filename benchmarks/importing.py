"""Importing an MT5 export, beside pandas only reading it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.harness import Figure, best_of, scratch_home
from cortiq.market.candles import PRICES
from cortiq.market.clock import BROKER_CLOCK, DAY, clock, from_iso
from cortiq.market.generated import forex_minutes, random_walk
from services.data.files.answers import Answers
from services.data.files.candle_file import read_candle_files
from services.data.importing import import_candles

_START = from_iso("2014-01-05T00:00Z")
_YEAR = 365 * DAY
_PEAK_MEMORY = """
import sys
from ui.cli.main import app
app(sys.argv[1:], standalone_mode=False)
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


def write_export(path: Path, years: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for year in range(years):
            start = _START + year * _YEAR
            bars = random_walk(forex_minutes(start, start + _YEAR), year, spread=7)
            walls = pd.Series(clock(BROKER_CLOCK).walls(bars.time).astype("M8[s]")).astype(str)
            columns = {"DATE": walls.str[:10].str.replace("-", "."), "TIME": walls.str[11:]}
            columns |= {name.upper(): getattr(bars, name) / 1e5 for name in PRICES}
            columns |= {"TICKVOL": bars.volume.astype(int), "VOL": 0, "SPREAD": bars.spread}
            frame = pd.DataFrame({f"<{name}>": column for name, column in columns.items()})
            frame.to_csv(file, sep="\t", index=False, header=not year)


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        year, decade = Path(folder, "year.csv"), Path(folder, "decade.csv")
        write_export(year, 1)
        write_export(decade, 10)
        ours, theirs = min(_import(year) for _ in range(5)), best_of(lambda: _read(year), 5)
        longer = min(_import(decade) for _ in range(2))
        figures = [
            Figure(
                "Import a year of M1 (375,000 rows)",
                ours,
                peer="pandas.read_csv with dates",
                theirs=theirs,
            ),
            Figure(
                "Import ten years",
                longer,
                peer="one year",
                theirs=ours,
            ),
        ]
        if sys.platform == "linux":
            peak = _peak_megabytes(decade)
            what = "Peak memory of importing ten years"
            figures.append(Figure(what, peak, "MB"))
    return figures


def _import(path: Path) -> float:
    """Seconds from the file to the catalogue of an empty data folder."""
    with scratch_home() as home:
        answers = Answers(BROKER_CLOCK)
        return best_of(
            lambda: import_candles(home, read_candle_files([path]), "EURUSD", answers), 1
        )


def _read(path: Path) -> None:
    frame = pd.read_csv(path, sep="\t")
    pd.to_datetime(frame["<DATE>"] + " " + frame["<TIME>"], format="%Y.%m.%d %H:%M:%S")


def _peak_megabytes(path: Path) -> float:
    arguments = ["data", "import", str(path), "--symbol", "EURUSD", "--timezone", BROKER_CLOCK]
    with scratch_home() as home:
        printed = subprocess.check_output(
            [sys.executable, "-c", _PEAK_MEMORY, *arguments],
            env=os.environ | {"CORTIQ_HOME": str(home.folder)},
        )
    return int(printed.split()[-1]) * 1024 / 1e6
