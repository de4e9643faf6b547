from services.store.market import list_symbols, load_candles

START = 1_748_942_400


def candle_file(path, price):
    rows = (f"{START + 60 * minute}{f',{price}' * 4},7" for minute in range(5))
    path.write_text("\n".join(rows), encoding="utf-8")
    return path


def test_files_are_sorted_by_symbol_where_none_is_given(cli, home, tmp_path):
    files = candle_file(tmp_path / "gold.csv", 3000), candle_file(tmp_path / "EURUSD.csv", 1.1)
    unnamed = cli("data", "import", *files, candle_file(tmp_path / "prices.csv", 1.1))
    assert unnamed.code == 2 and "--symbol" in unnamed.err and not list_symbols(home)
    assert cli("data", "import", *files, "--stamps", "end").code == 0
    firsts = {symbol.name: load_candles(home, symbol).time[0] for symbol in list_symbols(home)}
    assert firsts == {"EURUSD": START - 60, "XAUUSD": START - 60}
