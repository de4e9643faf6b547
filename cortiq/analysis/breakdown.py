"""Where a run's profit and loss came from. It needs only the stored trades.

Nothing here but `calendar` holds a date or a price, so the rest gives no masked period away.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from cortiq.analysis.inference import LEVEL, best_of
from cortiq.analysis.metrics import rounded
from cortiq.analysis.noise import episodes, p_value_of_gain, p_values_by_shuffling
from cortiq.analysis.rows import TradeRow
from cortiq.market.clock import DAY, HOUR, WEEKDAYS, Clock, naive, weekdays
from cortiq.records import Record
from cortiq.session.session import Session

if TYPE_CHECKING:
    from pandas import DataFrame

Dimension = Literal["playbook", "symbol", "side", "exit", "hour", "weekday"]
DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
UNNAMED = "Not named"
# A group is tested only where it, and the rest, have this many positions.
FEWEST_TO_TEST = 10
# Results in R are rounded to this step, and those beyond the ends count at the ends.
R_STEP, LOWEST_R, HIGHEST_R = 0.5, -3, 5


class Group(Record):
    """Some of a run's positions. `net` is in the account's currency, `win_rate` in percent."""

    label: str
    trades: int
    net: float
    win_rate: float | None = None
    average_r: float | None = None
    # The positions' `order`, by which a trade list is filtered.
    orders: tuple[int, ...] = ()
    # That any of the run's groups differs so much from the rest by chance. None if not tested.
    p_value: float | None = None
    # How it differs from the other positions. None where it may be noise.
    stands_out: Literal["better", "worse"] | None = None


class Excursion(Record):
    """The most that a position was ahead and behind, and its net, in the account's currency."""

    order: int
    best: float
    worst: float
    net: float
    # What its first stop put at risk. None with no stop, or a result too near 0 R to tell it from.
    risk: float | None = None


class Breakdown(Record):
    """A run's positions, grouped in every way."""

    # Hours and weekdays are those of the entry. Exits are not tested: a stop loses by design.
    by: dict[Dimension, list[Group]]
    # By the broker's day, as YYYY-MM-DD. Each part of a position counts on the day it closed.
    calendar: list[Group]
    # By result in R. Positions with no stop are in none.
    r_multiples: list[Group]
    excursions: list[Excursion]


def break_down(trades: Sequence[TradeRow], session: Session, clock: Clock) -> Breakdown:
    """Hours and weekdays are on `clock`."""
    if not trades:
        nothing: dict[Dimension, list[Group]] = {name: [] for name in DIMENSIONS}
        return Breakdown(by=nothing, calendar=[], r_multiples=[], excursions=[])
    parts = _parts(trades, session)
    positions = _positions(parts, clock)
    by = {name: _groups(positions, name) for name in DIMENSIONS}
    by["weekday"].sort(key=lambda group: WEEKDAYS.index(group.label))
    days = parts.groupby(["day", "order"], as_index=False).agg(net=("net", "sum"))
    return Breakdown(
        by=_tested(by, positions),
        calendar=_groups(days.assign(r=np.nan), "day"),
        r_multiples=_r_multiples(positions),
        excursions=_excursions(positions),
    )


def _parts(trades: Sequence[TradeRow], session: Session) -> "DataFrame":
    # It is slow to import, and the window needs the records above as it starts.
    import pandas as pd

    parts = pd.DataFrame(map(vars, trades))
    # A model may spell a name its own way, or give none where there is only one playbook.
    names = {playbook.name.casefold(): playbook.name for playbook in session.playbooks}
    unnamed = session.playbooks[0].name if len(names) == 1 else UNNAMED
    days = session.broker.walls(parts["close_time"].to_numpy()) // DAY * DAY
    return parts.assign(
        playbook=[
            names.setdefault(each.playbook.casefold(), each.playbook) if each.playbook else unnamed
            for each in trades
        ],
        symbol=[each.symbol or session.symbol for each in trades],
        exit=[each.exit_rule or each.exit_reason for each in trades],
        day=[naive(day).date().isoformat() for day in days.tolist()],
        r_by_lots=parts["r"].astype(float) * parts["lots"],
    )


