"""A run's report."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cortiq.analysis.bill import Bill, bill_of, months_traded
from cortiq.analysis.contamination import Memory
from cortiq.analysis.metrics import Metrics, days_per_year
from cortiq.analysis.results import results
from cortiq.analysis.rows import ChallengeResult, CycleRow, Results, Time, TradeRow
from cortiq.analysis.tracking import Tracking, pace_of, track
from cortiq.engine.trader import Prompter
from cortiq.errors import CortiqError, Notice
from cortiq.market.presets import has_typical_swap
from cortiq.prompt.view import View
from cortiq.records import Record
from cortiq.session.overrides import Overrides
from cortiq.session.parameters import Value
from cortiq.session.provider import Provider
from services.jobs.recovery import mark_interrupted
from services.llm import prices
from services.llm.budget import describe
from services.llm.providers.answer import Usage
from services.runs.derive import derive, follow, open_replay
from services.runs.preflight.cost_words import swap_source
from services.runs.settings import RunSettings, load_settings
from services.store.batches import open_batches
from services.store.charges import Spending, spent_by
from services.store.home import Home
from services.store.jobs import WORKING, Status
from services.store.journal import JournalEntry, entries_in, replies_used
from services.store.replies import Reply, bought_by, cost_of_used
from services.store.runs import Run, begun_with, get_part, run_in
from services.store.usage import usage_by_cause


class ReportCycle(CycleRow):
    """`cost` is what this run paid: nothing for a reused reply, null for an unpriced model."""

    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost: float | None
    latency: float
    reused: bool
    retried: bool


class Calls(Record):
    """How many replies a run bought and reused. Costs are in USD, None without a price."""

    bought: int
    reused: int
    # Bought for days played ahead, or for a cycle that a pause cut short, and not booked.
    unused: int
    unused_cost: float | None
    tokens: int
    # Tries that got no answer, or one with no usage. Each counts at the most it can have cost.
    possibly_billed: int = 0
    possibly_billed_cost: float | None = 0.0
    # USD for the replies that it acted on, reused ones too: what trading this way would cost.
    used_cost: float | None = None


class Report(Record):
    """A run as every face reports it. Costs are in USD, other money in the account's currency."""

    id: str
    status: Status
    stop_reason: str | None
    message: str | None
    session: str
    session_version: int
    # Of several, the first few and how many more.
    symbol: str
    symbols: tuple[str, ...]
    model: str
    start: Time
    end: Time
    # What it really played. The candles, the cycle cap or a cancel can make this shorter.
    played_start: Time
    played_end: Time
    capital: float
    currency: str
    parameters: dict[str, Value]
    memory: Memory
    metrics: Metrics
    calls: Calls
    bill: Bill
    trades: list[TradeRow]
    cycles: list[ReportCycle]
    warnings: list[Notice]
    # Of the first symbol's context, and of each symbol's.
    coverage: dict[str, Any] | None
    coverage_by_symbol: dict[str, dict[str, Any]]
    gate: dict[str, Any] | None
    # The version that started the run, and so whose rules booked it.
    cortiq_version: str
    challenge: ChallengeResult | None = None
    forward: bool = False
    # A forward test beside its backtest, if it has one.
    tracking: Tracking | None = None
    # The session's fields that were changed for this run alone.
    overrides: Overrides


