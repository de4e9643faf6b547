from cortiq.market.clock import from_iso, naive
from services.store.market import END_OF_TIME, list_symbols, load_candles, load_events
from ui.desktop.navigation import Page

START = from_iso("2025-02-13T00:00Z")
WAIT = {"timeout": 30_000}


def candle_file(path, price, minutes):
    rows = (f"{naive(START + 60 * m).isoformat()}Z{f',{price}' * 4},7" for m in minutes)
    path.write_text("\n".join(rows), encoding="utf-8")
    return path


def test_a_drop_is_sorted_by_symbol_and_doubtful_stamps_are_asked_about(
    qtbot, ctx, window, user, tmp_path
):
    def accept(dialog):
        qtbot.waitUntil(dialog.go.isEnabled, **WAIT)
        dialog.go.click()

    def say_ends(dialog):
        qtbot.waitUntil(lambda: bool(dialog.stamps.count() and dialog.clock.count()), **WAIT)
        assert dialog.symbol.text() == "XAUUSD" and not dialog.go.isEnabled()
        dialog.stamps.set_value("end")
        dialog.go.click()

    calendar = tmp_path / "news.csv"
    calendar.write_text("Date,Event,Impact,Currency\n2025-02-13T13:30Z,PPI,High,USD", "utf-8")
    paths = [
        candle_file(tmp_path / "gold.csv", 2900, range(1, 121)),
        candle_file(tmp_path / "EURUSD a.csv", 1.04, range(5)),
        candle_file(tmp_path / "GBPUSD.csv", 1.25, range(5)),
        candle_file(tmp_path / "EURUSD b.csv", 1.04, range(5, 9)),
        calendar,
    ]
    intake = window.page(Page.MARKET_DATA).intake
    user.will(accept, "Skip this symbol", say_ends)
    intake.import_candles(paths)
    qtbot.waitUntil(lambda: "Calendar" in intake.outcome.text(), **WAIT)

    times = {s.name: load_candles(ctx.home, s).time for s in list_symbols(ctx.home)}
    found = {name: (each[0], len(each)) for name, each in times.items()}
    assert found == {"EURUSD": (START, 9), "XAUUSD": (START, 120)}
    assert len(load_events(ctx.home, 0, END_OF_TIME)) == 1
    assert all(name in intake.outcome.text() for name in found)
