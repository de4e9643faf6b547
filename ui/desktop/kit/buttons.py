"""Buttons, and groups of them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QMenu, QPushButton, QSizePolicy

from ui.desktop.kit import icons
from ui.desktop.kit.layout import restyle, row
from ui.desktop.kit.text import plain_caption, plain_tip
from ui.desktop.kit.theming import theme

Kind = Literal["default", "primary", "danger", "ghost", "link", "nav", "segment", "day"]
_ICON_COLORS = {"primary": "on_accent", "danger": "danger"}


class Button(QPushButton):
    """A themed push button, with an optional icon and tooltip."""

    def __init__(
        self,
        text: str = "",
        on_click: Callable[[], object] | None = None,
        *,
        kind: Kind = "default",
        icon: str = "",
        tip: str = "",
    ) -> None:
        super().__init__()
        self._kind, self._icon = kind, ""
        self.setProperty("kind", kind)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        # The focus ring is for the keyboard.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(False)
        self.setToolTip(plain_tip(tip))
        self.setAccessibleName(text or tip)
        self.setIconSize(QSize(16, 16))
        if kind not in ("nav", "day"):
            self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.set(text, icon)
        if on_click:
            self.clicked.connect(lambda: on_click())
        theme.changed.connect(self._paint_icon)

    def set(self, text: str, icon: str | None = None, kind: Kind | None = None) -> None:
        self._icon = self._icon if icon is None else icon
        self._kind = kind or self._kind
        restyle(self, kind=self._kind)
        self.setText(plain_caption(text))
        if text:
            self.setAccessibleName(text)
        self._paint_icon()

    def _paint_icon(self) -> None:
        if self._icon:
            self.setIcon(icons.icon(self._icon, _ICON_COLORS.get(self._kind, "muted")))


class MenuButton(Button):
    """Opens a menu of actions, by their captions."""

    def __init__(
        self,
        text: str,
        actions: Mapping[str, Callable[[], object]],
        *,
        kind: Kind = "default",
        icon: str = "",
        tip: str = "",
    ) -> None:
        super().__init__(text, kind=kind, icon=icon, tip=tip)
        self.setMenu(QMenu(self))
        self.set_actions(actions)

    def set_actions(self, actions: Mapping[str, Callable[[], object]]) -> None:
        self.menu().clear()
        for caption, act in actions.items():
            self.menu().addAction(plain_caption(caption), partial(_call, act))


class MoreButton(MenuButton):
    """The three dots that hold a page's rarer actions."""

    def __init__(self, actions: Mapping[str, Callable[[], object]]) -> None:
        super().__init__("", actions, icon="dots-three-outline-fill", tip="More")


def _call(act: Callable[[], object], *_checked: object) -> None:
    act()


class Segmented(QFrame):
    """One choice among a few, all in view."""

    changed = Signal(object)

    def __init__(self, options: Mapping[Any, str], value: Any = None) -> None:
        super().__init__()
        self.setObjectName("segmented")
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.buttons = {key: Button(text, kind="segment") for key, text in options.items()}
        self._group = QButtonGroup(self)
        for number, button in enumerate(self.buttons.values()):
            button.setCheckable(True)
            self._group.addButton(button, number)
        row(*self.buttons.values(), spacing=0, margins=3, on=self)
        self.set_value(value if value in options else next(iter(options)))
        self._group.idClicked.connect(self._clicked)

    def value(self) -> Any:
        return list(self.buttons)[self._group.checkedId()]

    def set_value(self, value: Any) -> None:
        self.buttons[value].setChecked(True)

    def _clicked(self) -> None:
        self.changed.emit(self.value())