class StoredRun:
    """All that is kept about a run, read at one moment."""

    def __init__(self, home: Home, run_id: str) -> None:
        mark_interrupted(home)
        self._home = home
        self.settings: RunSettings = load_settings(home, run_id)
        with home.read() as db:
            self.run: Run = run_in(db, run_id)
            stored = Results.model_validate_json(get_part(db, run_id, "results") or "")
            self.results = stored.naming(self.run.symbol)
            self._used = replies_used(db, run_id)
            self._bought = bought_by(db, run_id)
            self._used_cost = _used_cost(self.settings.session.provider, *cost_of_used(db, run_id))
            self._usage = usage_by_cause(db, run_id)
            self._begun_with = begun_with(db, run_id)
            self._in_batches = sum(len(each.items) for each in open_batches(db, job_id=run_id))
            # The ledger of a working run also holds its calls in flight.
            self._spent = (
                Spending(self.run.cost or 0, self.run.tokens)
                if self.run.status in WORKING
                else spent_by(db, [run_id])
            )
        if self.run.status == "Failed":
            # It had no chance to bring its results up to its journal.
            try:
                self.results = results(derive(home, run_id))
            except CortiqError as error:
                self.warn(
                    Notice("results_behind", f"The last cycles are not in the figures. {error}")
                )

    def entries(self, after: int = 0) -> Iterator[JournalEntry]:
        """The journal only grows, so these are the cycles of that same moment."""
        with self._home.read() as db:
            yield from entries_in(db, self.run.id, after, self.run.cycles - after)

    def cycles(self) -> Iterator[ReportCycle]:
        return (report_cycle(entry, self.run.id) for entry in self.entries())

    def warn(self, warning: Notice) -> None:
        self.results = self.results.model_copy(
            update={"warnings": [*self.results.warnings, warning]}
        )

    def report(self, *, with_cycles: bool = True) -> Report:
        run, settings, calls = self.run, self.settings, self._calls()
        currency, metrics = settings.session.account.currency, self.results.metrics
        cost = None if run.cost is None else round(self._spent.cost, 8)
        # A run of 0.1.0 keeps the figure that it showed, which went by what it paid.
        counted = cost if self._begun_with == "0.1.0" else calls.used_cost
        comparable = counted is not None and (currency == "USD" or not counted)
        after = round(metrics.net_profit - (counted or 0), 2) if comparable else None
        warnings = [*settings.warnings, *self.results.warnings]
        if run.status == "Completed":
            # It foretold a pause at the cap, which has since been raised or was not reached.
            warnings = [each for each in warnings if each.code != "cap_below_estimate"]
        typical = [name for name, spec in settings.specs.items() if has_typical_swap(name, spec)]
        if metrics.swap and typical:
            message = (
                f"The run was charged a {swap_source(typical[0], settings.specs[typical[0]])}."
            )
            remedy = "Enter your broker's under Market data, or take it from the terminal."
            warnings.append(Notice("typical_swap", message, remedy))
        if calls.unused and run.status not in WORKING:
            message = f"Replies bought but not booked, which count toward the cost: {calls.unused}."
            warnings.append(Notice("unused_replies", message, "Later runs can reuse them."))
        if self._in_batches and run.status not in WORKING:
            message = (
                f"Requests in a batch that is still with the provider: {self._in_batches:,}. "
                "Until it is collected, each counts at the most it can cost."
            )
            remedy = "Resuming collects it, as does the next run or the next start of the app."
            warnings.append(Notice("batch_open", message, remedy))
        if (lost := calls.possibly_billed - self._in_batches) > 0:
            message = (
                f"Calls that got no answer, or one with no usage: {lost}. Each counts at the "
                f"most it can have cost, so the run took {describe(self._spent)}."
            )
            warnings.append(Notice("possibly_billed", message, "The provider's bill may be lower."))
        return Report(
            id=run.id,
            status=run.status,
            stop_reason=run.stop_reason,
            message=run.message,
            session=run.session,
            session_version=run.session_version,
            symbol=run.symbol,
            symbols=settings.session.all_symbols,
            model=run.model,
            start=run.start,
            end=run.end,
            played_start=run.played[0],
            played_end=run.played[1],
            capital=settings.capital,
            currency=currency,
            parameters=settings.parameters,
            memory=settings.memory,
            metrics=metrics.model_copy(update={"model_cost": cost, "net_after_model_cost": after}),
            calls=calls,
            bill=self._bill(),
            trades=self.results.trades,
            cycles=[*self.cycles()] if with_cycles else [],
            warnings=warnings,
            coverage=settings.coverage,
            coverage_by_symbol={
                name: each.coverage for name, each in settings.by_symbol.items() if each.coverage
            },
            gate=settings.gate,
            cortiq_version=self._begun_with,
            challenge=self.results.challenge,
            forward=run.forward,
            tracking=self.tracking(),
            overrides=settings.overrides,
        )

    def tracking(self) -> Tracking | None:
        if not (expected := self.settings.forward and self.settings.forward.expected):
            return None
        pace, equity = pace_of(self.results, self._used_cost), self.results.equity.daily_equity
        return track(expected, pace, equity, self.settings.capital)

    def _bill(self) -> Bill:
        session = self.settings.session
        every_day = days_per_year(np.array(self.results.equity.days, np.int64)) == 365
        months = months_traded(session, *self.run.played, on_weekends=every_day)
        return bill_of(self._usage, self._used_cost, prices.price_of(session.provider), months)

    def _calls(self) -> Calls:
        forward = self.settings.forward
        used = {*self._used, *(forward.context_replies if forward else ())}
        unused = [cost for reply_id, cost in self._bought.items() if reply_id not in used]
        return Calls(
            bought=len(self._bought),
            reused=len(self._used - self._bought.keys()),
            unused=len(unused),
            unused_cost=None if self.run.cost is None else round(sum(filter(None, unused)), 8),
            tokens=self.run.tokens,
            used_cost=self._used_cost,
            possibly_billed=self._spent.possibly_billed_calls,
            possibly_billed_cost=(
                None if self.run.cost is None else round(self._spent.possibly_billed_cost, 8)
            ),
        )


