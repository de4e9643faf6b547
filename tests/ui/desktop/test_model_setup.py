import pytest

from cortiq.session.provider import NamedModel, Price, Provider
from services.library.documents import MODELS, PLAYBOOKS
from services.library.named_models import PRESETS, models_offered, named_models, preset_of
from services.library.suites import find_suite
from services.llm.keys import find_key
from services.starters.first_steps import first_steps
from services.starters.sample import install_starters
from services.store.market import get_symbol, put_symbol
from tests.builders import MONDAY, store, walk
from ui.desktop.model_setup.dialog import ModelDialog
from ui.desktop.navigation import Page
from ui.desktop.wording import plain


@pytest.fixture
def mine(ctx, server):
    model = NamedModel(name="Mine", provider=server.provider())
    MODELS.save(ctx.home, model.name, model)
    return model


@pytest.fixture
def sessions(ctx, window):
    install_starters(ctx.home)
    ctx.open_session("Sample")
    return window.page(Page.SESSIONS)


def test_the_first_steps_lead_to_a_model_and_a_starter_of_ones_own(
    ctx, window, user, server, settle, kept_keys
):
    def set_up(dialog):
        dialog.preset.set_value("Another server")
        dialog.address.load(f"{server.url}/v1")
        dialog.key.setText(" sk-typed-here ")
        user.press(dialog, "Save")
        assert "pick one" in dialog.model.field.error
        user.press(dialog, "List models")
        settle()
        dialog.model.input.setCurrentIndex(1)
        user.press(dialog, "Test connection")
        settle()
        assert "small answered" in dialog.outcome.text() and not kept_keys
        user.press(dialog, "Save")

    server.listed, card = ["small", "large"], window.first_steps
    install_starters(ctx.home)
    ctx.changed.emit("sessions")
    settle()
    assert first_steps(ctx.home) == (False, False, False, "")
    user.will(set_up, "Go to Market data", "Create the session")
    user.press(card, "Set up a model")
    assert server.calls[0].headers["authorization"] == "Bearer sk-typed-here"
    assert find_key("127.0.0.1") == "sk-typed-here"
    user.press(card, "Pick a starter")
    assert window.current == Page.MARKET_DATA
    store(ctx.home, walk(2, 3, MONDAY))
    symbol = get_symbol(ctx.home, "EURUSD")
    with ctx.home.write() as db:
        put_symbol(db, "EURUSD", symbol.spec, "preset", symbol.months)
    user.press(card, "Pick a starter")
    made = window.page(Page.SESSIONS).editor.stored.content
    assert (made.name, made.provider.model) == ("Asian range break, EURUSD", "small")
    assert find_suite(ctx.home, made.name)
    assert first_steps(ctx.home) == (False, True, True, made.name)
    user.press(card, "Hide the first steps")
    settle()
    assert not card.isVisible() and first_steps(ctx.home) is None


@pytest.mark.parametrize("kind", ["openai", "anthropic", "openai-compatible"])
def test_each_kind_of_server_lists_its_models(server, kind):
    server.listed = ["b", "A"]
    assert models_offered(Provider(**server.provider(kind))) == ["A", "b"]


def test_each_preset_is_known_again_from_its_provider():
    for name, preset in PRESETS.items():
        address = preset.base_url or ("http://mine/v1" if name == "Another server" else None)
        assert preset_of(Provider(kind=preset.kind, base_url=address, model="m")) == name


def test_a_new_session_has_no_model_until_one_is_picked(ctx, mine, sessions, user):
    user.press(sessions, "New session")
    parts = sessions.editor.form.parts
    parts["symbol"].load(["EURUSD"])
    assert not sessions.save() and "Choose a model" in parts["provider"].field.error
    parts["provider"].input.setCurrentText("Mine")
    assert sessions.save() and sessions.editor.stored.content.provider == mine.provider


