"""The evidence in words, the same on every face."""

from collections.abc import Iterable
from typing import NamedTuple

from cortiq.analysis.contamination import Memory
from cortiq.analysis.inference import best_of
from cortiq.analysis.recall import CAN_BE_PROBED
from cortiq.analysis.verdict import (
    FEWEST_TRADES,
    MOST_PCT,
    TOLERATED_PCT,
    Topic,
    chance,
    percent,
    shares,
)
from cortiq.analysis.what_if import Change, WhatIfResult
from cortiq.wording import counted, dollars
from services.facade.results import Assessment, Report
from services.facade.times import format_time
from ui.presenters.amounts import UNDEFINED, number

HELD_FIXED = (
    "The recorded decisions are held fixed: no model is asked again, "
    "though it might have decided otherwise."
)
NO_ADVICE = "This describes one replay of the past. It is not investment advice."
MEMORY_LABELS: dict[Memory, str] = {
    "unseen": "Unseen",
    "after_cutoff": "After the cut-off",
    "masked": "Masked",
    "exposed": "Exposed",
    "no_memory": "No memory",
}
_MEMORY_NOTES: dict[Memory, str] = {
    "unseen": "Each decision was made before the candles that followed it existed.",
    "after_cutoff": "The period begins after the last day that the model's training covers.",
    "masked": (
        "The model saw no dates, no names or figures of releases, and prices shifted by a round "
        "offset. It may still recognise the shape of a famous move."
    ),
    "exposed": (
        "A model could tell which period this is, from real dates and prices or from its context, "
        'and the period is not known to be after its training cut-off. Set blind to "auto", heed '
        "any warning on context, or choose a later period."
    ),
    "no_memory": "Fixed rules have no training data.",
}


class Section(NamedTuple):
    """The figures behind one finding of the verdict, and a note on how to read them."""

    topic: Topic
    title: str
    figures: dict[str, str]
    note: str


def sections(assessed: Assessment) -> list[Section]:
    """One for each finding of the verdict."""
    writers = {
        "challenge": _challenge,
        "trades": _trades,
        "luck": _luck,
        "period": _period,
        "holdout": _holdout,
        "costs": _costs,
        "memory": _memory,
        "quality": _quality,
        "inputs": _inputs,
        "checks": _checks,
    }
    return [writers[finding.topic](assessed) for finding in assessed.verdict.findings]


def describe(change: Change) -> str:
    parts = (
        change.spread and f"spread +{counted(change.spread, 'point')}",
        change.slippage and f"slippage +{counted(change.slippage, 'point')}",
        change.spread_pct and f"spread +{change.spread_pct}%",
        change.slippage_pct and f"slippage +{change.slippage_pct}% of the spread",
        change.commission is not None and f"commission {change.commission:g} a lot and side",
        change.delay and f"{counted(change.delay, 'minute')} late",
        change.optimistic and "ambiguous bars the other way",
    )
    return ", ".join(part for part in parts if part).capitalize() or "As recorded"


def what_if_table(assessed: Assessment, more: Iterable[WhatIfResult] = ()) -> list[tuple[str, ...]]:
    """The headings, the run as it was, and a row for each change."""
    m = assessed.metrics
    return [
        ("What if", f"Net profit ({assessed.currency})", "Difference", "Trades", "Entries lost"),
        ("As recorded", f"{m.net_profit:+z,.2f}", "", f"{m.trades:,}", ""),
        *(
            (
                describe(each.change),
                f"{each.net_profit:+z,.2f}",
                f"{each.net_profit - m.net_profit:+z,.2f}",
                f"{each.trades:,}",
                f"{each.entries_lost:,}",
            )
            for each in (*assessed.evidence.what_if, *more)
        ),
    ]


def _money(report: Report, value: float | None) -> str:
    return number(value, "+z,.2f", f" {report.currency}")


