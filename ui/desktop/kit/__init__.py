"""The widgets that every page is built from."""

from ui.desktop.kit.buttons import Button, MenuButton, MoreButton, Segmented
from ui.desktop.kit.dialogs import (
    Dialog,
    choose,
    confirm,
    pick_files,
    pick_folder,
    pick_save_path,
    show_text,
)
from ui.desktop.kit.fields import Field, SearchBox, Select, SymbolSelect, grid
from ui.desktop.kit.icons import Icon, icon
from ui.desktop.kit.layout import (
    PAGE_MARGINS,
    STRETCH,
    add,
    boxed,
    clear,
    column,
    restyle,
    row,
    rule,
    scrolled,
)
from ui.desktop.kit.panels import (
    Banner,
    Card,
    EmptyState,
    Facts,
    Fold,
    PageHeader,
    Progress,
    Stat,
    reveal,
)
from ui.desktop.kit.table import Column, ListModel, Table
from ui.desktop.kit.text import (
    Chip,
    DiffView,
    ElidedLabel,
    Label,
    TextView,
    plain_caption,
    plain_tip,
)
from ui.desktop.kit.theming import Tone, theme
from ui.desktop.kit.time_input import TimeInput

STATUS_TONES: dict[str, Tone] = {
    "Queued": "neutral",
    "Running": "accent",
    "Paused": "warning",
    "Completed": "success",
    "Cancelled": "neutral",
    "Failed": "danger",
}

__all__ = [
    "PAGE_MARGINS",
    "STATUS_TONES",
    "STRETCH",
    "Banner",
    "Button",
    "Card",
    "Chip",
    "Column",
    "Dialog",
    "DiffView",
    "ElidedLabel",
    "EmptyState",
    "Facts",
    "Field",
    "Fold",
    "Icon",
    "Label",
    "ListModel",
    "MenuButton",
    "MoreButton",
    "PageHeader",
    "Progress",
    "SearchBox",
    "Segmented",
    "Select",
    "Stat",
    "SymbolSelect",
    "Table",
    "TextView",
    "TimeInput",
    "Tone",
    "add",
    "boxed",
    "choose",
    "clear",
    "column",
    "confirm",
    "grid",
    "icon",
    "pick_files",
    "pick_folder",
    "pick_save_path",
    "plain_caption",
    "plain_tip",
    "restyle",
    "reveal",
    "row",
    "rule",
    "scrolled",
    "show_text",
    "theme",
]
