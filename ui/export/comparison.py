"""A study or a comparison as a file."""

import json
from pathlib import Path

from services.facade.storage import write_files
from ui.export.redaction import without_wording
from ui.export.tables import csv_text
from ui.presenters.comparison import Comparison

_POOLED = ("return_pct", "max_drawdown_pct", "independent_trades", "p_value", "p_value_of_best")
_OF_A_RUN = ("net_profit", "return_pct", "max_drawdown_pct", "trades", "win_rate", "sharpe")
_COLUMNS = (
    *("rank", "variant", *(f"variant_{name}" for name in _POOLED)),
    *("run", "symbol", "start", "end", "memory", *_OF_A_RUN, "verdict", "answer"),
)


def export_comparison(found: Comparison, path: Path, hide_playbooks: bool = False) -> None:
    """As JSON if the file is named so, and else as CSV with a row for each run."""
    if hide_playbooks:
        found = found._replace(settings=without_wording(found.settings))
    as_json = path.suffix.lower() == ".json"
    text = json.dumps(found.facts(), indent=2) if as_json else _csv(found)
    write_files({path: text.encode(errors="replace")})


def _csv(found: Comparison) -> str:
    ranked = {each.name: (n, each) for n, each in enumerate(found.answer.ranking.variants, 1)}
    rows = []
    for each in found.entrants:
        place, variant = ranked.get(each.variant, (None, None))
        own = found.answer.run_verdicts.get(each.report.id)
        rows.append(
            {"rank": place, "variant": each.variant, "run": each.report.id}
            | {f"variant_{name}": getattr(variant, name, None) for name in _POOLED}
            | each.report.model_dump(mode="json", include={"symbol", "start", "end", "memory"})
            | {name: getattr(each.report.metrics, name) for name in _OF_A_RUN}
            | {"verdict": own and own.headline, "answer": found.answer.verdict.headline}
        )
    return csv_text(_COLUMNS, rows)