def test_editing_or_removing_a_model_changes_no_session(ctx, window, mine, sessions, user, settle):
    def rename(dialog):
        dialog.name.setText("Thinker")
        dialog.form.parts["effort"].load("high")
        user.press(dialog, "Save")

    sessions.editor.form.parts["provider"].input.setCurrentText("Mine")
    assert sessions.save()
    ctx.go(Page.SETTINGS)
    settle()
    card = window.page(Page.SETTINGS).models
    user.will(rename, "Remove")
    user.press(card, "Edit…")
    settle()
    edited = NamedModel(name="Thinker", provider=mine.provider.replace(effort="high"))
    assert named_models(ctx.home) == [edited]
    user.press(card, "Remove…")
    assert not named_models(ctx.home) and not sessions.editor.dirty
    assert sessions.editor.check().provider == mine.provider


def test_numbers_are_taken_as_traders_type_them(sessions):
    parts = sessions.editor.form.parts
    commission = parts["costs"].parts["commission_per_lot"]
    parts["risk"].parts["max_daily_loss_pct"].load("5%")
    parts["account"].parts["rates"].input.setText("EURUSD = 1,1, USDJPY = 150")
    commission.load("3,5")
    read = sessions.editor.check()
    assert (read.risk.max_daily_loss_pct, read.costs.commission_per_lot) == (5, 3.5)
    assert read.account.rates == {"EURUSD": 1.1, "USDJPY": 150}
    for unclear in ("5%", "3,500"):
        commission.load(unclear)
        assert not sessions.editor.check() and "Give a number" in commission.field.error


def test_a_playbook_goes_to_the_library_and_replaces_none_unasked(ctx, sessions, user):
    sessions.editor.show_tab("Playbooks")
    sessions.editor.form.parts["playbooks"].parts[0].parts["bias"].load("Only with the trend.")
    user.will("Keep both")
    user.press(sessions, "Save to the library")
    biases = [PLAYBOOKS.get(ctx.home, n).content.bias for n in ("Range break", "Range break (2)")]
    assert biases == ["", "Only with the trend."]


def test_a_new_symbol_is_suggested_at_once(ctx, sessions, settle):
    store(ctx.home, walk(2, 3, MONDAY))
    ctx.changed.emit("market")
    settle()
    assert "EURUSD" in sessions.editor.form.parts["symbol"].input.completer().model().stringList()


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("playbooks.0.setup: it holds dates.", "Playbook 1, Setup: it holds dates."),
        ("from, to: no candles.", "Period: no candles."),
        ("gold.csv: line 3 is wrong.", "gold.csv: line 3 is wrong."),
        ("Run them in the panel, or with `cortiq checks run`.", "Run them in the panel."),
        ("Add it in Settings, run `cortiq keys set x.ai`, or set X_KEY.", "Add it in Settings."),
        ("Add a case. `cortiq checks show` names any.", "Add a case."),
        ("Let it end, or cancel it: `cortiq runs cancel 1f`.", "Let it end, or cancel it."),
    ],
)
def test_messages_are_reworded_for_the_window(message, shown):
    assert plain(message) == shown


@pytest.mark.parametrize(
    ("address", "ticked", "typed", "stored"),
    [
        ("http://127.0.0.1:8080/v1", True, None, Price(input=0, output=0)),
        ("http://127.0.0.1:8080/v1", False, None, None),
        ("http://127.0.0.1:8080/v1", True, {"input": 1, "output": 2}, Price(input=1, output=2)),
        ("https://models.example.com/v1", True, None, None),
    ],
)
def test_only_a_local_model_is_offered_as_free(ctx, window, user, address, ticked, typed, stored):
    dialog = ModelDialog(ctx, window, None, None)
    dialog.show()
    assert dialog.address.input.placeholderText() == "Leave empty to use OpenAI"
    assert not dialog.free.isVisible()
    dialog.preset.set_value("Ollama")
    assert dialog.free.isChecked() and dialog.free.isVisible()
    dialog.preset.set_value("Another server")
    dialog.address.load(address)
    assert not dialog.free.isChecked()
    dialog.model.load("tiny")
    dialog.free.setChecked(ticked)
    dialog.form.parts["price"].load(typed)
    user.press(dialog, "Save")
    [saved] = named_models(ctx.home)
    assert saved.provider.price == stored
    again = ModelDialog(ctx, window, saved, saved.name)
    again.show()
    user.press(again, "Save")
    assert named_models(ctx.home) == [saved]