def _positions(parts: "DataFrame", clock: Clock) -> "DataFrame":
    """A position's exit is that of its last part."""
    by_order = parts.groupby("order")
    positions = by_order.agg(
        playbook=("playbook", "first"),
        symbol=("symbol", "first"),
        side=("side", "first"),
        exit=("exit", "last"),
        opened=("open_time", "first"),
        closed=("close_time", "last"),
        net=("net", "sum"),
        best=("mfe", "sum"),
        worst=("mae", "sum"),
    ).round(2)
    opened = clock.walls(positions["opened"].to_numpy())
    return positions.assign(
        r=by_order["r_by_lots"].sum(min_count=1) / by_order["lots"].sum(),
        hour=[f"{hour:02}:00" for hour in (opened % DAY // HOUR).tolist()],
        weekday=[WEEKDAYS[day] for day in weekdays(opened).tolist()],
    ).reset_index()


def _groups(positions: "DataFrame", column: str) -> list[Group]:
    return [_group(str(label), own) for label, own in positions.groupby(column)]


def _group(label: str, positions: "DataFrame") -> Group:
    nets, in_r = positions["net"].round(2), positions["r"].dropna()
    return Group(
        label=label,
        trades=len(nets),
        net=round(float(nets.sum()), 2) + 0.0,
        win_rate=round(100 * float((nets > 0).mean()), 2) if len(nets) else None,
        average_r=rounded(float(in_r.mean()), 3) if len(in_r) else None,
        orders=tuple(positions["order"].tolist()),
    )


def _excursions(positions: "DataFrame") -> list[Excursion]:
    risks = (positions["net"] / positions["r"]).where(positions["r"].abs() >= 0.01).round(2)
    table = positions[["order", "best", "worst", "net"]].assign(risk=risks.replace({np.nan: None}))
    return [*map(Excursion.model_validate, table.to_dict("records"))]


def _r_multiples(positions: "DataFrame") -> list[Group]:
    steps = (positions["r"].clip(LOWEST_R, HIGHEST_R) / R_STEP).round()
    if steps.isna().all():
        return []
    ends: dict[float, str] = {LOWEST_R: " or less", HIGHEST_R: " or more"}
    return [
        _group(
            f"{step * R_STEP:{'+' if step else ''}g} R{ends.get(step * R_STEP, '')}",
            positions[steps == step],
        )
        for step in range(int(steps.min()), int(steps.max()) + 1)
    ]


def _tested(
    by: dict[Dimension, list[Group]], positions: "DataFrame"
) -> dict[Dimension, list[Group]]:
    """Shuffling is exact for lopsided results, but takes positions as independent and alike. The
    test by episodes does neither, so a group must pass both."""
    tested = [
        (name, group.label)
        for name, groups in by.items()
        for group in groups
        if name != "exit" and min(group.trades, len(positions) - group.trades) >= FEWEST_TO_TEST
    ]
    if not tested:
        return by
    flags = np.array([positions[name] == label for name, label in tested])
    nets = positions["net"].to_numpy()
    episode = episodes(positions["opened"].to_numpy(), positions["closed"].to_numpy())
    found: dict[tuple[Dimension, str], dict[str, object]] = {}
    for key, own, shuffled in zip(tested, flags, p_values_by_shuffling(nets, flags), strict=True):
        lead = (own - own.mean()) * (nets - nets.mean())
        either_way = 2 * p_value_of_gain(lead * np.sign(lead.sum()), episode)
        p_value = max(float(shuffled), best_of(min(either_way, 1), len(tested)))
        way = "better" if lead.sum() > 0 else "worse"
        found[key] = {"p_value": round(p_value, 4), "stands_out": way if p_value <= LEVEL else None}
    return {
        name: [group.model_copy(update=found.get((name, group.label))) for group in groups]
        for name, groups in by.items()
    }
