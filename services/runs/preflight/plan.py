"""Checks a request and freezes what its run would use. It starts and spends nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from cortiq.analysis.contamination import Contamination, Memory, unmaskable
from cortiq.engine import preflight, several_symbols
from cortiq.errors import Notice, RefusedError
from cortiq.market.conversion import for_account
from cortiq.market.exchange_rates import reference_rates
from cortiq.market.gaps import Gap, find_gaps
from cortiq.market.readings import MOST_WARM_UP_BARS
from cortiq.session.overrides import overridden
from cortiq.session.parameters import Value, resolve
from cortiq.session.provider import Provider
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from services.context import coverage
from services.context.artifacts import pinned_artifacts
from services.context.coverage import Coverage, Schedule
from services.data.broker_account import with_broker_stop_out
from services.data.catalogue import CONTEXT, gaps_in
from services.data.holdout import guard_holdout, seals_before
from services.library.documents import find_session
from services.llm import masking
from services.llm.budget import unpriced_under_cap
from services.llm.keys import key_for
from services.llm.prices import price_of, with_user_price
from services.runs.checks_gate import gate_with_overrides
from services.runs.days_ahead import MAX_CONCURRENCY
from services.runs.economy import economy_refusals
from services.runs.preflight import confirm, market
from services.runs.preflight.request import RunRequest
from services.runs.preflight.sources import check_sources
from services.runs.preflight.window import read_window
from services.runs.settings import RunSettings, load_references, load_scenario
from services.store.home import Home
from services.store.market import StoredSymbol, get_symbol

# The most exposed symbol decides for the run.
_WORST_FIRST: tuple[Memory, ...] = ("exposed", "masked", "after_cutoff", "no_memory")


@dataclass
class Findings:
    """What speaks against a run, or against one of its symbols."""

    refusals: list[Notice] = field(default_factory=list, kw_only=True)
    warnings: list[Notice] = field(default_factory=list, kw_only=True)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Note a refusal and go on, so that the user gets them all at once."""
        try:
            yield
        except RefusedError as error:
            self.refusals += error.refusals


@dataclass
class SymbolPlan:
    """One symbol, frozen as it would be for a run of its own."""

    settings: RunSettings
    scenario: Scenario
    gaps: list[Gap]
    coverage: Coverage | None


@dataclass
class Plan(Findings):
    """Each part is there as far as the refusals allowed it to be worked out."""

    request: RunRequest
    # As it is stored, or in its file.
    written: Session | None = None
    # With the overrides; the frozen one also has the price from Settings.
    session: Session | None = None
    settings: RunSettings | None = None
    # All of the session's, in its order, or none.
    symbols: dict[str, SymbolPlan] = field(default_factory=dict)
    window: tuple[int, int] | None = None
    gate: dict[str, Any] | None = None
    # By symbol: where each held-out period begins that the run would open.
    opened: dict[str, int] = field(default_factory=dict)

    @property
    def scenarios(self) -> list[Scenario]:
        return [each.scenario for each in self.symbols.values()]

    def ready(self) -> tuple[RunSettings, list[Scenario]]:
        if self.refusals or not self.settings:
            raise RefusedError(*self.refusals)
        return self.settings.model_copy(update={"warnings": tuple(self.warnings)}), self.scenarios


