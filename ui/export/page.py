"""The HTML report: one file, with no script and nothing to fetch."""

from collections import Counter

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cortiq.analysis.breakdown import break_down
from cortiq.market.clock import clock
from resources import RESOURCES
from services.facade.results import Assessment, StoredRun, frozen_bars
from services.facade.storage import Home
from services.facade.times import format_time, local_zone, local_zone_name
from ui.export import plots
from ui.export.redaction import Redaction
from ui.presenters import bill, decisions, figures, findings, forward, losses
from ui.presenters.amounts import number
from ui.presenters.frozen_settings import frozen_settings
from ui.presenters.trade_list import list_rows

# A browser grows slow beyond this; the CSV files have every row.
MOST_ROWS = 2000
# Of several symbols, those with the most trades are charted.
MOST_CHARTS = 30


def html_report(
    home: Home, stored: StoredRun, report: Assessment, redaction: Redaction | None = None
) -> str:
    """With a `redaction`, the report must have been through it."""
    settings, zone = stored.settings, local_zone()
    local = clock(zone.key)
    reached = stored.results.equity.time[-1:] or [0]
    traded = Counter(trade.symbol for trade in report.trades)
    charted = sorted(report.symbols, key=lambda symbol: -traded[symbol])[:MOST_CHARTS]

    def price_plot(symbol: str) -> plots.PricePlot | None:
        own = settings.on(symbol)
        bars = frozen_bars(home, own).between(own.start, reached[0] + 1)[:]
        trades = [trade for trade in report.trades[:MOST_ROWS] if trade.symbol == symbol]
        return plots.price_plot(bars, trades, own.spec, own.session.broker, local)

    acted = [cycle for cycle in report.cycles if cycle.outcome != "Wait"]
    trade_rows = [*list_rows(report.trades)]
    linked = {row.trade.open_cycle for row in trade_rows[:MOST_ROWS]}
    frozen, note = frozen_settings(settings), decisions.status_note(stored.run, zone)
    if redaction:
        frozen, note = redaction.frozen_settings(frozen), redaction.message(note)
    templates = Environment(
        loader=FileSystemLoader(RESOURCES / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(
        report=report,
        figures=figures,
        bill=bill,
        number=number,
        decisions=decisions,
        findings=findings,
        forward=forward,
        luck=report.evidence.luck and plots.luck_plot(report.evidence.luck),
        tracking=report.tracking and plots.tracking_plot(report.tracking),
        words=decisions.words_by_symbol(settings),
        several=len(report.symbols) > 1,
        settings=settings,
        frozen=frozen,
        zone=local_zone_name(),
        when=lambda time: format_time(time, zone),
        equity=plots.equity_plot(stored.results.equity, settings.capital, local),
        price_plots={symbol: price_plot(symbol) for symbol in charted},
        breakdown=break_down(report.trades, settings.session, local),
        losses=losses,
        note=note,
        trade_rows=trade_rows,
        acted=acted,
        listed=[c for n, c in enumerate(acted) if n < MOST_ROWS or c.number in linked],
        most_rows=MOST_ROWS,
    )
