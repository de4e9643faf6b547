"""A repair's proposal in the terminal."""

from services.facade.checks import Repair, repair_sections
from services.facade.spending import describe_paid
from ui.cli.output import out, print_json

_DIFF_STYLES = {"+": "green", "-": "red"}


def print_diff(diff: str) -> None:
    for line in diff.splitlines():
        out.print(f"  {line}", style=_DIFF_STYLES.get(line[:1], "dim"))


def print_repair(repair: Repair, as_json: bool) -> None:
    groups = repair_sections(repair)
    if as_json:
        print_json(
            repair.model_dump(include={"ending", "why", "cost"})
            | {
                "headline": repair.headline,
                "attempts": [{"summary": a.summary, "result": a.result} for a in repair.attempts],
                "groups": [
                    group._asdict() | {"changes": [change._asdict() for change in group.changes]}
                    for group in groups
                ],
            }
        )
        return
    for attempt in repair.attempts:
        out.print(f"Attempt {attempt.number}: {attempt.summary}\n  {attempt.result}")
    for group in groups:
        out.print(f"\n{group.title} ({group.group})", style="bold")
        for finding in group.findings:
            out.print(f"! {finding}", style="yellow")
        for change in group.changes:
            out.print(f"{change.subject}: {change.reason}".rstrip(": "))
            print_diff(change.diff)
        if not group.changes:
            out.print("Nothing.", style="dim")
    out.print(f"\n{repair.headline} {repair.why}".rstrip(), style="bold")
    out.print(
        f"Cost: {describe_paid(repair.cost, repair.possibly_billed)}. "
        "`cortiq checks accept SESSION GROUP` applies a group."
    )
