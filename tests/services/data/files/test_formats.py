import gzip
import json
import struct
import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from cortiq.errors import RefusedError
from cortiq.market.candles import PRICES
from cortiq.market.clock import DAY, from_iso
from services.data.files.answers import Answers
from services.data.files.candle_file import read_candle_files
from services.data.files.file_symbols import sort_by_symbol
from services.data.importing import import_candles
from services.store.market import find_symbol, load_candles

START = from_iso("2025-06-03T09:20Z")
ROWS = [[START + 60 * i, 2500.1 + i, 2502.35 + i, 2499.2 + i, 2501.4 + i, 9] for i in range(6)]
NAMES = ["time", *PRICES, "volume"]
CCXT = [[time * 1000, *rest] for time, *rest in ROWS]


def hst(version, symbol=b"ETHUSD"):
    bars = (
        struct.pack("<i5d", t, o, low, high, c, v)
        if version == 400
        else struct.pack("<q4dqiq", t, o, high, low, c, v, 0, 0)
        for t, o, high, low, c, v in ROWS
    )
    return struct.pack("<i64s12sii60x", version, b"", symbol, 1, 2) + b"".join(bars)


def frame():
    table = pd.DataFrame(ROWS, columns=["Datetime", *(name.title() for name in NAMES[1:])])
    return table.assign(Datetime=pd.to_datetime(table.Datetime, unit="s", utc=True))


def yfinance(*tickers):
    """As `download` returns it: two levels of headings, Close first, and 32-bit noise."""
    bars = frame().set_index("Datetime").sort_index(axis=1).astype(np.float32).astype(float)
    both = pd.concat(dict.fromkeys(tickers, bars), axis=1, names=["Ticker", "Price"])
    return both.swaplevel(axis=1)


def workbook(path, **sheets):
    """The least that a spreadsheet program writes. Style 1 is a date and time."""

    def cell(value):
        if isinstance(value, datetime):
            return f'<c s="1"><v>{value.timestamp() / DAY + 25_569 - 2e-8}</v></c>'
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    links = "".join(
        f'<Relationship Id="{name}" Type="{kind}/worksheet" Target="worksheets/{name}.xml"/>'
        for name in sheets
    )
    root = f'<Relationship Id="b" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": f"<Relationships>{root}</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="{kind}"><sheets>{listed}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
        "xl/styles.xml": '<styleSheet><cellXfs><xf/><xf numFmtId="22"/></cellXfs></styleSheet>',
    }
    for name, rows in sheets.items():
        cells = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
        parts[f"xl/worksheets/{name}.xml"] = (
            f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
        )
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


DATED = frame().to_numpy().tolist()
NOTES = pd.DataFrame({("Note", "checked"): "x"}, frame().Datetime).rename_axis(
    columns=["Price", "Ticker"]
)
KINDS = {
    "400.hst": lambda path: path.write_bytes(hst(400)),
    "401.hst": lambda path: path.write_bytes(hst(401)),
    "freqtrade.feather": lambda path: frame().to_feather(path),
    "ccxt.json": lambda path: path.write_text(json.dumps(CCXT)),
    "indented.json": lambda path: path.write_text(json.dumps(CCXT, indent=2), "utf-16"),
    "ccxt.json.gz": lambda path: path.write_bytes(gzip.compress(json.dumps(CCXT).encode())),
    "records.json": lambda path: frame().to_json(path, orient="records", date_format="iso"),
    "yfinance.csv": lambda path: yfinance("ETH-USD").to_csv(path),
    "by ticker.csv": lambda path: yfinance("ETH-USD").swaplevel(axis=1).to_csv(path),
    "no index.csv": lambda path: yfinance("ETH-USD").reset_index().to_csv(path, index=False),
    "with notes.csv": lambda path: yfinance("ETH-USD").join(NOTES).to_csv(path),
    "close time.csv": lambda path: (
        frame().rename(columns={"Datetime": "date"}).assign(close_time=START + 59).to_csv(path)
    ),
    "yfinance.parquet": lambda path: yfinance("ETH-USD").to_parquet(path),
    "titled.xlsx": lambda path: workbook(
        path, Notes=[["Saved on 2025-06-04"]], Bars=[["Ether"], [], NAMES, *DATED]
    ),
    "two sheets.xlsx": lambda path: workbook(path, A=[NAMES, *DATED[:4]], B=[NAMES, *DATED[4:]]),
    "one column.xlsx": lambda path: workbook(path, A=[[",".join(map(str, row))] for row in CCXT]),
}


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_of_file_gives_the_same_candles(home, tmp_path, name):
    KINDS[name](tmp_path / name)
    files = read_candle_files([tmp_path / name])
    assert not import_candles(home, files, "ETHUSD", Answers(timezone="UTC")).warnings
    candles = load_candles(home, find_symbol(home, "ETHUSD"))
    assert candles.time.tolist() == [row[0] for row in ROWS]
    assert [getattr(candles, price)[0] for price in PRICES] == [250010, 250235, 249920, 250140]
    assert candles.volume[0] == 9


