"""Where a result came from, in words that are the same on every face."""

from statistics import quantiles

from cortiq.analysis.breakdown import FEWEST_TO_TEST, Breakdown, Dimension, Group
from cortiq.analysis.exits import Attribution
from cortiq.analysis.inference import LEVEL
from cortiq.errors import refusal
from cortiq.wording import counted, dollars
from services.facade.results import Report
from ui.presenters.amounts import number
from ui.presenters.decisions import EXITS

HEADINGS = ("Trades", "Net", "Win rate", "Mean R", "Against the rest")
NOISE_NOTE = (
    "Cut any run in this many ways and some group looks bad by luck. Only a group that luck would "
    "rarely give is called better or worse. To drop one that is noise is to fit the past."
)
ATTRIBUTION_NOTE = (
    "Entries is what the same fills make before costs, each left alone with its first stop and "
    "target. Management is what moved levels, early closes and managed rules changed."
)


def label(dimension: Dimension, group: Group) -> str:
    return EXITS[group.label] if dimension == "exit" else group.label


def cells(dimension: Dimension, group: Group) -> tuple[str, ...]:
    """Its label, and a text for each of the `HEADINGS`."""
    return (
        label(dimension, group),
        f"{group.trades:,}",
        f"{group.net:+z,.2f}",
        number(group.win_rate, ".0f", "%"),
        number(group.average_r, "+z.2f"),
        standing(dimension, group),
    )


def standing(dimension: Dimension, group: Group) -> str:
    if group.p_value is not None:
        return (group.stands_out or "noise").capitalize()
    return "Too few" if dimension != "exit" and group.trades < FEWEST_TO_TEST else ""


def selection(dimension: Dimension, group: Group) -> str:
    """What a trade list that is filtered to the group shows."""
    return f"{dimension.capitalize()}: {label(dimension, group)}"


def find_group(found: Breakdown, typed: str) -> Group:
    """By BY=GROUP, such as `exit=Stop loss`, `hour=9` or `day=2024-03-04`."""
    by, _, wanted = (part.strip().casefold() for part in typed.partition("="))
    named: dict[str, dict[str, Group]] = {
        name: {label(name, group): group for group in groups} for name, groups in found.by.items()
    }
    named["day"] = {day.label: day for day in found.calendar}
    if by not in named:
        remedy = f"Write BY=GROUP, where BY is one of {', '.join(named)}."
        raise refusal("invalid_field", f"{typed!r} names no group of trades.", remedy)
    wanted = f"{wanted:0>2}:00" if by == "hour" and wanted.isdigit() else wanted
    for name, group in named[by].items():
        if wanted in (name.casefold(), group.label.casefold()):
            return group
    remedy = f"Use one of: {', '.join(named[by])}."
    raise refusal("invalid_field", f"No trade matches {typed!r}.", remedy)


def groups_sentence(found: Breakdown) -> str:
    marked = [
        f"{name} {group.label} did {group.stands_out} ({group.net:+z,.2f} in {group.trades:,})"
        for name, groups in found.by.items()
        for group in groups
        if group.stands_out
    ]
    if marked:
        return f"More than noise, against the other trades: {'; '.join(marked)}."
    if any(group.p_value is not None for groups in found.by.values() for group in groups):
        return (
            "No playbook, symbol, side, hour or weekday differs from the rest by more than noise."
        )
    return f"There are too few trades to tell groups apart: each needs {FEWEST_TO_TEST}."


def attribution_sentence(split: Attribution, report: Report) -> str:
    def money(value: float) -> str:
        return f"{abs(value):,.2f} {report.currency}"

    entries = f"the entries {'lost' if split.entries < 0 else 'earned'} {money(split.entries)}"
    managed = f"management {'took' if split.management < 0 else 'added'} {money(split.management)}"
    if not split.management:
        managed = "management changed nothing"
    elif split.management_p_value > LEVEL:
        managed += ", which may be noise"
    costs = f"costs {'added' if split.costs > 0 else 'took'} {money(split.costs)}"
    return f"Before costs {entries}; {managed}; {costs}."


def attribution_figures(split: Attribution, report: Report) -> dict[str, str]:
    amounts = {
        "Entries": split.entries,
        "Management": split.management,
        "Trading costs": split.costs,
        "Net profit": report.metrics.net_profit,
    }
    figures = {name: f"{amount:+z,.2f}" for name, amount in amounts.items()}
    return figures | {"Model's cost, on top": dollars(report.calls.used_cost)}


def excursion_figures(found: Breakdown) -> dict[str, str]:
    winners = [each for each in found.excursions if each.net > 0]
    losers = [each for each in found.excursions if each.net < 0 and each.risk]
    figures = {}
    if losers:
        ahead = sum(each.best >= (each.risk or 0) for each in losers)
        figures["Losers that were once 1 R ahead"] = f"{ahead:,} of {len(losers):,}"
    if best := sum(each.best for each in winners):
        figures["Winners kept, of their best"] = f"{sum(w.net for w in winners) / best:.0%}"
    if len(winners) >= FEWEST_TO_TEST:
        behind = quantiles((-each.worst for each in winners), n=10, method="inclusive")[-1]
        figures["9 in 10 winners were never behind by over"] = f"{behind:z,.2f}"
    return figures


def result_of(group: Group) -> str:
    return f"{group.net:+z,.2f} in {counted(group.trades, 'trade')}"


def most_telling(found: Breakdown) -> Dimension:
    """The grouping to show first: one with a group that stands out, else one with several."""

    def telling(name: Dimension) -> tuple[bool, bool]:
        return any(group.stands_out for group in found.by[name]), len(found.by[name]) > 1

    return max(found.by, key=telling)
