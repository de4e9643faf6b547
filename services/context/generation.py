"""Writing the artifacts that a window lacks, each from what was known at its time."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial, reduce
from typing import NamedTuple

from cortiq.analysis.contamination import Contamination, giveaways_in
from cortiq.errors import CortiqError, Notice, RefusedError, refusal
from cortiq.market.candles import Candles
from cortiq.market.clock import DAY
from cortiq.prompt.context_prompt import Brief, brief, shown_for
from cortiq.session.context import Artifact, ContextPackage
from cortiq.session.provider import Provider
from cortiq.session.session import Session
from services.context.artifacts import add_generated, find_package, pinned_artifacts
from services.context.coverage import Coverage, Schedule
from services.context.notes import (
    NO_CANDLES,
    NOTHING_TO_DRAW_ON,
    lacks_calendar,
    usable,
    write_note,
)
from services.data.artifact_sources import SourceData
from services.data.holdout import guard_holdout, seals_before
from services.jobs.job import Job, JobKind
from services.llm import masking
from services.llm.batches import Waiting, why_no_batches
from services.llm.budget import Budget, describe
from services.llm.gateway import ModelGateway
from services.llm.keys import key_for
from services.llm.providers.answer import HaltedError
from services.llm.providers.client import StoppedError
from services.llm.quotes import Quote, quote_for
from services.store.candle_files import MonthFile, read_months
from services.store.charges import Spending
from services.store.holdouts import note_context_written
from services.store.home import Home
from services.store.market import get_symbol, load_longer

GENERATION = JobKind(
    "context",
    "Context is being generated",
    Notice(
        "context_busy",
        "Context for {subject} is already being generated.",
        "Wait for that to end, or stop it.",
    ),
)
DAYS_AT_ONCE = 4
PROMPTS_SAMPLED = 6
LIKELY_REPLY_TOKENS = 450


class Due(NamedTuple):
    """An artifact that is still to be written. `effective` is in seconds in UTC."""

    package: ContextPackage
    date: str
    effective: int
    symbol: str


class Unwritten(NamedTuple):
    """An artifact that could not be written, and why."""

    package: str
    date: str
    why: str
    symbol: str

    def __str__(self) -> str:
        return f"{self.package}, {self.symbol}, {self.date}: {self.why}"


@dataclass
class Generated:
    """What a generation wrote, what failed, and what it spent."""

    written: list[Due] = field(default_factory=list)
    failed: list[Unwritten] = field(default_factory=list)
    # Why the rest was not tried: a stop, the cap, or the provider.
    halted: str = ""
    spent: Spending = field(default_factory=Spending)

    @property
    def cost(self) -> float | None:
        """In USD. None where a model has no known price."""
        return None if self.spent.unpriced_tokens else round(self.spent.cost, 8)


class Generation:
    """Making one spends nothing. Without `dates` it takes every day that is missing, for each of
    the session's symbols."""

    def __init__(
        self,
        home: Home,
        session: Session,
        start: int,
        end: int,
        packages: Collection[str] = (),
        dates: Collection[str] | None = None,
        *,
        open_holdout: bool = False,
    ) -> None:
        if not open_holdout:
            guard_holdout(home, session.all_symbols, end)
        self._home, self._session, self._end = home, session, end
        chosen = [find_package(session, name) for name in packages] or [*session.context]
        if not chosen:
            message = f"context: session {session.name!r} has no context package."
            raise refusal("no_context", message, "Pin one to it first.")
        # Symbols take their turns, so only one's candles need be in memory.
        read = lru_cache(maxsize=1)(partial(read_months, home))
        self._symbols = {
            name: _SymbolWriter(home, session.on(name), (start, end), chosen, dates, read)
            for name in session.all_symbols
        }
        self.due = [due for each in self._symbols.values() for due in each.due]
        self.skipped = [left for each in self._symbols.values() for left in each.skipped]
        self._writers = {due.package: due.package.provider or session.provider for due in self.due}
        first, *others = self._symbols.values()
        self.job = Job(home, GENERATION, session.symbols_label if others else first.symbol.name)

    def coverage(self, symbol: str | None = None) -> Coverage:
        """By default, of the first symbol."""
        return self._symbols[symbol or next(iter(self._symbols))].coverage()

    def why_no_economy(self) -> str | None:
        """None if any paid writer takes batches. The others are then paid in full."""
        reasons = {*map(why_no_batches, self._writers.values())}
        return None if None in reasons else max(filter(None, reasons), default=None, key=len)

    def quote(self, *, economy: bool = False) -> Quote:
        """From a few real prompts of each symbol and package."""
        return reduce(Quote.plus, (each.quote(economy=economy) for each in self._symbols.values()))

    def brief(self, due: Due) -> Brief | None:
        return self._symbols[due.symbol].brief(due)

    def run(self, max_cost: float | None = None, *, economy: bool = False) -> Generated:
        """Do the job, within a cap in USD. Each artifact is stored as it comes, so a failure or a
        stop loses none. A batch that a stop leaves open is collected by the next generation."""
        if economy and self.quote().calls and (reason := self.why_no_economy()):
            raise refusal("no_economy", f"Economy mode does not apply. {reason}")
        job, budget, done = self.job, Budget(max_cost), Generated()
        gateways, bought = {}, set[Due]()
        for name in seals_before(self._home, {due.symbol for due in self.due}, self._end):
            note_context_written(self._home, name, self._session.name, self._end)
        for package, writer in self._writers.items():
            key_for(writer)
            gateways[package] = ModelGateway(
                self._home, writer, job.id, budget, stopped=job.should_stop
            )

        def write(due: Due) -> None:
            try:
                if job.should_stop() and due not in bought:
                    raise StoppedError
                if due in bought or not done.halted:
                    self._symbols[due.symbol].write(due, gateways[due.package])
                    done.written.append(due)
            except StoppedError:
                done.halted = "It was stopped."
            except HaltedError as halt:
                done.halted = str(halt)
            except CortiqError as error:
                done.failed.append(Unwritten(due.package.name, due.date, str(error), due.symbol))
            done.spent = budget.spent
            tried, total = len(done.written) + len(done.failed), len(self.due)
            job.report(tried / total, f"{tried} of {total}, {describe(done.spent)}")

        try:
            with job, self._each_symbol_locked(), ThreadPoolExecutor(DAYS_AT_ONCE) as pool:
                try:
                    for package, gateway in gateways.items():
                        self._buy_in_batches(package, gateway, economy, bought)
                except StoppedError:
                    done.halted = "It was stopped."
                except HaltedError as halt:
                    done.halted = str(halt)
                list(pool.map(write, self.due))
        finally:
            for gateway in gateways.values():
                gateway.close()
        return done

    def _buy_in_batches(
        self, package: ContextPackage, gateway: ModelGateway, economy: bool, bought: set[Due]
    ) -> None:
        """Adds to `bought` what then needs no call. Without `economy`, it only cancels and collects
        the batches that an earlier generation left."""
        if why_no_batches(gateway.provider):
            return
        waiting = Waiting(self.job, partial(self.job.report, None), lambda: economy)
        buyer = gateway.batches(waiting)
        paid = (
            due
            for due in self.due
            if due.package == package and not self._symbols[due.symbol].has_no_news(due)
        )
        briefs = ((due, asked.request) for due in paid if (asked := self.brief(due)))
        if not economy:
            buyer.await_sent(request for _, request in briefs)
            return
        wanted = dict(briefs)
        while True:
            bought |= {due for due, request in wanted.items() if gateway.stored(request, usable)}
            if not (wanted := {due: each for due, each in wanted.items() if due not in bought}):
                return
            # One that keeps failing halts the job only once the others have been bought.
            buyer.buy(sorted(wanted.values(), key=lambda each: bool(buyer.given_up(each))))

    @contextmanager
    def _each_symbol_locked(self) -> Iterator[None]:
        """So that no other session pays for the same artifacts meanwhile. The job's own lock
        does that for a lone symbol."""
        lacking = [each.symbol.name for each in self._symbols.values() if each.due]
        with ExitStack() as locks:
            for name in lacking if len(self._symbols) > 1 else ():
                locks.enter_context(Job(self._home, GENERATION, name))
            yield


