from datetime import date

import pytest

from cortiq.analysis.contamination import DOCUMENTED_CUTOFFS, Contamination, Cutoffs, Provenance
from tests.builders import DAY, MONDAY, session

CUTOFFS = Cutoffs({"old": date(2024, 3, 3), "same-day": date(2024, 3, 4), "new": date(2025, 1, 1)})


def provider(model):
    return {"kind": "openai", "model": model} if model else {"kind": "baseline"}


def by(writer, effective=MONDAY, **shown):
    return Provenance(effective, writer, **shown)


@pytest.mark.parametrize(
    ("trader", "blind", "artifact", "masks", "memory", "why"),
    [
        (None, "auto", by("new"), False, "no_memory", None),
        (None, "on", None, True, "no_memory", None),
        ("old", "auto", None, False, "after_cutoff", None),
        ("old", "on", None, True, "after_cutoff", None),
        ("same-day", "auto", None, True, "masked", None),
        ("unknown", "auto", None, True, "masked", None),
        ("new", "off", None, False, "exposed", None),
        ("old", "auto", by("old", headlines=True, releases=True), False, "after_cutoff", None),
        ("old", "auto", by("same-day", MONDAY + DAY), False, "after_cutoff", None),
        ("old", "auto", by(None, headlines=True), False, "after_cutoff", None),
        ("old", "auto", by("new"), True, "exposed", "unmasked"),
        ("old", "auto", by("unknown"), True, "exposed", "unmasked"),
        ("old", "off", by("new"), False, "exposed", None),
        ("old", "auto", by("new", masked=True), True, "masked", None),
        ("old", "auto", by("new", masked=True, headlines=True), True, "exposed", "headlines"),
        ("new", "auto", by("new"), True, "exposed", "unmasked"),
        ("new", "auto", by("new", masked=True), True, "masked", None),
        ("new", "on", by("new", masked=True, headlines=True), True, "exposed", "headlines"),
        ("new", "auto", by("new", masked=True, releases=True), True, "exposed", "releases"),
        ("new", "auto", by("old"), True, "masked", None),
        ("new", "auto", by("old", releases=True), True, "exposed", "releases"),
        ("new", "auto", by(None), True, "masked", None),
        ("new", "auto", by(None, headlines=True), True, "exposed", "headlines"),
    ],
)
def test_what_could_be_remembered(trader, blind, artifact, masks, memory, why):
    trial = session(provider=provider(trader), blind=blind)
    found = Contamination(trial, MONDAY, CUTOFFS, [artifact] if artifact else [])
    assert (found.needs_mask, found.memory) == (masks, memory)
    assert [notice.code for notice in found.exposures()] == ([f"context_{why}"] if why else [])


@pytest.mark.parametrize(("writer", "masks"), [("new", True), ("old", False), (None, False)])
def test_a_packages_own_model_counts_before_it_has_written(writer, masks):
    package = {"name": "Prep", "kind": "preparation", "provider": provider(writer)}
    trial = session(provider=provider("old"), blind="auto", context=[package])
    assert Contamination(trial, MONDAY, CUTOFFS).needs_mask == masks


@pytest.mark.parametrize(
    ("model", "day"),
    [
        ("claude-sonnet-5-6", date(2026, 10, 31)),
        ("anthropic/claude-opus-5.6", date(2026, 10, 31)),
        ("Claude-Fable-5-2", date(2026, 6, 30)),
        ("claude-opus-5-7", None),
    ],
)
def test_documented_cut_offs_are_found_under_a_routers_spelling(model, day):
    assert Cutoffs(DOCUMENTED_CUTOFFS).of(model) == day
