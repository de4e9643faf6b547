"""Named colours in a light and a dark form, and the style sheet that is made from them."""

from string import Template
from typing import Literal

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

from resources import RESOURCES

Mode = Literal["system", "light", "dark"]
Tone = Literal["neutral", "accent", "success", "warning", "danger"]
TONES: tuple[Tone, ...] = ("neutral", "accent", "success", "warning", "danger")

COLORS = {
    "window": ("#fafafb", "#111216"),
    "sidebar": ("#f3f4f6", "#0c0d10"),
    "surface": ("#ffffff", "#181a1f"),
    "raised": ("#ffffff", "#30333c"),
    "sunken": ("#f6f7f9", "#131418"),
    "input": ("#ffffff", "#131418"),
    "hover": ("#eff0f3", "#202229"),
    "selected": ("#e4e6eb", "#272a32"),
    "border": ("#e5e7eb", "#262830"),
    "border_strong": ("#d3d6dd", "#363943"),
    "grid": ("#f0f1f4", "#202229"),
    "text": ("#191b21", "#e8e9ed"),
    "muted": ("#5e6472", "#9ba0ad"),
    "faint": ("#9297a3", "#666b78"),
    "primary": ("#4f5bd5", "#5763dc"),
    "primary_hover": ("#434ec0", "#6671e6"),
    "on_accent": ("#ffffff", "#ffffff"),
    "neutral": ("#555b69", "#abb0bc"),
    "neutral_soft": ("#edeef1", "#23252c"),
    "accent": ("#4652cc", "#929bf7"),
    "accent_soft": ("#eceefc", "#232743"),
    "success": ("#067660", "#3cc9a7"),
    "success_soft": ("#e2f5ef", "#132e29"),
    "warning": ("#935b00", "#eab150"),
    "warning_soft": ("#fdf2d9", "#332914"),
    "danger": ("#c42735", "#f7767f"),
    "danger_soft": ("#fdebec", "#391c20"),
    "up": ("#089981", "#22ab94"),
    "violet": ("#9333ea", "#c084fc"),
    "cyan": ("#0891b2", "#22d3ee"),
    "pink": ("#db2777", "#f472b6"),
    "down": ("#f23645", "#f7525f"),
}
FAMILIES = ["Segoe UI", "Inter"]
MONO_FAMILIES = ["Cascadia Mono", "Consolas", "Menlo", "DejaVu Sans Mono", "monospace"]

_Role = QPalette.ColorRole
_PALETTE = {
    "window": (_Role.Window,),
    "surface": (_Role.Base, _Role.Button, _Role.ToolTipBase),
    "sunken": (_Role.AlternateBase,),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "faint": (_Role.PlaceholderText,),
    "primary": (_Role.Highlight, _Role.Accent),
    "on_accent": (_Role.HighlightedText,),
    "accent": (_Role.Link,),
}
_SCHEMES = {
    "system": Qt.ColorScheme.Unknown,
    "light": Qt.ColorScheme.Light,
    "dark": Qt.ColorScheme.Dark,
}


class Theme(QObject):
    """The colours in use, by name. It signals when they change between light and dark."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.mode: Mode = "system"
        self.dark = False
        self._installed = False

    def hex(self, name: str) -> str:
        return COLORS[name][self.dark]

    def color(self, name: str, opacity: float = 1.0) -> QColor:
        color = QColor(self.hex(name))
        color.setAlphaF(opacity)
        return color

    def apply(self, mode: Mode) -> None:
        self.mode = mode
        # This also colours the title bar.
        QApplication.styleHints().setColorScheme(_SCHEMES[mode])
        self._follow()

    def _follow(self) -> None:
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = system_is_dark if self.mode == "system" else self.mode == "dark"
        if self._installed and dark == self.dark:
            return
        if not self._installed:
            self._install(app)
        self.dark = dark
        # Replacing a sheet restyles each widget once for each of its ancestors: five times slower.
        app.setStyleSheet("")
        app.setPalette(self._palette())
        app.setStyleSheet(self._style_sheet())
        self.changed.emit()

    def _install(self, app: QApplication) -> None:
        self._installed = True
        app.setStyle("Fusion")
        font = app.font()
        font.setFamilies([*FAMILIES, font.family()])
        font.setPixelSize(13)
        app.setFont(font)
        app.styleHints().colorSchemeChanged.connect(self._follow)

    def _palette(self) -> QPalette:
        palette = QPalette(self.color("surface"), self.color("window"))
        for name, roles in _PALETTE.items():
            for role in roles:
                palette.setColor(role, self.color(name))
        for role in _PALETTE["text"]:
            palette.setColor(QPalette.ColorGroup.Disabled, role, self.color("faint"))
        return palette

    def _style_sheet(self) -> str:
        sheet = (RESOURCES / "theme.qss").read_text(encoding="utf-8")
        for name in (*TONES, "up", "down", "muted"):
            sheet += f'QLabel[tone="{name}"] {{ color: ${name}; }}\n'
        for tone in TONES:
            filled = f'QLabel[role="chip"][tone="{tone}"], #banner[tone="{tone}"]'
            sheet += f"{filled} {{ background: ${tone}_soft; }}\n"
        return Template(sheet).substitute(
            {name: self.hex(name) for name in COLORS},
            icons=(RESOURCES / "icons").as_posix(),
            mono=", ".join(f'"{family}"' for family in MONO_FAMILIES),
        )


def tabular(font: QFont) -> QFont:
    """The font with digits of one width, so that figures line up."""
    lined = QFont(font)
    lined.setFeature(QFont.Tag("tnum"), 1)
    return lined


theme = Theme()
