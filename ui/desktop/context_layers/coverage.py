"""Which days each pinned package covers, and generating the rest."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from cortiq.errors import CortiqError
from cortiq.session.session import Session
from cortiq.wording import counted, dollars
from services.facade.context import (
    Coverage,
    Day,
    Generated,
    Generation,
    Layer,
    find_package,
    list_dates,
)
from services.facade.spending import Quote, describe_spent
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.context_layers.artifacts import ArtifactsDialog
from ui.desktop.job_bar import JobBar
from ui.desktop.kit import STRETCH, Button, Label, column, row
from ui.desktop.kit.day_grid import DayGrid
from ui.desktop.spending import Agreed, ask_to_spend


def layer_grid(coverage: Coverage, layer: Layer, clicked: Callable[[Day, str], object]) -> DayGrid:
    looks = {
        "covered": ("success", "check-bold", "covered"),
        "missing": ("danger" if layer.required else "warning", "x-bold", "missing"),
        "closed": ("neutral", "", "closed, so it needs no cover"),
    }
    cells = {day.date: (day, cell) for day, cell in zip(coverage.days, layer.cells, strict=True)}
    grid = DayGrid(layer.summary)
    grid.set_days({date: looks[cell] for date, (_, cell) in cells.items()})
    grid.clicked.connect(lambda date: clicked(*cells[date]))
    return grid


class CoveragePanel(kit.Card):
    """A grid of the days that have context, with the button that generates the rest."""

    def __init__(self, ctx: AppContext) -> None:
        self._ctx, self.bar, self.outcome, self._rows = ctx, JobBar(ctx), kit.Banner(), column()
        hint = "Click ✕ to generate that day, or ✓ to read it."
        super().__init__("Context", self.bar, self.outcome, self._rows, hint=hint)
        self.grids: dict[str, DayGrid] = {}
        self._shown: object = None
        # The session and the period of the grid, and of the latest generation.
        self._subject: object = None
        self._generated_for: object = None
        # Whether the run that this is for opens a held-out period.
        self.open_holdout = False
        self.symbol = kit.SymbolSelect()
        self.symbol.activated.connect(self._show_grids)
        self.buttons.addWidget(self.symbol)

    def show_coverage(
        self, session: Session, start: int, end: int, by_symbol: Mapping[str, Coverage]
    ) -> None:
        if self._shown == (shown := (session, start, end, by_symbol)):
            return
        if self._subject != (subject := (session, start, end)):
            self._subject = subject
            self.outcome.set("")
        self._shown, self._session, self._window = shown, session, (start, end)
        self._by_symbol = by_symbol
        self.symbol.offer({name: _caption(name, each) for name, each in by_symbol.items()})
        self._show_grids()

    def _show_grids(self) -> None:
        coverage, self.grids = self._by_symbol[self.symbol.value()], {}
        layers = [layer for each in self._by_symbol.values() for layer in each.layers]
        lacking = {layer.package for layer in layers if "missing" in layer.cells}
        kit.clear(self._rows)
        for layer in coverage.layers:
            fill = Button("Generate all missing", partial(self.generate, layer.package, None))
            fill.setEnabled(layer.package in lacking)
            self.grids[layer.package] = grid = layer_grid(
                coverage, layer, partial(self._click, layer)
            )
            title = row(kit.ElidedLabel(layer.summary, "label"), STRETCH, fill)
            self._rows.addWidget(kit.boxed(column(title, grid, spacing=4)))

    def generate(self, package: str, dates: list[str] | None) -> None:
        """Some dates of the symbol that is shown or, with None, all that any symbol lacks."""
        session = self._session if dates is None else self._session.on(self.symbol.value())
        window, opened = self._window, self.open_holdout

        def prepare() -> tuple[Generation, Quote, Quote]:
            generation = Generation(
                self._ctx.home, session, *window, [package], dates, open_holdout=opened
            )
            return generation, generation.quote(), generation.quote(economy=True)

        if not self.bar.busy:
            self._generated_for = self._subject
            self.outcome.set("")
            self.bar.begin("Pricing…")
            self._ctx.call(prepare, lambda found: self._offer(*found), self._fail, owner=self)

    def _click(self, layer: Layer, day: Day, cell: str) -> None:
        if cell == "covered":
            package = find_package(self._session, layer.package)
            dialog = ArtifactsDialog(self._ctx, self, self.symbol.value(), package, day.closes - 1)
            dialog.ask()
        else:
            self.generate(layer.package, [day.date])

    def _offer(self, generation: Generation, quote: Quote, in_batches: Quote) -> None:
        self.bar.end()
        if not generation.due:
            return self._report(generation, Generated())
        title = f"Generate {counted(len(generation.due), 'context text')}?"
        text = f"{quote} Each is written only from what was known when its day began."
        price = "half price" if in_batches.likely is None else f"about {dollars(in_batches.likely)}"
        economy = QCheckBox(f"Economy: {price}, in batches that may take hours")
        choices = [] if generation.why_no_economy() else [economy]
        agreed = (
            ask_to_spend(self, title, text, "Generate", *choices) if quote.calls else Agreed(None)
        )
        if agreed is None:
            return None

        self.bar.begin("Generating…", generation.job)
        work = partial(generation.run, agreed.value, economy=economy.isChecked())
        return self._ctx.call(work, partial(self._report, generation), self._fail, owner=self)

    def _report(self, generation: Generation, done: Generated) -> None:
        self.bar.end()
        lines = [
            f"Wrote {counted(len(done.written), 'context text')} for {describe_spent(done.spent)}."
        ]
        if not generation.due and not generation.skipped:
            lines = ["The market or the session is closed then, so no cover is needed."]
        if generation.skipped:
            dates = list_dates([each.date for each in generation.skipped])
            lines.append(f"Skipped {dates}. {generation.skipped[0].why}")
        lines += [*map(str, done.failed[:3]), done.halted]
        troubled = generation.skipped or done.failed or done.halted
        self._tell(" ".join(lines).strip(), "warning" if troubled else "success")
        self._ctx.changed.emit("context")

    def _fail(self, error: CortiqError) -> None:
        self.bar.end()
        self._tell(str(error), "danger")

    def _tell(self, outcome: str, tone: kit.Tone) -> None:
        """Above the grid only while it is still the grid that the outcome is about."""
        if self._generated_for == self._subject:
            self.outcome.set(outcome, tone)
        else:
            self._ctx.notify(outcome, tone)


def _caption(symbol: str, coverage: Coverage) -> str:
    missing = {day.date for layer in coverage.layers for day in coverage.missing(layer)}
    return f"{symbol}: {len(missing):,} missing" if missing else symbol


def frozen_coverage(
    parent: QWidget, by_symbol: Mapping[str, Coverage], read: Callable[[str, str, Day], str]
) -> kit.Card:
    """The grid as a run started with it. `read` gives a symbol's text of a package on a day."""
    symbol, rows = kit.SymbolSelect(), column()

    def show(layer: Layer, day: Day, cell: str) -> None:
        if cell == "covered":
            kit.show_text(
                parent, f"{layer.package}, {day.date}", read(symbol.value(), layer.package, day)
            )

    def show_grids() -> None:
        coverage = by_symbol[symbol.value()]
        kit.clear(rows)
        for layer in coverage.layers:
            grid = layer_grid(coverage, layer, partial(show, layer))
            kit.add(rows, Label(layer.summary, "label", wrap=True), grid)

    hint = "As the run began. Click ✓ to read what the model was given."
    card = kit.Card("Context", rows, hint=hint)
    card.buttons.addWidget(symbol)
    symbol.offer({name: _caption(name, each) for name, each in by_symbol.items()})
    symbol.activated.connect(show_grids)
    show_grids()
    return card
