"""Times and periods as users type and read them."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.data.local_time import format_time, local_zone, local_zone_name, parse_time
    from services.runs.preflight.window import read_window
else:
    __getattr__ = import_on_use(__file__)
