"""A run's report with the verdict and its evidence."""

from cortiq.analysis.evidence import Evidence, evidence_of
from cortiq.analysis.verdict import RunFacts, Verdict, judge
from cortiq.errors import CortiqError
from cortiq.market.exchange_rates import from_dollars
from services.runs.checks_gate import was_checked
from services.runs.report import Report, StoredRun
from services.runs.verdict.evidence import check_finished, measured
from services.runs.verdict.holdout import held_out
from services.runs.verdict.memory import probe_for
from services.runs.verdict.tries import other_tries
from services.store.home import Home
from services.store.jobs import FINISHED
from services.store.listing import LastVerdict, remember_verdict


class Assessment(Report):
    """A report, and whether to believe it."""

    verdict: Verdict
    evidence: Evidence


def assess(home: Home, report: Report, *, luck: bool = True) -> Assessment:
    """The first call for a finished run measures it, so a window makes it off its own thread."""
    probe = probe_for(home, report)
    evidence = _evidence(home, report, luck).model_copy(update={"probe": probe})
    verdict = judge(facts_of(report), evidence)
    if luck and report.status in FINISHED:
        last = LastVerdict(verdict.standing, verdict.headline)
        remember_verdict(home, report.id, "verdict", last)
    return Assessment.model_construct(**dict(report), verdict=verdict, evidence=evidence)


def facts_of(report: Report) -> RunFacts:
    cost = report.calls.used_cost
    return RunFacts(
        metrics=report.metrics,
        currency=report.currency,
        memory=report.memory,
        model_cost=cost and from_dollars(cost, report.currency, report.played_end),
        cancelled=report.status == "Cancelled",
        checked=was_checked(report.gate),
        challenge=report.challenge,
    )


def read_assessment(home: Home, run_id: str) -> Assessment:
    """Without the cycles."""
    return assess(home, StoredRun(home, run_id).report(with_cycles=False))


def assess_finished(home: Home, run_id: str) -> Assessment:
    """With its evidence, or else an error that says why there is none."""
    check_finished(home, run_id)
    assessed = read_assessment(home, run_id)
    if assessed.evidence.lacking:
        raise CortiqError(assessed.evidence.lacking)
    return assessed


def _evidence(home: Home, report: Report, luck: bool) -> Evidence:
    if report.status not in FINISHED:
        return Evidence(lacking="The run has not finished, so there is no verdict yet.")
    if not luck:
        return Evidence(
            lacking=f"The verdict is left out here: see `cortiq runs show {report.id}`."
        )
    try:
        found = measured(home, report.id)
    except CortiqError as error:
        return Evidence(lacking=f"This run cannot be tested. {error}")
    evidence = evidence_of(found, *other_tries(home, report.id))
    return evidence.model_copy(update={"held_out": held_out(home, report)})