def test_ccxt_stays_in_utc_when_a_broker_s_clock_is_given(home, tmp_path):
    KINDS["ccxt.json"](tmp_path / "ccxt.json")
    files = read_candle_files([tmp_path / "ccxt.json"])
    report = import_candles(home, files, "ETHUSD", Answers(timezone="NY+7"))
    assert (report.first, report.warnings[0].code) == (START, "timezone_not_used")


def test_a_bond_s_binary_fractions_are_not_taken_for_noise(tmp_path):
    (tmp_path / "ZF.csv").write_text(f"{START},110.1171875,110.125,110.1171875,110.125,5")
    assert read_candle_files([tmp_path / "ZF.csv"])[0].rows["open"][0] == 110.1171875


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("2025.hcc", b"\xf6\x01\0\0", "MetaTrader 5 history cache, which Cortiq does not read"),
        ("bars.7z", b"7z\xbc\xaf", "archive other than zip"),
        ("bars.xls", b"<html><table>", "a web page"),
        ("bars.dat", bytes(range(1, 256)), "binary file of an unknown kind"),
        ("bars.json", b'{"open": {"0": 1}}', "not a list of rows"),
        ("bars.json", b"[[1748942400000, 25", "not valid JSON"),
        ("bars.hst", hst(401)[:-7], "middle of a bar"),
        ("bars.hst", hst(401)[:148], "no rows"),
        ("bars.xls", b"\xd0\xcf\x11\xe0", "cannot be read as a workbook"),
        ("bars.feather", b"ARROW1\0\0", "cannot be read"),
        ("bars.csv", yfinance("A", "B").to_csv().encode(), "several symbols: A, B"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_read_is_told_why(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RefusedError, match=words):
        read_candle_files([tmp_path / name])


def test_files_are_sorted_by_the_symbol_that_they_name(home, tmp_path):
    named = {
        "AAPL_2025.csv": "AAPL",
        "DAT_ASCII_EURUSD_M1_2025.csv": "EURUSD",
        "eurusd june.csv": "EURUSD",
        "ETH_BTC-1m.json": "ETH_BTC",
        "ETH_USDT-1m.json": "ETHUSD",
        "MNQ 03-25.Last.txt": "MNQ 03-25",
        "prices.csv": "",
    }
    for name in named:
        (tmp_path / name).write_text(json.dumps(CCXT))
    (tmp_path / "old1.hst").write_bytes(hst(401, b"GOLD"))
    files = read_candle_files([tmp_path])
    found = {file.name: name for name, alike in sort_by_symbol(files).items() for file in alike}
    assert found == named | {"old1.hst": "XAUUSD"}
    with pytest.raises(RefusedError, match="several symbols"):
        import_candles(home, files, "ETHUSD", Answers(timezone="UTC"))
