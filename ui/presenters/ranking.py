"""A comparison's variants: their table, their curves and the settings that set them apart."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from cortiq.analysis.ranking import Ranked, Ranking, overlaps, stretches
from cortiq.market.candles import Floats, Ints
from ui.presenters.amounts import UNDEFINED
from ui.presenters.comparison import Comparison, Entrant

HEADINGS = (
    *("Variant", "Runs", "Return", "Drawdown\nat day's end", "Independent\ntrades"),
    *("Luck does\nas well", "Behind\nthe first"),
)
MOST_POINTS = 3000
# In characters: the room for variants in a legend, and what each takes beside its name.
_LEGEND_LINE, _LEGEND_FIGURE = 90, 12
# They differ between the runs of one variant, or change no result.
_NO_SETTINGS = {
    *("From", "To", "Run: Fresh replies", "Run: Checks", "Run: Batch size"),
    *("Run: Days asked for at once", "Run: Price offset"),
}


class Setting(NamedTuple):
    """One value of a setting that differs, and who has it. `name` is only on its first row."""

    name: str
    variants: str
    value: str


def ranking_rows(ranking: Ranking) -> list[tuple[str, ...]]:
    return [
        (
            each.name if each.control else f"{place}. {each.name}",
            str(len(each.runs)),
            f"{each.return_pct:+z.2f}%",
            f"{each.max_drawdown_pct:.1f}%",
            f"{each.independent_trades:,}",
            _luck(each),
            _behind(each),
        )
        for place, each in enumerate(ranking.variants, 1)
    ]


def ranking_note(ranking: Ranking) -> str:
    who = f"the best of {ranking.tries} tries" if ranking.tries > 1 else "a trader"
    return (
        f"Periods are added up and repeats averaged. “Luck does as well” is how often {who} "
        "without skill would; 5% or less passes. Trades that were open together count as fewer "
        "independent ones. A run's own drawdown also counts the lows within each day."
    )


def legend_names(ranking: Ranking) -> dict[str, str]:
    """What a chart calls each variant: its place in the ranking, if the names would not fit."""
    fit = sum(len(each.name) + _LEGEND_FIGURE for each in ranking.variants) <= _LEGEND_LINE
    return {
        each.name: each.name if fit or each.control else f"No. {place}"
        for place, each in enumerate(ranking.variants, 1)
    }


def settings_rows(found: Comparison) -> list[Setting]:
    first_run: dict[str, int] = {}
    for index, each in enumerate(found.entrants):
        if not each.control:
            first_run.setdefault(each.variant, index)
    places = {each.name: str(n) for n, each in enumerate(found.answer.ranking.variants, 1)}
    rows = []
    for name, values in found.settings.items():
        holders = defaultdict(list)
        for variant, index in first_run.items():
            holders[values[index] or "not set"].append(variant)
        if len(holders) < 2 or name in _NO_SETTINGS or _follows(found, name):
            continue
        for row, (value, variants) in enumerate(holders.items()):
            who = "; ".join(variants)
            if len(variants) > 2 and places.keys() >= set(variants):
                who = "Variants " + ", ".join(sorted(map(places.__getitem__, variants), key=int))
            rows.append(Setting("" if row else name, who, value))
    return rows


def percent_curves(entrants: list[Entrant]) -> tuple[Ints, dict[str, Floats], Floats | None]:
    """The times, each variant's return so far, and buy-and-hold's if there is just one symbol."""
    played = [each for each in entrants if each.equity.time]
    times = np.unique([time for each in played for time in each.equity.time]).astype(np.int64)
    times = times[:: len(times) // MOST_POINTS + 1]

    def pooled(group: list[Entrant], series: str) -> Floats:
        total = np.zeros(len(times))
        for stretch in stretches(each.period for each in group):
            runs = [each for each in group if overlaps(each.period, stretch)]
            total += np.mean([_percent(each, series, times) for each in runs], axis=0)
        return total

    groups = defaultdict(list)
    for each in played:
        groups[each.variant].append(each)
    one_market = len({each.report.symbol for each in played}) == 1
    held = pooled(next(iter(groups.values())), "buy_and_hold") if one_market else None
    return times, {name: pooled(group, "equity") for name, group in groups.items()}, held


def _percent(entrant: Entrant, series: str, times: Ints) -> Floats:
    made = 100 * (np.array(getattr(entrant.equity, series)) / entrant.report.capital - 1)
    return np.asarray(np.interp(times, entrant.equity.time, made, left=0))


def _follows(found: Comparison, name: str) -> bool:
    """Whether it only repeats what another symbol, or a study's other value, brings with it."""
    if found.of_study:
        return name not in ("Symbol", "Provider: Model") and not name.startswith("Parameters")
    return "Symbol" in found.settings and name.startswith("Symbol ")


def _luck(variant: Ranked) -> str:
    p_value = variant.p_value if variant.control else variant.p_value_of_best
    if p_value is None:
        return UNDEFINED
    return "< 0.1%" if p_value < 0.001 else f"{p_value:.1%}"


def _behind(variant: Ranked) -> str:
    if not (gap := variant.behind):
        return ""
    if not gap.days:
        return UNDEFINED
    return f"{gap.lead:z.2f}%" + ("" if gap.high is None else f" ±{gap.high - gap.lead:.2f}")
