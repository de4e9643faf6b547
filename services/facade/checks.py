"""A session's checks: writing its suite, running it, and repairs."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.checks.from_run import CutCase, case_from_cycle, keep_case
    from services.checks.instrument import instrument
    from services.checks.jobs import CheckJobs
    from services.checks.overview import (
        STATUS_LABELS,
        CaseOverview,
        ChecksOverview,
        checks_overview,
    )
    from services.checks.preview import Preview
    from services.checks.repairing import nothing_to_do
    from services.checks.repairs import GOALS, Goal, Repair, discard_repair, find_repair
    from services.checks.review import ChangeGroup, get_repair
    from services.checks.review import accept as accept_repair
    from services.checks.review import sections as repair_sections
    from services.checks.running import quote as quote_checks
    from services.library.suites import (
        delete_case,
        get_suite,
        import_suite,
        init_suite,
        remove_suite,
        save_case,
        write_suite,
    )
    from services.runs.checks_gate import gate
    from services.store.check_runs import CaseResult
else:
    __getattr__ = import_on_use(__file__)
