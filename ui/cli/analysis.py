"""`cortiq why`, `exits` and `outlook`."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from cortiq.errors import CortiqError
from ui.cli import options
from ui.cli.output import AsJson, figures_table, out, print_json, table_of

if TYPE_CHECKING:
    from cortiq.analysis.breakdown import Breakdown, Group

app = typer.Typer()

BAR_WIDTH = 40


@app.command()
def why(run_id: options.RunId, as_json: AsJson = False) -> None:
    """Show where a run's profit and loss came from, and what is noise. It calls no model."""
    from cortiq.analysis.breakdown import break_down
    from cortiq.market.clock import clock
    from services.facade.analysis import analysed
    from services.facade.results import StoredRun
    from services.facade.storage import Home
    from services.facade.times import local_zone
    from ui.presenters import losses

    home, zone = Home(), local_zone().key
    stored = StoredRun(home, run_id)
    found = break_down(stored.results.trades, stored.settings.session, clock(zone))
    try:
        split, lacking = analysed(home, run_id).attribution, None
    except CortiqError as error:
        split, lacking = None, f"The result cannot be split. {error}"
    if as_json:
        more = {"timezone": zone, "attribution": split and split.model_dump(), "lacking": lacking}
        return print_json(found.model_dump(mode="json") | more)
    if not found.excursions:
        return out.print("No trade has closed.")
    if split:
        report = stored.report(with_cycles=False)
        out.print(losses.attribution_sentence(split, report), style="bold")
        out.print(figures_table(losses.attribution_figures(split, report)))
    out.print(lacking or losses.ATTRIBUTION_NOTE, style="dim")
    return _print_breakdown(found, zone)


@app.command()
def exits(
    run_id: options.RunId,
    stop: Annotated[str, typer.Option(metavar="X,...", help="Times the first stop.")] = "",
    target: Annotated[str, typer.Option(metavar="R,...")] = "",
    break_even: Annotated[str, typer.Option(metavar="R,...", help="Once so far ahead.")] = "",
    trail: Annotated[str, typer.Option(metavar="R,...", help="Behind the best price.")] = "",
    minutes: Annotated[str, typer.Option(metavar="N,...", help="Close after so long.")] = "",
    as_json: AsJson = False,
) -> None:
    """Book a run's entries again with other exits. It calls no model, but each counts as a try.

    With no option: stops of 0.5, 1 and 2 times the first, by targets of 1, 2 and 3 R.
    """
    from cortiq.analysis.exits import ExitGrid
    from services.facade.analysis import try_exits
    from services.facade.storage import Home
    from ui.presenters import exits as words

    typed = options.given(
        stop=stop, target=target, break_even=break_even, trail=trail, minutes=minutes
    )
    asked = {name: values.strip(", ").split(",") for name, values in typed.items() if values}
    grid = ExitGrid.parse(asked) if asked else words.USUAL_GRIDS["Stop and target"]
    tried = try_exits(Home(), run_id, grid)
    if as_json:
        results = [r.model_dump() | {"better": words.is_better(r, tried)} for r in tried.results]
        return print_json(tried.model_dump(mode="json") | {"results": results})
    columns, rows = words.grid_of(tried)
    out.print(words.sentence(tried), style="bold")
    cells = ((name, *(f"{each.net_profit:+z,.2f}" for each in results)) for name, results in rows)
    out.print(table_of(("", *columns), *cells))
    return out.print(f"{words.left_out(tried)} {words.NOTE}".strip(), style="dim")


@app.command()
def outlook(
    run_id: options.RunId,
    days: Annotated[int | None, typer.Option(help="Trading days ahead. Default: 60.")] = None,
    profit_target: Annotated[float | None, typer.Option(metavar="PCT")] = None,
    max_daily_loss: Annotated[float | None, typer.Option(metavar="PCT")] = None,
    max_total_loss: Annotated[float | None, typer.Option(metavar="PCT")] = None,
    trailing: Annotated[
        bool | None, typer.Option(help="Count the total loss from the highest equity.")
    ] = None,
    min_trading_days: Annotated[int | None, typer.Option()] = None,
    as_json: AsJson = False,
) -> None:
    """Show the drawdowns and losing streaks that could follow a run. It calls no model.

    With the session's challenge, or rules given here, it also shows the chance of passing.
    """
    from cortiq.session.challenge import Challenge
    from services.facade.analysis import prospects
    from services.facade.results import StoredRun
    from services.facade.storage import Home
    from ui.presenters import outlook as words

    home = Home()
    rules = (StoredRun(home, run_id).settings.session.challenge or Challenge()).replace(
        **options.given(
            profit_target_pct=profit_target,
            max_daily_loss_pct=max_daily_loss,
            max_total_loss_pct=max_total_loss,
            trailing=trailing,
            min_trading_days=min_trading_days,
        )
    )
    found = prospects(home, run_id, challenge=rules, **options.given(horizon=days))
    if as_json:
        return print_json(found.model_dump(mode="json"))
    out.print(words.sentence(found), style="bold")
    out.print(table_of(*words.range_table(found)))
    if found.challenge:
        out.print(f"\n{words.challenge_sentence(found)}", style="bold")
        out.print(table_of(*words.challenge_table(found)))
    return out.print(f"\n{words.note(found)}", style="dim")


def _print_breakdown(found: "Breakdown", zone: str) -> None:
    from ui.presenters import losses

    out.print(f"\n{losses.groups_sentence(found)}", style="bold")
    rows = []
    for name, groups in found.by.items():
        rows.append((f"By {name}" + f" ({zone})" * (name == "hour"), *[""] * len(losses.HEADINGS)))
        for label, *cells in (losses.cells(name, group) for group in groups):
            rows.append((f"  {label}", *cells))
    out.print(table_of(("", *losses.HEADINGS), *rows))
    out.print(losses.NOISE_NOTE, style="dim")
    out.print("\nP/L by the broker's day", style="bold")
    out.print(table_of(*_weeks(found.calendar)))
    if found.r_multiples:
        out.print("\nTrades by result", style="bold")
        most = max(group.trades for group in found.r_multiples)
        for group in found.r_multiples:
            bar = "#" * -(-group.trades * BAR_WIDTH // most)
            out.print(f"{group.label:>12} {group.trades:>6,} {bar}")
    out.print("\nBest against worst", style="bold")
    out.print(figures_table(losses.excursion_figures(found)))


def _weeks(calendar: "list[Group]") -> list[tuple[str, ...]]:
    """The headings, and a row for each week. A weekend shows only where it has trades."""
    from cortiq.market.clock import WEEKDAYS

    days = {date.fromisoformat(day.label): f"{day.net:+z,.2f}" for day in calendar}
    weekdays = sorted({*range(5), *(day.weekday() for day in days)})
    mondays = dict.fromkeys(day.toordinal() - day.weekday() for day in days)
    return [
        ("Week of", *(WEEKDAYS[weekday][:3] for weekday in weekdays)),
        *(
            (
                date.fromordinal(monday).isoformat(),
                *(days.get(date.fromordinal(monday + weekday), "") for weekday in weekdays),
            )
            for monday in mondays
        ),
    ]