def _challenge(assessed: Assessment) -> Section:
    result = assessed.challenge
    assert result
    figures = {"Outcome": result.outcome.capitalize(), "Trading days": f"{result.trading_days:,}"}
    if result.time and result.rule:
        figures |= {
            "Decided at": format_time(result.time),
            "By the rule": result.rule.capitalize(),
            "Equity at its worst then": number(result.equity, unit=f" {assessed.currency}"),
        }
    note = (
        "The rules apply to equity at each minute's worst price, and the first that is reached "
        "ends the run. Passing shows no skill by itself: with a target of 8% and a loss limit of "
        "10%, a coin toss that pays no costs passes more often than it fails."
    )
    return Section("challenge", "Did it pass the challenge?", figures, note)


def _trades(assessed: Assessment) -> Section:
    evidence = assessed.evidence
    span = evidence.expectancy
    figures = {
        "Positions": f"{evidence.positions:,}",
        "Independent trades": f"{evidence.independent_trades:,}",
        "Expectancy": _money(assessed, assessed.metrics.expectancy),
        "Its 95% interval": (
            f"{span.low:+z,.2f} to {_money(assessed, span.high)}" if span else UNDEFINED
        ),
        "Detectable win rate": number(evidence.detectable_win_rate, ".0f", "%"),
    }
    note = (
        "Partial closes are one position, and positions that moved together count for less. "
        f"A verdict takes {FEWEST_TRADES} independent trades. While the interval holds zero, "
        "the average trade may as well be a loss as a gain. A trader with the detectable win rate, "
        "before costs and with wins as large as losses, beats chance in 4 of 5 tests this long. "
        "A smaller edge is often missed, so failing does not show that there is none."
    )
    return Section("trades", "What can these trades show?", figures, note)


def _luck(assessed: Assessment) -> Section:
    evidence = assessed.evidence
    luck, sharpe, tries = evidence.luck, evidence.sharpe, evidence.tries
    assert luck
    figures = {
        "This run": _money(assessed, luck.net),
        "Median random trader": _money(assessed, luck.median),
        "9 in 10 of them": f"{luck.low:+z,.2f} to {_money(assessed, luck.high)}",
        "p-value": chance(luck.p_value),
        f"p-value, buying {luck.buy_share:.0%} of the time": chance(luck.p_value_same_bias),
        "Tries on this period": f"{tries.total:,} ({counted(tries.versions, 'version')})",
    }
    if tries.total > 1:
        figures["p-value for the best of them"] = chance(best_of(luck.worse_p_value, tries.total))
    figures |= {
        "Sharpe": number(assessed.metrics.sharpe),
        "Deflated Sharpe": number(sharpe.deflated if sharpe else None),
        "Confidence that it is above 0": number(sharpe.probability if sharpe else None, ".0%"),
    }
    note = (
        f"{luck.traders:,} seeded random traders make as many trades, with this run's hours, "
        "sizes, widest stops, targets, holding times and costs. The p-value is the share that did "
        "as well, in profit or in risk-adjusted profit. Every session tried on this symbol and "
        "period counts, deleted runs too. The deflated Sharpe ratio is less what the best of as "
        "many worthless tries would show. Both go by daily returns; MetaTrader works its Sharpe "
        "ratio out another way, so it cannot be compared with these."
    )
    return Section("luck", "Better than chance?", figures, note)


def _period(assessed: Assessment) -> Section:
    whole = assessed.evidence.whole
    assert whole
    figures = {
        "From": format_time(whole.start),
        "To": format_time(whole.end),
        "Its net profit": _money(assessed, whole.net_profit),
        "Its p-value": UNDEFINED if whole.p_value is None else chance(whole.p_value),
    }
    if whole.p_value is not None and (tries := assessed.evidence.tries.total) > 1:
        figures[f"as the best of {tries} tries"] = chance(best_of(whole.p_value, tries))
    note = (
        "Even a coin toss has a good stretch. So where the same session has played a longer period "
        "that overlaps this one, this run can pass only if that one beats chance with a profit."
    )
    return Section("period", "Part of a longer period?", figures, note)


