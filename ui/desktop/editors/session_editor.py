"""The editor of a session."""

from functools import partial
from typing import Any

from cortiq.market.clock import BROKER_CLOCK, zone_names
from cortiq.session.context import ContextPackage
from cortiq.session.mentions import missing_from_package
from cortiq.session.parameters import Parameter
from cortiq.session.playbook import Playbook
from cortiq.session.session import Session
from services.facade.data import list_symbols
from services.facade.library import (
    DATA_PACKAGES,
    PLAYBOOKS,
    SESSIONS,
    clock_of_candles,
    unused_name,
)
from ui.desktop.app_context import AppContext
from ui.desktop.checks.panel import ChecksPanel
from ui.desktop.context_layers.artifacts import ArtifactsDialog
from ui.desktop.editors import sections
from ui.desktop.editors.editor import Editor
from ui.desktop.editors.prompt_preview import PromptPreview
from ui.desktop.forms.from_models import defaults, parts_of, validated
from ui.desktop.forms.groups import Group, Items, Maybe, laid_out
from ui.desktop.forms.parts import Choice, Errors, Line, Part, Words
from ui.desktop.kit import STRETCH, Banner, Button, Card, Label, MenuButton, choose, row
from ui.desktop.model_setup.choice import ModelChoice

BLANK_SESSION = defaults(
    Session,
    name="New session",
    playbooks=[sections.BLANK_PLAYBOOK],
    data_package=sections.BLANK_PACKAGE,
)
_MASKING = {"auto": "When the model could remember", "on": "Always", "off": "Never"}
_ABOUT_FILTER = "While nothing is held, the model is consulted only when this allows it."
_ABOUT_CHALLENGE = (
    "In percent of the starting capital, open trades included. Passing or failing ends the run."
)
_ABOUT_SEVERAL = "They share one balance, one margin and the limits below."
_ABOUT_CONTEXT = (
    "Slower analysis that each cycle is given: a day's preparation, short-lived sentiment, or the "
    "instrument's profile. It is generated for the days of a backtest, or written by you."
)


class SessionForm(Group):
    """Its part `symbol` stands for both `symbol` and `symbols`."""

    def value(self) -> Any:
        fields = super().value()
        names = fields["symbol"]
        if len(names) == 1 and names != list(fields.get("symbols", ())):
            return fields | {"symbol": names[0], "symbols": []}
        return fields | {"symbol": "", "symbols": names}

    def load(self, value: Any) -> None:
        fields = dict(value or {})
        names = [fields["symbol"]] if fields.get("symbol") else fields.get("symbols")
        super().load(fields | {"symbol": names})

    def show_errors(self, errors: Errors) -> None:
        super().show_errors(
            {
                "symbol" if path.startswith("symbols") else path: text
                for path, text in errors.items()
            }
        )


