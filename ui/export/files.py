"""Writing a run's exports."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from cortiq.errors import refusal
from services.facade.results import Assessment, Report, StoredRun, assess
from services.facade.storage import Home, write_files
from ui.export.redaction import Redaction
from ui.export.tables import cycles_csv, trades_csv
from ui.presenters.decisions import words_by_symbol

Kind = Literal["html", "trades", "cycles", "report"]


def export_run(
    home: Home, run_id: str, targets: Mapping[Kind, Path], *, hide_playbooks: bool = False
) -> None:
    """Every file shows the run at the same moment."""
    if len({path.resolve() for path in targets.values()}) < len(targets):
        raise refusal("same_file", "Two exports name the same file.", "Give each its own.")
    stored = StoredRun(home, run_id)
    report = stored.report()
    redaction = Redaction(stored.settings) if hide_playbooks else None
    texts = {
        path: _content(home, stored, report, kind, redaction) for kind, path in targets.items()
    }
    write_files({path: text.encode(errors="replace") for path, text in texts.items()})


def _content(
    home: Home, stored: StoredRun, report: Report, kind: Kind, redaction: Redaction | None
) -> str:
    if kind in ("html", "report"):
        report = assess(home, report)
    if redaction:
        report = redaction.report(report)
    if kind == "trades":
        return trades_csv(report)
    if kind == "cycles":
        return cycles_csv(report, words_by_symbol(stored.settings))
    assert isinstance(report, Assessment)
    if kind == "report":
        return report.model_dump_json(indent=2)
    from ui.export.page import html_report

    return html_report(home, stored, report, redaction)
