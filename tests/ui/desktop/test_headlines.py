from services.store.news import count_headlines
from ui.desktop.market_data.page import MarketDataPage


def test_headlines_are_moved_and_removed_by_period(ctx, qtbot, settle, user, tmp_path):
    qtbot.addWidget(page := MarketDataPage(ctx))
    page.show()
    for offset in ("Z", "-06:00"):
        rows = [f"2024-03-{day}T12:00{offset},News of day {day}" for day in (11, 14, 15)]
        (file := tmp_path / "news.csv").write_text("\n".join(["time,text", *rows]))
        user.will(file)
        user.pick(page, "Headlines…")
        settle()
    assert "Headlines added: 0. Moved from another clock: 3." in user.read(page)

    def from_the_13th(dialog):
        dialog.start.setText("soon")
        settle()
        assert not dialog.remove.isEnabled()
        dialog.start.setText("2024-03-13")
        settle()
        user.press(dialog, "Remove")

    user.will("Cancel", from_the_13th)
    for left in (3, 1):
        user.pick(page, "Remove headlines…")
        settle()
        assert count_headlines(ctx.home) == left
    assert "Headlines removed: 2." in user.read(page)
