"""A finished replay as DataFrames, with its verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from cortiq.analysis.contamination import Memory
from cortiq.analysis.evidence import Evidence, evidence_of, measure
from cortiq.analysis.results import cycle_row, results
from cortiq.analysis.rows import ChallengeResult, CycleRow, TradeRow
from cortiq.analysis.verdict import RunFacts, Verdict, judge
from cortiq.engine.replay import Replay
from cortiq.errors import Notice
from cortiq.market.presets import has_typical_swap
from cortiq.records import Record


@dataclass(frozen=True, eq=False)
class BacktestResult:
    """Under the report's names. Times are UTC, prices real, money in the account's currency."""

    trades: pd.DataFrame = field(repr=False)
    cycles: pd.DataFrame = field(repr=False)
    equity: pd.DataFrame = field(repr=False)
    metrics: pd.Series = field(repr=False)
    verdict: Verdict
    evidence: Evidence = field(repr=False)
    warnings: list[Notice]
    # Why it ended before the period did, if so.
    stop_reason: str | None
    # None for a session without one.
    challenge: ChallengeResult | None = None


def result_of(replay: Replay, warnings: list[Notice], unreadable: bool) -> BacktestResult:
    """`unreadable` if it was given up because the replies could not be read."""
    session, report = replay.scenario.session, results(replay)
    if unreadable:
        evidence = Evidence(lacking="The replies could not be read, so there is no verdict.")
    else:
        evidence = evidence_of(measure(replay))
    memory: Memory = "masked" if replay.scenario.mask_offset else "exposed"
    facts = RunFacts(report.metrics, session.account.currency, memory, challenge=report.challenge)
    cycles = (
        cycle_row(number, cycle, replay.symbols[cycle.symbol].scenario.spec)
        for number, cycle in enumerate(replay.cycles, 1)
    )
    warnings = [*warnings, *report.warnings]
    if report.metrics.swap and any(
        has_typical_swap(name, each.scenario.spec) for name, each in replay.symbols.items()
    ):
        message = "The run was charged the preset's typical swap."
        warnings.append(Notice("typical_swap", message, "Give your broker's in the spec."))
    return BacktestResult(
        trades=_table(report.trades, TradeRow),
        cycles=_table(cycles, CycleRow),
        equity=_dated(pd.DataFrame(report.equity.model_dump(exclude={"days", "daily_equity"}))),
        metrics=pd.Series(report.metrics.model_dump()),
        verdict=judge(facts, evidence),
        evidence=evidence,
        warnings=warnings,
        stop_reason="unreadable_replies" if unreadable else replay.stop_reason,
        challenge=report.challenge,
    )


def _table(rows: Iterable[Record], kind: type[Record]) -> pd.DataFrame:
    return _dated(pd.DataFrame([row.model_dump() for row in rows], columns=[*kind.model_fields]))


def _dated(table: pd.DataFrame) -> pd.DataFrame:
    for name in {"time", "open_time", "close_time"} & {*table.columns}:
        table[name] = pd.to_datetime(table[name], unit="s", utc=True)
    return table
