"""Setting up a forward test. `Backtests.start` takes its plan."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.runs.forward.plan import (
        DEFAULT_MAX_DAILY_COST,
        FORWARD_WARNINGS,
        ForwardRequest,
        plan_forward,
    )
else:
    __getattr__ = import_on_use(__file__)