def plan(home: Home, request: RunRequest) -> Plan:
    wrong = dict(_out_of_range(request))
    # The usual value stands in for a wrong one, so that all else can still be checked.
    request = replace(request, **{name: getattr(RunRequest, name) for name in wrong})
    made = Plan(request, refusals=[*wrong.values()])
    if request.pilot and request.fresh:
        message = "pilot: a run that reuses no earlier replies would pay for its pilot twice."
        made.refusals.append(Notice("invalid_field", message, "Leave out pilot or fresh."))
    with made.collecting():
        made.window = read_window(request.start, request.end)
    with made.collecting():
        given = request.session
        made.written = given if isinstance(given, Session) else find_session(home, given)
        made.session = overridden(made.written, request.overrides)
    if not (made.written and (session := made.session)):
        return made
    made.refusals += [*preflight.session_faults(session), *coverage.unpinned(session)]
    made.refusals += several_symbols.ranking_faults(session)
    made.warnings += several_symbols.screen_warnings(session)
    made.warnings += preflight.session_warnings(session)
    if request.economy:
        made.refusals += economy_refusals(session)
    checked = gate_with_overrides(home, made.written, session, request.variant_of)
    made.gate = checked.record()
    made.refusals += checked.refusals
    with made.collecting():
        key_for(session.provider)
    parameters = resolve(session.parameters, {})
    with made.collecting():
        parameters = resolve(session.parameters, request.parameters)
    with made.collecting():
        symbols = _stored_symbols(home, session)
        if made.window:
            _guard_holdouts(home, made, session, made.window[1])
            several_symbols.check_size(session, *made.window)
            priced = with_user_price(home, session.provider)
            frozen = with_broker_stop_out(home, session).replace(provider=priced)
            alone = {
                name: settings_alone(home, request, frozen, parameters, symbol, made.window)
                for name, symbol in symbols.items()
            }
            _freeze(home, made, alone[session.all_symbols[0]].with_symbols(alone), symbols)
    if request.confirm is not None and made.settings:
        made.refusals += confirm.changes(request, made.settings, made.scenarios)
    return made


def _guard_holdouts(home: Home, made: Plan, session: Session, end: int) -> None:
    names = (*session.all_symbols, *session.references)
    if not made.request.open_holdout:
        return guard_holdout(home, names, end)
    made.opened = seals_before(home, names, end)
    if made.opened:
        message = f"This run opens the held-out period of {', '.join(made.opened)}."
        remedy = "Each opening is counted, and only the first is on unseen candles."
        return made.warnings.append(Notice("holdout_opened", message, remedy))
    message = "No held-out period is opened, as none lies within the period."
    return made.warnings.append(Notice("no_holdout", message))


def _stored_symbols(home: Home, session: Session) -> dict[str, StoredSymbol]:
    symbols, findings = {}, {name: Findings() for name in session.all_symbols}
    for name, found in findings.items():
        with found.collecting():
            symbols[name] = get_symbol(home, name)
    if refusals := several_symbols.of_all_symbols({n: f.refusals for n, f in findings.items()}):
        raise RefusedError(*refusals)
    return symbols


def _freeze(
    home: Home, made: Plan, settings: RunSettings, symbols: dict[str, StoredSymbol]
) -> None:
    session, planned = settings.session, dict[str, SymbolPlan]()
    shown = market.references(home, session, settings.start, settings.end)
    settings = settings.model_copy(update={"references": shown})
    references = load_references(home, settings)
    for each in references:
        made.warnings += several_symbols.check_reference(each)
    findings = {name: Findings() for name in symbols}
    for name, found in findings.items():
        with found.collecting():
            scenario = replace(load_scenario(home, settings, name), references=references)
            if own := _freeze_symbol(home, found, settings.on(name), scenario, symbols[name]):
                planned[name] = own
    made.refusals += several_symbols.of_all_symbols({n: f.refusals for n, f in findings.items()})
    made.warnings += several_symbols.of_all_symbols({n: f.warnings for n, f in findings.items()})
    if len(planned) < len(symbols):
        return
    if uncapped := unpriced_under_cap(session.provider, made.request.max_cost):
        made.refusals.append(uncapped)
    else:
        made.warnings += _unpriced(session.provider, made.request.max_tokens)
    memory = min((each.settings.memory for each in planned.values()), key=_WORST_FIRST.index)
    settings = settings.with_symbols({name: each.settings for name, each in planned.items()})
    most_masked = max((each.scenario for each in planned.values()), key=lambda s: s.mask_offset)
    for each in most_masked.references:
        name = each.session.symbol
        shown[name] = shown[name].model_copy(update={"mask_offset": each.mask_offset})
    frozen = {"memory": memory, "gate": made.gate, "references": shown}
    made.settings = settings.model_copy(update=frozen)
    made.symbols = planned
    made.refusals += several_symbols.screen_faults(made.scenarios)


