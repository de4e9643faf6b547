"""Runs side by side."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from statistics import fmean, stdev
from typing import Any, NamedTuple

from cortiq.analysis.rows import CycleRow, EquityPoints, Time
from cortiq.errors import refusal
from cortiq.market.clock import iso
from cortiq.records import Record
from cortiq.wording import dollars
from services.facade.results import Report, version_of
from services.facade.storage import Home
from services.facade.studies import (
    Answer,
    Member,
    Study,
    answer_of_runs,
    answer_of_study,
    members_of_runs,
    members_of_study,
)
from services.facade.times import format_time
from ui.presenters.amounts import number
from ui.presenters.decisions import Words
from ui.presenters.findings import MEMORY_LABELS
from ui.presenters.frozen_settings import frozen_settings

FIGURES = (
    *("Net profit", "Return", "Drawdown", "Trades", "Win rate", "Profit factor", "Sharpe"),
    *("Model cost", "Buy and hold", "Memory"),
)


class Entrant(NamedTuple):
    """One run of a comparison."""

    label: str
    report: Report
    equity: EquityPoints
    variant: str
    control: bool

    @property
    def period(self) -> tuple[int, int]:
        return self.report.start, self.report.end

    def figures(self) -> dict[str, str]:
        m = self.report.metrics
        values = (
            number(m.net_profit, "+z,.2f"),
            number(m.return_pct, "+z.2f", "%"),
            number(m.max_drawdown_pct, ".1f", "%"),
            f"{m.trades:,}",
            number(m.win_rate, ".1f", "%"),
            number(m.profit_factor),
            number(m.sharpe),
            dollars(self.report.calls.used_cost),
            number(m.buy_and_hold_pct, "+z.2f", "%"),
            MEMORY_LABELS[self.report.memory],
        )
        return dict(zip(FIGURES, values, strict=True))


class Spread(Record):
    """Of the net profit of runs that differ only in their replies."""

    runs: list[str]
    low: float
    mean: float
    high: float
    deviation: float
    # Those that count with what they had lost when they were stopped as futile.
    stopped_early: int = 0


class Divergence(Record):
    """The first cycle at which a run decides otherwise than the first on the same period."""

    runs: tuple[str, str]
    cycle: int
    time: Time
    decisions: tuple[str, str]


class Comparison(NamedTuple):
    """Several runs' figures, with where their decisions and their settings differ."""

    entrants: list[Entrant]
    spreads: list[Spread]
    partings: list[Divergence]
    # Each setting that is not the same in all, with every run's value.
    settings: dict[str, list[str]]
    answer: Answer
    of_study: bool

    def lines(self) -> Iterator[str]:
        """The spreads and the partings, in words."""
        labels = {each.report.id: each.label for each in self.entrants}
        for s in self.spreads:
            yield (
                f"{len(s.runs)} repeats of {labels[s.runs[0]].partition(', repeat')[0]}: from "
                f"{s.low:+z,.2f} to {s.high:+z,.2f}, mean {s.mean:+z,.2f}, "
                f"standard deviation {s.deviation:,.2f}."
                + (f" {s.stopped_early} of them stopped early." if s.stopped_early else "")
            )
        for p in self.partings:
            one, other = (labels[run] for run in p.runs)
            yield (
                f"They first decide differently at cycle {p.cycle:,} ({format_time(p.time)}):\n"
                f"    {one}: {p.decisions[0]}\n    {other}: {p.decisions[1]}"
            )

    def facts(self) -> dict[str, Any]:
        shown = {"id", "status", "session", "model", "start", "end", "memory", "metrics"}
        shown |= {"played_start", "played_end"}
        return {
            "verdict": self.answer.verdict.model_dump(mode="json"),
            "ranking": self.answer.ranking.model_dump(mode="json"),
            "runs": [
                {"label": each.label, "variant": each.variant}
                | each.report.model_dump(mode="json", include=shown)
                for each in self.entrants
            ],
            "spreads": [each.model_dump(mode="json") for each in self.spreads],
            "partings": [each.model_dump(mode="json") for each in self.partings],
            "settings": self.settings,
        }


