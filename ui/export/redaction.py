"""Leaving a strategy's wording out of an export, so that its result can be shared."""

import re
from typing import Any

from cortiq.analysis.rows import ActionRow
from cortiq.errors import Notice
from cortiq.session.playbook import PROSE_FIELDS
from services.facade.results import Report, ReportCycle, RunSettings

LEFT_OUT = "(left out)"
# A message that shares this many words in a row with the text is taken to quote it.
QUOTED_WORDS = 4
# How the paths and the names begin of the fields that may hold such text.
_WORDED = ("playbook", "instructions", "context", "parameter")


class Redaction:
    """Removes a run's playbook text and instructions, and all that its model wrote in words, as a
    model often repeats what it was told. Names, orders and figures stay."""

    def __init__(self, settings: RunSettings) -> None:
        session = settings.session.with_parameters(settings.parameters)
        texts = [text for playbook in session.playbooks for text in playbook.prose().values()]
        texts += [session.instructions, *(package.instructions for package in session.context)]
        self._phrases = {phrase for text in texts for phrase in _phrases(text)}
        self._names = {playbook.name for playbook in session.playbooks}
        self._text_parameters = {k for k, v in settings.parameters.items() if isinstance(v, str)}

    def message(self, text: str) -> str:
        """One of Cortiq's own, which may cite a reply or a provider's error."""
        return text if self._phrases.isdisjoint(_phrases(text)) else LEFT_OUT

    def report(self, report: Report) -> Report:
        trades = [t.model_copy(update={"playbook": self._name(t.playbook)}) for t in report.trades]
        warnings = [
            Notice(each.code, self.message(each.message), self.message(each.remedy))
            for each in report.warnings
        ]
        changes = {
            "trades": trades,
            "cycles": [*map(self._cycle, report.cycles)],
            "warnings": warnings,
            "message": report.message and self.message(report.message),
            "parameters": self._parameters(report.parameters),
            "overrides": without_wording(report.overrides),
        }
        return report.model_copy(update=changes)

    def frozen_settings(self, groups: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        worded = {*PROSE_FIELDS, "instructions"}
        kept = {}
        for title, fields in groups.items():
            if title == "Overrides":
                kept[title] = without_wording(fields)
            elif title == "Parameters":
                kept[title] = self._parameters(fields)
            else:
                kept[title] = {k: LEFT_OUT if k.lower() in worded else v for k, v in fields.items()}
        return kept

    def _parameters(self, values: dict[str, Any]) -> dict[str, Any]:
        return values | dict.fromkeys(self._text_parameters & values.keys(), LEFT_OUT)

    def _name(self, playbook: str | None) -> str | None:
        return playbook if playbook in self._names else playbook and LEFT_OUT

    def _cycle(self, cycle: ReportCycle) -> ReportCycle:
        said = ("rationale", "notes", "error", "condition")
        changes = {name: getattr(cycle, name) and LEFT_OUT for name in said} | {
            "drop_reason": cycle.drop_reason and self.message(cycle.drop_reason),
            "ignored": [LEFT_OUT for _ in cycle.ignored],
            "actions": [*map(self._action, cycle.actions)],
            "trigger": cycle.trigger.model_copy(update={"when": _blanked(cycle.trigger.when)}),
        }
        return cycle.model_copy(update=changes)

    def _action(self, action: ActionRow) -> ActionRow:
        changes = {
            "playbook": self._name(action.playbook),
            "dropped": action.dropped and self.message(action.dropped),
            "exit_when": _blanked(action.exit_when),
            "oco": action.oco and LEFT_OUT,
        }
        return action.model_copy(update=changes)


def without_wording(fields: dict[str, Any]) -> dict[str, Any]:
    """Of a session's fields, by their paths or their names."""
    return {k: LEFT_OUT if k.lower().startswith(_WORDED) else v for k, v in fields.items()}


def _blanked(conditions: tuple[str, ...]) -> tuple[str, ...]:
    return (LEFT_OUT,) * len(conditions)


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[^\W_]+", text.casefold())
    return {tuple(words[n : n + QUOTED_WORDS]) for n in range(len(words) - QUOTED_WORDS + 1)}
