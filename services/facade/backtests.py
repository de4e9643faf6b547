"""Setting up a backtest: its request, its estimate, starting it and repeating an earlier one."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from cortiq.engine.preflight import DEFAULT_MAX_CYCLES
    from services.runs.jobs import Backtests
    from services.runs.output_limit import output_limit
    from services.runs.preflight.again import describe as describe_repeat
    from services.runs.preflight.again import differences as repeat_differences
    from services.runs.preflight.again import request_like
    from services.runs.preflight.estimate import Estimate, SymbolCoverage, estimate, preflight
    from services.runs.preflight.forecast import Forecast, Pilot
    from services.runs.preflight.needs import VerdictNeeds
    from services.runs.preflight.plan import Plan
    from services.runs.preflight.request import RUN_WARNINGS, RunRequest
    from services.runs.preflight.suggestions import (
        held_out_window,
        remember_capital,
        spec_facts,
        usual_capital,
        usual_window,
    )
    from services.starters.sample import sample_request
else:
    __getattr__ = import_on_use(__file__)
