"""A repair's proposal as diffs in three groups, which the user accepts one by one."""

import difflib
from collections.abc import Collection
from typing import NamedTuple

from cortiq.checks.case import Case
from cortiq.checks.changes import GROUPS, Group, changed_cases, findings, taking
from cortiq.errors import refusal
from services.checks.repairs import Repair, find_repair, store_repair
from services.library.documents import SESSIONS
from services.library.suites import case_toml, find_suite, save_suite
from services.store.home import Home
from services.store.toml_files import diff


class ProposedChange(NamedTuple):
    """One thing that a repair would change, with the model's reason and a diff."""

    subject: str
    reason: str
    diff: str


class ChangeGroup(NamedTuple):
    """Proposed changes that the user accepts or leaves together."""

    group: Group
    title: str
    # What Cortiq itself found, whatever the model says.
    findings: list[str]
    changes: list[ProposedChange]
    accepted: bool


def sections(repair: Repair) -> list[ChangeGroup]:
    """All three, also where they are empty."""
    proposed, before = repair.proposed, repair.base.content
    version = proposed.version if proposed and proposed.version else repair.base
    found, made = findings(before, version.content), []
    for group, title in GROUPS.items():
        session, suite = taking([group], before, version.content)
        changes = [
            ProposedChange(
                name,
                version.reasons.get(name, ""),
                _diff(before.suite.find(name), suite.find(name)),
            )
            for name in changed_cases(before.suite, suite)
        ]
        if session != before.session:
            changes.append(ProposedChange(session.name, "", diff(before.session, session)))
        texts = [finding.text for finding in found if finding.group == group]
        made.append(ChangeGroup(group, title, texts, changes, group in repair.accepted))
    return made


def get_repair(home: Home, name: str) -> Repair:
    if not (repair := find_repair(home, name)):
        message = f"No repair has been proposed for {name!r}."
        raise refusal("no_repair", message, "Start one with `cortiq checks fix`.")
    return repair


def accept(home: Home, name: str, groups: Collection[Group]) -> Repair:
    """Store those groups of the proposal, on top of any that were accepted before. The proposal's
    verdict carries over only once what is stored is exactly what was run."""
    repair = get_repair(home, name)
    if not repair.ending:
        raise refusal("checks_busy", "The repair is still working.", "Wait for it, or stop it.")
    if not (repair.proposed and (version := repair.proposed.version)):
        raise refusal("no_repair", "The repair proposes no change.")
    before, stored = repair.base.content, SESSIONS.find(home, name)
    expected = taking(repair.accepted, before, version.content)
    suite = find_suite(home, name)
    if (stored and stored.content, suite and suite.cases) != (
        expected.session,
        expected.suite.cases,
    ):
        message = "The session or its checks have changed since the repair began."
        raise refusal("stale_repair", message, "Discard it, and start another.")
    accepted = tuple(group for group in GROUPS if group in groups or group in repair.accepted)
    save_suite(home, *taking(accepted, before, version.content))
    repair = repair.model_copy(update={"accepted": accepted})
    store_repair(home, repair)
    return repair


def _diff(old: Case | None, new: Case | None) -> str:
    def lines(case: Case | None) -> list[str]:
        if case is None:
            return []
        real = ["(real candles, cut from a run)"] if case.cut else []
        return case_toml(case, rows=False).splitlines() + real

    return "\n".join(list(difflib.unified_diff(lines(old), lines(new), n=99, lineterm=""))[3:])