def _freeze_symbol(
    home: Home, found: Findings, settings: RunSettings, scenario: Scenario, symbol: StoredSymbol
) -> SymbolPlan | None:
    session, start, end = settings.session, settings.start, settings.end
    held = (symbol.months[0].first, symbol.months[-1].last) if symbol.months else None
    preflight.check_covered(scenario, held)
    with found.collecting():
        preflight.check_convertible(scenario)
    refusals, warnings = check_sources(home, scenario, symbol)
    found.refusals += refusals
    found.warnings += warnings
    pinned = pinned_artifacts(home, session, start, end)
    artifacts = [each.artifact for each in pinned]
    covered = None
    if session.context:
        covered = Schedule(session, scenario.bars.time, start, end).coverage(artifacts)
        found.refusals += coverage.refusals(covered)
        found.warnings += coverage.warnings(covered)
    if not session.data_package:
        return None
    # A short window cannot show the trading hours by itself.
    short = end - start < CONTEXT
    gaps = (
        gaps_in(home, symbol.name, start, end)
        if short
        else find_gaps(scenario.bars.time, start, end)
    )
    found.refusals += preflight.too_few_candles(scenario, gaps)
    found.warnings += market.warnings(home, scenario, gaps)
    found.warnings += market.missing_spreads(home, settings, scenario)
    written = [each.provenance for each in pinned]
    contamination = Contamination(session, start, masking.cutoffs(home), written)
    found.warnings += contamination.exposures()
    scenario = replace(scenario, artifacts=artifacts)
    scenario = masking.with_mask(home, scenario, contamination.needs_mask)
    frozen = {
        "memory": contamination.memory,
        "mask_offset": scenario.mask_offset,
        "artifacts": scenario.artifacts,
        "coverage": covered and covered.model_dump(mode="json"),
    }
    found.refusals += unmaskable(scenario)
    return SymbolPlan(settings.model_copy(update=frozen), scenario, gaps, covered)


def _unpriced(provider: Provider, max_tokens: int) -> Iterator[Notice]:
    if not price_of(provider):
        yield Notice(
            "unpriced_model",
            f"No price is known for {provider.model}, so its cost is unknown "
            f"and the cap is {max_tokens:,} tokens.",
            "Give the provider a price to cap it in dollars.",
        )


def settings_alone(
    home: Home,
    request: RunRequest,
    session: Session,
    parameters: dict[str, Value],
    symbol: StoredSymbol,
    window: tuple[int, int],
) -> RunSettings:
    """As they would be for a run of one symbol."""
    start, end = window
    # Without a data package, one bar is enough to tell whether the period is covered.
    warm_up = session.package.warm_up_bars if session.data_package else 1
    months = symbol.months_for(start, end, warm_up)
    reachable = symbol.months_for(start, end, MOST_WARM_UP_BARS)
    return RunSettings(
        session=session,
        parameters=parameters,
        spec=for_account(symbol.spec, session.account.currency),
        start=start,
        end=end,
        capital=round(request.capital, 2),
        max_cycles=request.max_cycles,
        batch_size=request.batch_size,
        concurrency=request.concurrency,
        fresh=request.fresh,
        repeat=request.repeat,
        overrides=dict(request.overrides),
        stop_early=request.stop_early,
        pilot=request.pilot,
        months=months,
        earlier_months=tuple(file for file in reachable if file not in months),
        warm_up_bars=warm_up,
        longer_history=dict(symbol.longer),
        conversion=market.conversion(home, symbol, session.account.currency, start, end),
        reference_rates=reference_rates(symbol.spec, session.account.currency, start, end) or None,
        fills_missing_spreads=session.costs.spread == "recorded",
        calendar=market.calendar(home, session, symbol.spec, start, end),
    )


def _out_of_range(request: RunRequest) -> Iterator[tuple[str, Notice]]:
    for name, lowest, highest in (
        ("capital", preflight.MIN_CAPITAL, preflight.MAX_CAPITAL),
        ("max_cycles", 1, 10**7),
        ("max_cost", 0, 10**12),
        ("max_tokens", 0, 10**12),
        ("batch_size", 1, 10**9),
        ("concurrency", 1, MAX_CONCURRENCY),
    ):
        value = getattr(request, name)
        if value is not None and (fault := preflight.out_of_range(name, value, lowest, highest)):
            yield name, fault
