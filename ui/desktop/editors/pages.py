"""The pages of sessions, playbooks and data packages."""

from collections.abc import Callable

from cortiq.session.data_package import DataPackage
from cortiq.session.playbook import Playbook
from cortiq.session.session import Session
from services.facade.library import DATA_PACKAGES, PLAYBOOKS, unchecked_copy
from ui.desktop.app_context import AppContext
from ui.desktop.editors import sections
from ui.desktop.editors.editor import simple_editor
from ui.desktop.editors.from_starter import begin_from_starter
from ui.desktop.editors.library_page import LibraryPage
from ui.desktop.editors.session_editor import BLANK_SESSION, SessionEditor
from ui.desktop.kit import Button


class SessionsPage(LibraryPage[Session]):
    """Lists and edits the stored sessions."""

    def __init__(self, ctx: AppContext) -> None:
        about = "A symbol, a model, its playbooks and its limits."
        super().__init__(ctx, SessionEditor(ctx), "Sessions", about, BLANK_SESSION)
        self.bar.insertWidget(3, Button("Backtest", self._backtest, icon="play"))
        starter = Button("From a starter…", self._from_starter, icon="rocket-launch")
        self.header.buttons.insertWidget(1, starter)

    def _own_actions(self) -> dict[str, Callable[[], object]]:
        return {"Duplicate without its checks": self._copy_unchecked}

    def _from_starter(self) -> None:
        if self.may_leave():
            begin_from_starter(self.ctx, self)

    def _copy_unchecked(self) -> None:
        if self.may_leave() and (stored := self.editor.stored):
            self._change(lambda: unchecked_copy(self.ctx.home, stored.name))

    def _backtest(self) -> None:
        if self.may_leave() and self.editor.stored:
            self.ctx.new_backtest(self.editor.stored.name)


class PlaybooksPage(LibraryPage[Playbook]):
    """Lists and edits the stored playbooks."""

    def __init__(self, ctx: AppContext) -> None:
        editor = simple_editor(ctx, PLAYBOOKS, sections.playbook_form(), "Playbook")
        about = "Strategies in your own words. A session takes its own copy of one."
        super().__init__(ctx, editor, "Playbooks", about, sections.BLANK_PLAYBOOK)


class DataPackagesPage(LibraryPage[DataPackage]):
    """Lists and edits the stored data packages."""

    def __init__(self, ctx: AppContext) -> None:
        editor = simple_editor(ctx, DATA_PACKAGES, sections.package_form(), "Data package")
        about = "What the model sees in each cycle. A session takes its own copy of one."
        super().__init__(ctx, editor, "Data packages", about, sections.BLANK_PACKAGE)
