"""One selection, told from the waking of the model to the last fill."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from cortiq.prompt.masking import Mask
from cortiq.wording import dollars
from services.facade.results import report_cycle
from services.facade.times import format_time
from ui.presenters import decisions
from ui.presenters.amounts import money_tone, number
from ui.presenters.story import Selection, Story

MOST_CHARACTERS = 3000


class Section(NamedTuple):
    """One titled part of the inspector's text."""

    title: str
    # Each with the name of its colour, or none.
    lines: list[tuple[str, str]]
    # Other cycles that acted on the same order.
    cycles: tuple[int, ...] = ()


def sections(story: Story, selection: Selection) -> Iterator[Section]:
    if selection.cycle:
        yield from _decision(story, selection.cycle)
    if selection.order:
        yield from _order(story, selection.order, selection.cycle)
    if selection.cycle:
        yield from _call(story, selection.cycle)


def _decision(story: Story, number: int) -> Iterator[Section]:
    cycle = story.cycle(number)
    real, settings = story.words[cycle.symbol], story.settings.on(cycle.symbol)
    yield Section("Why it was woken", [(decisions.woken(cycle), "")])
    if cycle.replied_at and cycle.acts_at:
        late = f"Its reply arrived {cycle.replied_at - cycle.time} s after the cycle's bar opened"
        acted = f"it acted at {format_time(cycle.acts_at)}"
        then = acted if cycle.actions else "its orders show once the next bar has closed"
        yield Section("When it acted", [(f"{late}: {then}.", "")])
    if cycle.error:
        yield Section("Error", [(cycle.error, "danger")])
    said = [(cycle.rationale[:MOST_CHARACTERS], "")] if cycle.rationale else []
    if note := decisions.mask_note(settings):
        spec, offset, bars = settings.spec, settings.mask_offset, story.bars
        charted = len(bars) and story.symbol == cycle.symbol
        near = spec.price(bars.open.item(bars.index(cycle.time))) if charted else 0
        its_words = f"{cycle.rationale[:MOST_CHARACTERS]}\n{cycle.notes}"
        quoted = Mask(spec, offset).real_prices(its_words, near).items() if charted else ()
        said.append(
            (" ".join([note, *(f"Its {seen} is {true}." for seen, true in quoted)]), "muted")
        )
    if said:
        yield Section("Its reasoning", said)
    if cycle.notes:
        yield Section("Its notes, for later cycles", [(cycle.notes, "")])
    lines = []
    for action in cycle.actions:
        lines += [
            (real.action(action), ""),
            (real.verdict(action), "warning" if action.dropped else "success"),
        ]
    yield Section(
        "Decision and risk check", lines or [("Nothing was done" if cycle.error else "Wait", "")]
    )


def _order(story: Story, order: int, selected: int | None) -> Iterator[Section]:
    events = story.history(order)
    lines = []
    # A trailing stop may move every minute, so only the last of a row of moves is told.
    for trails, row in groupby(events, key=lambda event: event.note == "TRAIL"):
        told = [f"{format_time(e.time)[5:]}  {story.words[e.symbol].event(e)}" for e in row]
        if trails and len(told) > 1:
            told = [f"{told[-1]}, in {len(told):,} steps"]
        lines += [(text, "") for text in told]
    acted = {e.cycle for e in events if any(a.order == order for a in story.cycle(e.cycle).actions)}
    yield Section(f"Order #{events[0].ticket}", lines[-40:], tuple(sorted(acted - {selected}))[:6])
    for trade in (story.trades[index] for index in story.trades_of(order)):
        result = f"{trade.net:+z,.2f} {story.report.currency}, {number(trade.r, '+z.2f', ' R')}"
        detail = (
            f"Gross {trade.gross:+z,.2f}, commission {trade.commission:z,.2f}, swap "
            f"{trade.swap:z,.2f}. Best {trade.mfe:+z,.2f}, worst {trade.mae:+z,.2f}."
        )
        lines = [(result, money_tone(trade.net)), (detail, "muted")]
        doubt = "The order of events in its minute is unknown, so it was booked against the trade."
        yield Section("Result", [*lines, (doubt, "warning")] if trade.ambiguous else lines)


def _call(story: Story, number: int) -> Iterator[Section]:
    c = report_cycle(story.entries[number - 1], story.run.id)
    asked = [
        (story.words[c.symbol].trigger(c.trigger), ""),
        *((note, "warning") for note in c.ignored),
    ]
    yield Section("Next cycle", asked)
    cost = "Free: a stored reply was reused" if c.reused else dollars(c.cost)
    usage = f"{c.input_tokens:,} tokens in, {c.output_tokens:,} out, {c.latency:.1f} s"
    yield Section("Cost", [(cost, ""), (usage, "muted")] if c.input_tokens else [(cost, "")])
