"""Reading a run: its report, its verdict, its journal and the settings that it was frozen with."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.llm.providers.chart_image import render_chart
    from services.runs.preflight.cost_words import rate_sources, swap_source
    from services.runs.report import Report, ReportCycle, StoredRun, replayed, report_cycle
    from services.runs.settings import RunSettings, frozen_bars, load_settings
    from services.runs.shown import ShownMarket
    from services.runs.verdict.assessment import (
        Assessment,
        assess,
        assess_finished,
        read_assessment,
    )
    from services.runs.verdict.evidence import measured, what_if
    from services.runs.verdict.tries import version_of
    from services.store.journal import JournalEntry, read_entries, read_prompt
else:
    __getattr__ = import_on_use(__file__)
