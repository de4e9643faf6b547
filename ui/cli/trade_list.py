"""A run's trades in the terminal."""

from rich.table import Table
from rich.text import Text

from cortiq.analysis.breakdown import break_down
from cortiq.market.clock import clock
from services.facade.results import StoredRun
from services.facade.times import format_time, local_zone
from ui.cli.output import out
from ui.presenters import decisions
from ui.presenters.amounts import number
from ui.presenters.losses import find_group
from ui.presenters.trade_list import list_rows


def chosen_orders(stored: StoredRun, groups: list[str]) -> set[int]:
    """Of the positions that are in all of some groups, each typed as BY=GROUP."""
    trades = stored.results.trades
    orders = {trade.order for trade in trades}
    if groups and trades:
        found = break_down(trades, stored.settings.session, clock(local_zone().key))
        orders.intersection_update(*(find_group(found, typed).orders for typed in groups))
    return orders


def print_trades(stored: StoredRun, orders: set[int]) -> None:
    if not orders:
        out.print("No trade matches." if stored.results.trades else "No trade has closed.")
        return
    words, several = decisions.words_by_symbol(stored.settings), bool(stored.settings.other_symbols)
    table = Table(box=None, pad_edge=False, collapse_padding=True)
    for heading in (
        "#",
        *["Symbol"] * several,
        "Side",
        "Closed",
        "Lots",
        "Entry",
        "Exit",
        "Ended by",
        "R",
        "Net",
    ):
        is_text = heading in ("Symbol", "Side", "Closed", "Ended by")
        table.add_column(
            heading, justify="left" if is_text else "right", no_wrap=heading != "Ended by"
        )
    if named := any(trade.playbook for trade in stored.results.trades):
        table.add_column("Playbook")
    for row in list_rows(stored.results.trades):
        trade, is_part, price = row.trade, row.is_part, words[row.trade.symbol].price
        if trade.order not in orders:
            continue
        table.add_row(
            "" if is_part else str(row.position.number),
            *[Text("" if is_part else trade.symbol)] * several,
            "" if is_part else trade.side,
            format_time(trade.close_time),
            decisions.lots(trade.lots),
            "" if is_part else price(trade.open_price),
            price(trade.close_price),
            row.ended_by,
            number(trade.r, "+z.2f"),
            number(trade.net, "+z,.2f"),
            *([Text("" if is_part else trade.playbook or "")] if named else []),
            style="dim" if is_part else None,
        )
    out.print(table)