class _SymbolWriter:
    """The artifacts that one symbol lacks, and the writing of each."""

    def __init__(
        self,
        home: Home,
        session: Session,
        window: tuple[int, int],
        chosen: Sequence[ContextPackage],
        dates: Collection[str] | None,
        read: Callable[[tuple[MonthFile, ...], int], Candles],
    ) -> None:
        start, end = window
        self._home, self._session, self._start, self._end = home, session, start, end
        self.symbol = symbol = get_symbol(home, session.symbol)
        warm_up = max(shown_for(package.kind).warm_up_bars for package in chosen)
        months = symbol.months_for(start - 2 * DAY, end, warm_up)
        self._read_bars = partial(read, months, symbol.spec.digits)
        self._longer = load_longer(
            home, symbol.longer, symbol.spec.digits, start - 2 * DAY, end, warm_up
        )
        self._schedule = Schedule(session, self._bars.time, start, end)
        days = [day for day in self._schedule.days if dates is None or day.date in dates]
        now = time.time()
        why = "It is still to come, so nothing is known of it."
        self.skipped = [
            Unwritten(p.name, d.date, why, session.symbol)
            for p in chosen
            for d in days
            if d.opens > now
        ]
        begun = [day.date for day in days if day.opens <= now]
        existing = self._artifacts()
        self.due = [
            Due(package, day.date, effective, session.symbol)
            for package in chosen
            for day, effective in self._schedule.due(package, existing, begun)
        ]
        if self.due:
            self._data = SourceData(home, symbol, [due.effective for due in self.due])
        blind = {
            due
            for due in self.due
            if self.has_no_news(due) and lacks_calendar(self._data.calendar, due.effective)
        }
        self.skipped += dict.fromkeys(
            Unwritten(due.package.name, due.date, NOTHING_TO_DRAW_ON, due.symbol)
            for due in self.due
            if due in blind
        )
        self.due = [due for due in self.due if due not in blind]
        lacking = dict.fromkeys(due.package for due in self.due)
        self._offsets = {package: self._mask_offset(package) for package in lacking}

    @property
    def _bars(self) -> Candles:
        return self._read_bars()

    def coverage(self) -> Coverage:
        return self._schedule.coverage(self._artifacts())

    def quote(self, *, economy: bool = False) -> Quote:
        total = Quote()
        for package in self._offsets:
            own = [due for due in self.due if due.package == package and not self.has_no_news(due)]
            if not own:
                continue
            sample = filter(None, map(self.brief, own[:: -(-len(own) // PROMPTS_SAMPLED)]))
            requests = [each.request for each in sample]
            each = quote_for(self._home, self._writer(package), requests, LIKELY_REPLY_TOKENS)
            if economy and not why_no_batches(self._writer(package)):
                each = each.in_batches()
            total = total.plus(each.scaled_to(len(own)))
        return total

    def brief(self, due: Due) -> Brief | None:
        return brief(
            self._session,
            self.symbol.spec,
            due.package,
            due.effective,
            self._bars,
            self._data.calendar,
            self._data.headlines(due.effective),
            self._offsets[due.package],
            self._longer,
        )

    def write(self, due: Due, gateway: ModelGateway) -> None:
        if not (asked := self.brief(due)):
            raise CortiqError(NO_CANDLES)
        note = write_note(gateway, asked.request, has_no_news=self.has_no_news(due))
        artifact = Artifact(
            package=due.package.name,
            effective=due.effective,
            expires=due.effective + due.package.lifetime,
            text=note.text,
            source="generated",
            mask_offset=self._offsets[due.package],
            price_range=asked.price_range,
        )
        add_generated(
            self._home,
            self.symbol,
            due.package,
            artifact,
            model=note.model,
            sources=self._data.at(due.effective),
            reply_id=note.reply_id,
        )

    def has_no_news(self, due: Due) -> bool:
        """A model that is paid for sentiment could then only make it up, or remember it."""
        paid = due.package.kind == "sentiment" and self._writer(due.package).kind != "baseline"
        return paid and not self._data.at(due.effective).has_news

    def _writer(self, package: ContextPackage) -> Provider:
        return package.provider or self._session.provider

    def _artifacts(self) -> list[Artifact]:
        pinned = pinned_artifacts(self._home, self._session, self._start, self._end)
        return [each.artifact for each in pinned]

    def _mask_offset(self, package: ContextPackage) -> int:
        """Masked if either the writer or the trader could remember the days."""
        first = min(due.effective for due in self.due if due.package == package)
        session, spec, cutoffs = self._session, self.symbol.spec, masking.cutoffs(self._home)
        if not any(
            Contamination(session.replace(provider=who), first, cutoffs).needs_mask
            for who in (self._writer(package), session.provider)
        ):
            return 0
        if session.blind == "auto":
            near = self._bars.between(first - DAY, self._end)
            texts = {f"context {package.name!r}": package.instructions}
            if refusals := [*giveaways_in(texts, near, spec)]:
                raise RefusedError(*refusals)
        price = self._bars.close.item(max(self._bars.index(first) - 1, 0))
        return masking.symbol_mask(self._home, session.symbol, spec, price).offset