def _holdout(assessed: Assessment) -> Section:
    held_out = assessed.evidence.held_out
    assert held_out
    figures = {"Held out from": format_time(held_out.start), "Openings": f"{held_out.openings:,}"}
    note = (
        "A session cannot have been fitted to candles that no run has seen. Each other version, "
        "period or set of replies that reaches them is an opening, also if its run was deleted or "
        "came before the seal. The p-value must hold for the best of them all."
    )
    return Section("holdout", "On unseen candles?", figures, note)


def _costs(assessed: Assessment) -> Section:
    evidence, m = assessed.evidence, assessed.metrics
    figures = {
        "Net profit": _money(assessed, m.net_profit),
        "Cost of the replies used": dollars(assessed.calls.used_cost),
        "Paid by this run": dollars(m.model_cost),
        "After model cost": _money(assessed, m.net_after_model_cost),
        "Usual spread": _usual_spread(assessed),
    }
    if limit := evidence.break_even:
        figures["Profit is gone at spread"] = f"+{limit.added_spread}"
        commission = f"+{limit.commission:,g} {assessed.currency} a lot and side"
        figures["or, at these sizes, at commission"] = commission
    return Section("costs", "Survives costs?", figures, HELD_FIXED)


def _usual_spread(assessed: Assessment) -> str:
    if spreads := assessed.evidence.usual_spreads.values():
        return f"{min(spreads):,} to {counted(max(spreads), 'point')}, by symbol"
    return counted(assessed.evidence.usual_spread, "point")


def _memory(assessed: Assessment) -> Section:
    figures = {"Model": assessed.model, "Period": MEMORY_LABELS[assessed.memory]}
    note = _MEMORY_NOTES[assessed.memory]
    if probe := assessed.evidence.probe:
        for way, recall in {"masked": probe.masked, "unmasked": probe.unmasked}.items():
            for what, score in {"Dates": recall.dates, "Next days": recall.directions}.items():
                right = f"{score.right} of {score.answered} right, p {chance(score.p_value)}"
                figures[f"{what}, {way}"] = right
        if probe.run_id != assessed.id:
            figures["Probed in run"] = probe.run_id
        note += " The probe finds strong recall of daily candles, and can miss a faint one."
    elif assessed.memory in CAN_BE_PROBED:
        note += f" A probe asks the model what it remembers: `cortiq probe {assessed.id}`."
    return Section("memory", "Could it be memory?", figures, note)


def _quality(assessed: Assessment) -> Section:
    m, evidence = assessed.metrics, assessed.evidence
    counts = {
        "error cycles": f"{m.error_cycles:,} of {counted(m.cycles, 'cycle')}",
        "data gaps": counted(evidence.missing_minutes or 0, "minute"),
        "ambiguous fills": f"{m.ambiguous_fills:,} in {counted(m.trades, 'trade')}",
    }
    figures = {
        name.capitalize(): f"{counts[name]} ({percent(share)})"
        for name, share in shares(m, evidence).items()
    }
    note = (
        "An error cycle did nothing, no level is reached inside a gap, and an ambiguous fill is "
        f"booked against the trade. Above {TOLERATED_PCT}%, any of them casts doubt on the result."
    )
    return Section("quality", "Sound replies, data and fills?", figures, note)


def _inputs(assessed: Assessment) -> Section:
    figures = {
        name[0].upper() + name[1:]: f"unavailable in {share:.3g}% of prompts"
        for name, share in assessed.evidence.unavailable.items()
    }
    note = (
        "An indicator needs candles from before the period, and the calendar has to be imported "
        f"for it. A run cannot pass where over {MOST_PCT}% of its prompts lacked either."
    )
    return Section("inputs", "Did the model get its data?", figures, note)


def _checks(assessed: Assessment) -> Section:
    note = (
        "Checks ask the model about situations whose right answer is known. Without them, a result "
        "may come from something other than the playbooks. Start them in the session's Checks "
        "panel, or with `cortiq checks init`."
    )
    of_the_session = assessed.gate and assessed.gate["passed"]
    figures = {"Checks": "not run on this variant" if of_the_session else "none"}
    return Section("checks", "Was it checked?", figures, note)