def compare_study(home: Home, study: Study) -> Comparison:
    members = members_of_study(home, study)
    labels = dict(zip(study.runs, study.labels, strict=False))
    return _side_by_side(members, labels, answer_of_study(home, study, members), of_study=True)


def compare(home: Home, run_ids: Sequence[str]) -> Comparison:
    members = members_of_runs(home, run_ids)
    return _side_by_side(members, _labels(members), answer_of_runs(home, members), of_study=False)


def _labels(members: list[Member]) -> dict[str, str]:
    runs = [each.stored.run for each in members]
    dated = len({(run.start, run.end) for run in runs}) > 1
    names = [
        f"{each.variant}, from {format_time(run.start)[:10]}" if dated else each.variant
        for each, run in zip(members, runs, strict=True)
    ]
    labels, seen = {}, Counter[str]()
    for run, name in zip(runs, names, strict=True):
        seen[name] += 1
        labels[run.id] = f"{name}, repeat {seen[name]}" if names.count(name) > 1 else name
    return labels


def _side_by_side(
    members: list[Member], labels: Mapping[str, str], answer: Answer, *, of_study: bool
) -> Comparison:
    entrants, settings, partings = [], [], []
    repeats: dict[object, list[Report]] = {}
    firsts: dict[object, Report] = {}
    for stored, variant, control in members:
        report, frozen = stored.report(), stored.settings
        futile = report.stop_reason == "futile"
        label = labels[report.id] + (" (stopped early)" if futile else "")
        entrants.append(Entrant(label, report, stored.results.equity, variant, control))
        period = report.symbol, report.start, report.end
        if futile or (report.status == "Completed" and report.stop_reason != "pilot"):
            same = period, version_of(frozen), report.capital, frozen.max_cycles
            repeats.setdefault(same, []).append(report)
        first = firsts.setdefault(period, report)
        if not control and (parting := _parting(first, report, Words(frozen.spec))):
            partings.append(parting)
        # What was overridden shows in its own place.
        groups = [each for each in frozen_settings(frozen).items() if each[0] != "Overrides"]
        settings.append(
            {
                "Symbol": report.symbol,
                "From": iso(report.played_start),
                "To": iso(report.played_end),
            }
            | {f"{group}: {name}": v for group, fields in groups for name, v in fields.items()}
        )
    names = dict.fromkeys(name for each in settings for name in each)
    values = {name: [each.get(name, "") for each in settings] for name in names}
    return Comparison(
        entrants,
        [_spread(group) for group in repeats.values() if len(group) > 1],
        partings,
        {name: row for name, row in values.items() if len(set(row)) > 1},
        answer,
        of_study,
    )


def check_comparable(run_ids: list[str]) -> None:
    if len(set(run_ids)) < 2:
        raise refusal("too_few_runs", "There is nothing to compare.", "Name two runs or more.")


def _spread(reports: list[Report]) -> Spread:
    nets = [report.metrics.net_profit for report in reports]
    return Spread(
        runs=[report.id for report in reports],
        low=min(nets),
        mean=round(fmean(nets), 2),
        high=max(nets),
        deviation=round(stdev(nets), 2),
        stopped_early=sum(report.stop_reason == "futile" for report in reports),
    )


def _parting(first: Report, other: Report, words: Words) -> Divergence | None:
    def decided(cycle: CycleRow | None) -> str:
        if cycle is None:
            return "No cycle"
        trigger = words.trigger(cycle.trigger)
        return f"{words.decision(cycle) or 'Wait'}; next {trigger[0].lower()}{trigger[1:]}"

    for one, two in zip_longest(first.cycles, other.cycles):
        cycle = min(filter(None, (one, two)), key=lambda each: each.time)
        said = [decided(each if each and each.time == cycle.time else None) for each in (one, two)]
        if said[0] != said[1]:
            return Divergence(
                runs=(first.id, other.id),
                cycle=cycle.number,
                time=cycle.time,
                decisions=(said[0], said[1]),
            )
    return None