def _used_cost(provider: Provider, known: float, unpriced: list[Reply]) -> float | None:
    """Replies that were bought before their model had a price count at this run's."""
    if unpriced and not prices.price_of(provider):
        return None
    usages = (Usage(each.input_tokens, each.output_tokens, each.cached_tokens) for each in unpriced)
    return round(known + sum(prices.cost(provider, usage) or 0 for usage in usages), 8)


def report_cycle(entry: JournalEntry, run_id: str) -> ReportCycle:
    inputs = cached = outputs = 0
    cost: float | None = 0.0
    latency = 0.0
    for reply in entry.replies:
        inputs += reply.input_tokens
        cached += reply.cached_tokens
        outputs += reply.output_tokens
        latency += reply.latency
        if reply.job_id == run_id:
            cost = None if reply.cost is None else (cost or 0) + reply.cost
    return ReportCycle(
        **entry.cycle.__dict__,
        input_tokens=inputs,
        cached_tokens=cached,
        output_tokens=outputs,
        cost=cost,
        latency=round(latency, 3),
        reused=entry.reply.job_id != run_id,
        retried=entry.rejected is not None,
    )


def read_report(home: Home, run_id: str) -> Report:
    return StoredRun(home, run_id).report()


def replayed(home: Home, run_id: str) -> StoredRun:
    """With its results derived again from the journal, with every prompt built and checked."""
    stored, changed = StoredRun(home, run_id), []
    replay = open_replay(home, stored.settings)
    prompter = Prompter(replay.scenarios)

    def check_prompt(entry: JournalEntry, view: View) -> None:
        if prompter.request(view).digest() != entry.request:
            changed.append(entry.cycle.number)

    follow(replay, stored.entries(), stored.run, check_prompt)
    booked, stored.results = stored.results.trades, results(replay)
    if stored.run.status not in WORKING and stored.results.trades != booked:
        stored.warn(
            Notice("trades_differ", "This version of Cortiq books other trades than were stored.")
        )
    if changed:
        message = (
            f"Prompts that are now worded differently: {len(changed)}, from cycle {changed[0]}."
        )
        stored.warn(Notice("prompts_differ", message))
    return stored
