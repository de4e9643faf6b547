import pytest

from cortiq.errors import CortiqError
from services.library.documents import SESSIONS
from services.library.suites import find_suite
from services.llm import agent_ceiling, masking
from services.llm.keys import find_key
from services.llm.prices import user_prices
from services.starters.sample import install_starters, starter_sessions
from tests.builders import FOREX
from ui.desktop import launch
from ui.desktop.kit import theme
from ui.desktop.kit.fields import read_number
from ui.desktop.navigation import Page
from ui.desktop.questions import edit_spec


@pytest.fixture
def page(ctx, window):
    install_starters(ctx.home)
    ctx.open_session("Sample")
    return window.page(Page.SESSIONS)


def test_every_starter_passes_through_its_form_unchanged(ctx, page):
    for session in starter_sessions().values():
        ctx.open_session(session.name)
        assert (page.editor.content.digest(), page.editor.dirty) == (session.digest(), False)


def test_edits_are_never_lost_unasked(ctx, window, page, user):
    page.editor.form.parts["instructions"].load("Be patient.")
    ctx.go(Page.PLAYBOOKS)
    ctx.go(Page.SESSIONS)
    user.will("Cancel", "Cancel", "Save")
    assert not window.close()
    page.list.selectRow(0)
    assert (page.list.current().name, page.editor.dirty) == ("Sample", True)
    page.list.selectRow(0)
    assert page.editor.stored.name == "Asian range break"
    assert SESSIONS.get(ctx.home, "Sample").content.instructions == "Be patient."


def test_a_fault_shows_beside_its_field_on_its_tab(page):
    field = page.editor.form.parts["risk"].parts["risk_per_trade_pct"]
    field.input.setText("150")
    assert not page.save()
    assert field.isVisible() and "100" in field.field.error


def test_history_diffs_and_restores_and_follows_a_new_name_with_the_checks(ctx, page, user, settle):
    parts, history = page.editor.form.parts, page.editor.history
    parts["instructions"].load("Be patient.")
    parts["name"].load("Trend pullback")
    assert not page.save() and "already" in ctx.notices[-1]
    parts["name"].load("Mine")
    assert page.save()
    settle()
    assert "+Instructions: Be patient." in history.diff.toPlainText()
    assert find_suite(ctx.home, "Mine") and not SESSIONS.find(ctx.home, "Sample")
    page.editor.show_tab("History")
    history.table.selectRow(1)
    user.press(history, "Restore this version")
    page.save()
    saved = SESSIONS.get(ctx.home, "Mine")
    assert (saved.number, saved.content.instructions) == (3, "")


def test_duplicate_export_delete_and_import(ctx, page, user, settle, tmp_path):
    user.pick(page, "Duplicate")
    copy, file = SESSIONS.get(ctx.home, "Sample (2)").content, tmp_path / "copy.toml"
    user.will(file, "Delete", file)
    user.pick(page, "Export as TOML…")
    settle()
    user.pick(page, "Delete…")
    assert not SESSIONS.find(ctx.home, copy.name)
    user.press(page, "Import…")
    assert page.editor.stored.content == copy


def test_the_preview_shows_the_prompt_at_a_chosen_time(page, settle):
    preview = page.editor.preview
    preview.time.setText("2024-02-14T09:30Z")
    page.editor.show_tab("Prompt")
    settle()
    assert "Time: Wed 2024-02-14 09:30" in preview.prompt.text.toPlainText()
    assert "tokens · free" in preview.facts.text()


def test_settings_keep_keys_prices_and_the_ceiling(ctx, window, user, settle, kept_keys):
    ctx.go(Page.SETTINGS)
    page = window.page(Page.SETTINGS)
    settle()
    page.keys.key.setText("sk-one")
    page.prices.form.load({"model": "mine", "input": 1, "output": 2, "cutoff": "2025-01-31"})
    page.ceiling.setText("7.5")
    for button in ("Save key", "Save prices", "Set ceiling"):
        user.press(page, button)
        settle()
    assert (find_key("openai"), page.keys.key.text()) == ("sk-one", "")
    assert (user_prices(ctx.home)["mine"].output, masking.cutoffs(ctx.home).of("mine").day) == (
        2,
        31,
    )
    assert agent_ceiling.allowance(ctx.home).ceiling == 7.5


def test_every_page_paints_in_both_themes_within_the_smallest_window(ctx, window, settle):
    install_starters(ctx.home)
    for mode in ("dark", "light"):
        theme.apply(mode)
        for title in Page:
            ctx.go(title)
            settle()
            assert (window.grab().toImage().pixelColor(4, 300).lightness() < 128) == (
                mode == "dark"
            )
            assert window.page(title).minimumSizeHint().width() <= 1280 - window.sidebar.width()


def test_without_a_screen_or_a_library_it_says_what_is_missing(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(CortiqError, match="no screen"):
        launch.check_linux()
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setattr(launch, "_QT_LIBRARIES", {"libnothing1": "libnothing.so.1"})
    with pytest.raises(CortiqError, match="apt install libnothing1"):
        launch.check_linux()


def test_numbers_are_read_as_people_type_them():
    typed = {"10,000": 10_000, "0,500": 0.5, "2,5": 2.5, "1 000.5": 1000.5, "-1": None, "nan": None}
    assert {text: read_number(text) for text in typed} == typed


def test_a_spec_with_no_triple_swap_passes_through_its_form_unchanged(window, user):
    spec = FOREX.replace(swap_triple_day=None)
    user.will("Save")
    assert edit_spec(window, "EURUSD", spec, "") == spec