class SessionEditor(Editor[Session]):
    """A session's form, with tabs for its prompt, its checks and its history."""

    def __init__(self, ctx: AppContext) -> None:
        playbooks = Items("Playbook", sections.playbook_form, sections.BLANK_PLAYBOOK)
        package = Maybe("Has a data package", sections.package_form(), sections.BLANK_PACKAGE)
        layer = defaults(ContextPackage, name="Daily preparation", kind="preparation")
        parameter = defaults(Parameter, name="", type="float", default=1)
        self._symbols = Words("Symbols", empty="Such as EURUSD, or EURUSD, XAUUSD")
        playbooks.card_actions["Save to the library"] = self._save_playbook
        labels: dict[str, str | Part] = {
            "name": "Name",
            "symbol": self._symbols,
            "blind": Choice("Mask dates and prices", _MASKING),
            "broker_clock": Line("Broker's clock", empty=BROKER_CLOCK, suggestions=zone_names()),
            "description": "Description",
            "instructions": "Instructions to the model",
            "provider": ModelChoice(ctx),
            "playbooks": playbooks,
            "parameters": Items("Parameter", sections.ParameterForm, parameter),
            "data_package": package,
            "context": Items("Context package", partial(sections.context_form, ctx), layer),
            "hours": sections.hours_form(),
            "filter": sections.filter_form(),
            "screen": sections.screen_form(),
            "rank": sections.rank_form(),
            "account": sections.account_form(),
            "risk": sections.risk_form(),
            "challenge": Maybe(
                "Hold it to a prop firm's rules",
                sections.challenge_form(),
                sections.USUAL_CHALLENGE,
            ),
            "costs": sections.costs_form(),
        }
        parts = parts_of(Session, labels)
        super().__init__(ctx, SESSIONS, SessionForm(parts))
        self.form.setParent(self)
        self.form.hide()
        self._playbooks, self._package = playbooks, package
        self._from_playbooks = playbooks.offer("From the library")
        self._from_packages = MenuButton("Take from the library", {}, icon="stack")
        self._artifacts = MenuButton("Written so far", {}, icon="note-pencil")
        self.preview, self.checks = PromptPreview(ctx), ChecksPanel(ctx)
        self.lacking = Banner("", "warning", Button("Add to the data package", self._add_lacking))
        self._lay_out(parts)
        self.checked.connect(self._pass_on)
        self._clock_of_symbol = BROKER_CLOCK
        self._symbols.input.textEdited.connect(self._suggest_clock)
        ctx.changed.connect(self._read_library)
        self._read_library()

    def _lay_out(self, parts: dict[str, Part]) -> None:
        general = laid_out([parts["name"], parts["symbol"]], 2)
        rest = ("instructions", "description", "blind", "broker_clock")
        hint = "Values that each run may set. Write {name} in a playbook or the instructions."
        self.add_tab(
            "General",
            Card("", general, parts["provider"]),
            Card("", laid_out([parts[name] for name in rest], 2)),
        )
        self.add_tab(
            "Playbooks", parts["playbooks"], Card("Parameters", parts["parameters"], hint=hint)
        )
        data = Card("What the model sees", parts["data_package"])
        data.buttons.addWidget(self._from_packages)
        self.add_tab("Data", data)
        about = row((Label(_ABOUT_CONTEXT, "muted", wrap=True), 20), STRETCH, self._artifacts)
        self.add_tab("Context", about, parts["context"])
        self.add_tab(
            "Rules",
            Card("Hours", parts["hours"]),
            Card("Filter", parts["filter"], hint=_ABOUT_FILTER),
            Card("Several symbols", parts["screen"], parts["rank"], hint=_ABOUT_SEVERAL),
            Card("Risk", parts["risk"], hint="A limit that is left empty is off."),
            Card("Challenge", parts["challenge"], hint=_ABOUT_CHALLENGE),
            Card("Costs", parts["costs"]),
            Card("Account", parts["account"]),
        )
        for title, page in (("Prompt", self.preview), ("Checks", self.checks)):
            self.tabs.addTab(page, title)
        self.tabs.addTab(self.history, "History")
        if layout := self.layout():
            layout.addWidget(self.lacking)
            layout.addWidget(self.form.problem)

    def _pass_on(self) -> None:
        session = self.content
        missing = missing_from_package(session) if session else None
        self.lacking.set(missing.message if missing else "")
        self.preview.set_session(session)
        self.checks.set_session(self.stored.content if self.stored else None, self.dirty)
        packages = session.context if session else ()
        self._artifacts.setEnabled(bool(packages))
        symbols = session.all_symbols if session else ()
        self._artifacts.set_actions(
            {
                f"{package.name}: {symbol}" if symbols[1:] else package.name: partial(
                    self._open_artifacts, symbol, package
                )
                for package in packages
                for symbol in symbols
            }
        )

    def _suggest_clock(self) -> None:
        """A new session takes the clock of its symbol's candles, unless the user chose another."""
        part = self.form.parts["broker_clock"]
        if not self.stored and part.value() in (None, BROKER_CLOCK, self._clock_of_symbol):
            first = next(iter(self._symbols.value()), "")
            self._clock_of_symbol = clock_of_candles(self.ctx.home, first) or BROKER_CLOCK
            part.load(self._clock_of_symbol)

    def _add_lacking(self) -> None:
        if (session := self.check()) and (missing := missing_from_package(session)):
            self._package.load(missing.package.model_dump(mode="json"))
            self.show_tab("Data")
            self.check()

    def _save_playbook(self, form: Part) -> None:
        if not (playbook := validated(Playbook, form)):
            return
        home, name = self.ctx.home, playbook.name
        if (stored := PLAYBOOKS.find(home, name)) and stored.content != playbook:
            text = f"The library has another playbook named “{name}”. Its history is kept."
            choice = choose(
                self, "Replace it?", text, {"Keep both": "default", "Replace": "primary"}
            )
            if not choice:
                return
            name = name if choice == "Replace" else unused_name(home, PLAYBOOKS, name)
        PLAYBOOKS.save(home, name, playbook.replace(name=name))
        self.ctx.changed.emit("playbooks")
        self.ctx.notify(f"“{name}” is in the library.")

    def _open_artifacts(self, symbol: str, package: ContextPackage) -> None:
        dialog = ArtifactsDialog(self.ctx, self, symbol, package)
        dialog.ask()

    def _read_library(self) -> None:
        def read() -> list[dict[str, Any]]:
            return [
                {
                    each.name: each.content.model_dump(mode="json")
                    for each in store.all(self.ctx.home)
                }
                for store in (PLAYBOOKS, DATA_PACKAGES)
            ]

        def show(found: list[dict[str, Any]]) -> None:
            targets = (
                (self._from_playbooks, self._playbooks.append),
                (self._from_packages, self._package.load),
            )
            for (button, take), items in zip(targets, found, strict=True):
                button.set_actions({name: partial(take, item) for name, item in items.items()})
                button.setEnabled(bool(items))

        def symbols() -> list[str]:
            return [symbol.name for symbol in list_symbols(self.ctx.home)]

        self.ctx.call(read, show, owner=self, latest="library")
        self.ctx.call(symbols, self._symbols.suggest, owner=self, latest="symbols")
