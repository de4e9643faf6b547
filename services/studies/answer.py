"""The one answer of a study, or of any runs that are compared."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cortiq.analysis.paired import results_by_day
from cortiq.analysis.ranking import Entry, Ranking, rank
from cortiq.analysis.study_verdict import judge_study, no_verdict
from cortiq.analysis.verdict import Verdict
from cortiq.session.session import Session
from cortiq.wording import changed_parts, listed_values, versioned
from services.runs.records import list_runs
from services.runs.report import StoredRun
from services.runs.verdict.assessment import assess, facts_of
from services.runs.verdict.tries import version_of
from services.store.home import Home
from services.store.jobs import FINISHED, WORKING
from services.store.listing import LastVerdict, remember_verdict
from services.studies.design import CONTROL, Variant
from services.studies.records import Study


class Answer(NamedTuple):
    """A verdict on several runs, the ranking that it rests on, and each run's own by its id."""

    verdict: Verdict
    ranking: Ranking
    run_verdicts: Mapping[str, Verdict]


class Member(NamedTuple):
    """A run among others. Those of one `variant` differ only in their periods and replies."""

    stored: StoredRun
    variant: str
    control: bool = False


def members_of_study(home: Home, study: Study) -> list[Member]:
    kept = {run.id for run in list_runs(home)}
    return [
        Member(StoredRun(home, run_id), _name(study, variant), _is_control(variant))
        for run_id, variant in zip(study.runs, study.design.variants(), strict=False)
        if run_id in kept
    ]


def members_of_runs(home: Home, run_ids: Sequence[str]) -> list[Member]:
    """Named by their session and its version, and by what else is not the same in all."""
    runs = [StoredRun(home, run_id) for run_id in dict.fromkeys(run_ids)]
    traits = [
        (run.model, listed_values(frozen.parameters), run.symbol, changed_parts(frozen.overrides))
        for run, frozen in ((each.run, each.settings) for each in runs)
    ]
    differs = [len(set(column)) > 1 for column in zip(*traits, strict=True)]
    keys = [(version_of(each.settings), each.settings.capital) for each in runs]
    firsts: dict[object, tuple[str, str]] = {}
    for key, stored, own in zip(keys, runs, traits, strict=True):
        told = [text for text, shown in zip(own, differs, strict=True) if shown and text]
        name = ", ".join([versioned(stored.run.session, stored.run.session_version), *told])
        firsts.setdefault(key, (name, stored.run.id))
    uses = Counter(name for name, _ in firsts.values())
    names = {key: f"{n} ({run_id})" if uses[n] > 1 else n for key, (n, run_id) in firsts.items()}
    return [Member(stored, names[key]) for key, stored in zip(keys, runs, strict=True)]


def answer_of_study(home: Home, study: Study, members: Sequence[Member] | None = None) -> Answer:
    waiting = no_verdict("The study has not finished, so there is no verdict yet.")
    if study.status in WORKING:
        return Answer(waiting, rank([]), {})
    members = members_of_study(home, study) if members is None else members
    variants, entries = study.design.variants(), _entries(home, members)
    begun = {_name(study, each) for each in variants[: len(study.runs)] if not _is_control(each)}
    ranking = rank(entries, len(begun))
    if study.status not in FINISHED:
        return _answer(waiting, ranking, entries)
    whole = sum(not each.control for each in entries) == sum(not _is_control(v) for v in variants)
    verdict = judge_study(entries, ranking, whole=whole)
    for first in members[:1]:
        last = LastVerdict(verdict.standing, verdict.headline)
        remember_verdict(home, first.stored.run.id, "study verdict", last)
    return _answer(verdict, ranking, entries)


def answer_of_runs(home: Home, members: Sequence[Member]) -> Answer:
    entries = _entries(home, members)
    ranking = rank(entries)
    if any(each.stored.run.status not in FINISHED for each in members):
        waiting = no_verdict("Not every run has finished, so there is no verdict yet.")
        return _answer(waiting, ranking, entries)
    return _answer(judge_study(entries, ranking), ranking, entries)


def _is_control(variant: Variant) -> bool:
    return variant.model == CONTROL


def _name(study: Study, variant: Variant) -> str:
    """Its label without the period, the repeat and a model that all have."""
    session, values = variant.request.session, listed_values(variant.request.parameters)
    assert isinstance(session, Session)
    symbol = session.symbol if study.design.symbols else ""
    who = variant.model
    if not _is_control(variant) and len(study.design.models) < 2 and (values or symbol):
        who = ""
    return ", ".join(filter(None, (who, values, symbol)))


def _answer(verdict: Verdict, ranking: Ranking, entries: Sequence[Entry]) -> Answer:
    return Answer(verdict, ranking, {each.run_id: each.verdict for each in entries})


def _entries(home: Home, members: Sequence[Member]) -> list[Entry]:
    return [_entry(home, each) for each in members if each.stored.run.status in FINISHED]


def _entry(home: Home, member: Member) -> Entry:
    report = assess(home, member.stored.report(with_cycles=False))
    return Entry(
        run_id=report.id,
        variant=member.variant,
        symbol=report.symbol,
        period=(report.start, report.end),
        capital=report.capital,
        by_day=results_by_day(member.stored.results.equity, report.capital),
        facts=facts_of(report),
        evidence=report.evidence,
        verdict=report.verdict,
        control=member.control,
    )
