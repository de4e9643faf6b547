"""A review of a run by a model: what it is shown, and the limits that its proposals are held to."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from cortiq.analysis.breakdown import Group, break_down
from cortiq.analysis.rows import TradeRow
from cortiq.errors import RefusedError, refusal
from cortiq.market.clock import MINUTE, naive
from cortiq.prompt.giveaways import giveaways
from cortiq.prompt.masking import Mask
from cortiq.prompt.parser import first_faults
from cortiq.prompt.reply_text import without_thoughts
from cortiq.prompt.request import Request, strict_schema
from cortiq.records import Record
from cortiq.session.parameters import Value
from cortiq.session.playbook import PROSE_FIELDS
from cortiq.session.session import Session

MOST_CHANGES = 3
# Of the winners, and as many of the losers.
SAMPLED = 8
# Characters of a model's words that are passed on or kept.
_LONGEST = 1500

_BRIEF = f"""\
You review a trading session for its trader. A language model traded it by the playbooks below. \
You get its results by group, and a sample of winning and losing trades with its reasoning.

Propose at most {MOST_CHANGES} changes to the playbooks, each for a mistake that several trades \
show. Keep the trader's strategy. Do not act on a group that is noise or has too few trades: that \
fits the past. Your changes will be tested on other days, and to propose none is a good answer.

# Your reply
One JSON object:
- summary: what you found, in a few plain sentences.
- changes: each has the playbook's number; the field, one of {", ".join(PROSE_FIELDS)}; its whole \
new text, with no dates or price levels, and any {{parameter}} kept; the reason; and the numbers \
of the trades below that show it. Change a field only once."""


class _Wire(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _Proposed(_Wire):
    playbook: int
    field: Literal["bias", "setup", "entry", "risk", "management", "invalidation"]
    text: str
    reason: str
    trades: list[int]


class _Reply(_Wire):
    summary: str
    changes: list[_Proposed]


class PlaybookChange(Record):
    """New words for one field of a playbook, with the model's reason."""

    playbook: str
    field: str
    before: str
    after: str
    reason: str
    # Of the positions that it rests on.
    orders: tuple[int, ...]

    def applied(self, session: Session) -> Session:
        """Refused unless the session has the words that this replaces, or those that it puts."""
        playbooks = [*session.playbooks]
        for place, playbook in enumerate(playbooks):
            own = playbook.name == self.playbook
            if own and getattr(playbook, self.field) in (self.before, self.after):
                playbooks[place] = playbook.replace(**{self.field: self.after})
                return session.replace(playbooks=playbooks)
        message = f"The {self.field} of “{self.playbook}” has changed since this run."
        raise refusal("stale_review", message, "Make the change by hand, or review a newer run.")


class Advice(Record):
    """What a model proposed. `dropped` says what could not be offered, and why."""

    summary: str
    changes: tuple[PlaybookChange, ...]
    dropped: tuple[str, ...]


@dataclass(frozen=True)
class Dossier:
    """All that a review may see: the `trades` of positions that closed on its days. Results are
    in R and in percent of the `capital`, as lots and money can give a masked rate away."""

    # With its placeholders.
    session: Session
    parameters: Mapping[str, Value]
    capital: float
    trades: Sequence[TradeRow]
    # By symbol.
    masks: Mapping[str, Mask]

    @cached_property
    def sample(self) -> list[list[TradeRow]]:
        """Positions, as their parts: from the smallest win to the largest, and so for losses."""
        positions: dict[int, list[TradeRow]] = {}
        for trade in self.trades:
            positions.setdefault(trade.order, []).append(trade)
        ranked = sorted(positions.values(), key=lambda parts: abs(_net(parts)))
        chosen = []
        for won in (True, False):
            own = [parts for parts in ranked if (_net(parts) > 0) == won]
            places = np.linspace(0, len(own) - 1, min(len(own), SAMPLED)).round().astype(int)
            chosen += [own[place] for place in places.tolist()]
        return chosen

    def request(self, rationales: Mapping[int, str]) -> Request:
        """`rationales` are by cycle, as the model wrote them, and so already under the mask."""
        trades = (self._trade(parts, rationales) for parts in self.sample)
        sections = (*self._playbooks(), *self._groups(), *trades)
        return Request(_BRIEF, "\n\n".join(sections), (), strict_schema(_Reply))

    def read(self, text: str) -> Advice:
        text = without_thoughts(text)
        try:
            reply = _Reply.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
        except ValidationError as error:
            message = f"The model's reply is not a review. {first_faults(error)}"
            raise refusal("unusable_review", message, "Ask again.") from None
        changes, dropped = list[PlaybookChange](), []
        for each in reply.changes[:MOST_CHANGES]:
            try:
                changes.append(self._checked(each, changes))
            except RefusedError as error:
                dropped.append(f"A change to the {each.field} was dropped. {error}"[:_LONGEST])
        if (more := len(reply.changes) - MOST_CHANGES) > 0:
            dropped.append(f"Only {MOST_CHANGES} changes are allowed; {more} more went unread.")
        summary = reply.summary.strip()[:_LONGEST]
        return Advice(summary=summary, changes=tuple(changes), dropped=tuple(dropped))

    def _checked(self, proposed: _Proposed, earlier: list[PlaybookChange]) -> PlaybookChange:
        if not 1 <= proposed.playbook <= len(self.session.playbooks):
            raise _unfit(f"There is no playbook {proposed.playbook}.")
        playbook = self.session.playbooks[proposed.playbook - 1]
        change = PlaybookChange(
            playbook=playbook.name,
            field=proposed.field,
            before=getattr(playbook, proposed.field),
            after=proposed.text.strip(),
            reason=proposed.reason.strip()[:_LONGEST],
            orders=tuple(p[0].order for p in self.sample if p[0].order in proposed.trades),
        )
        if change.after == change.before.strip():
            raise _unfit("It changes nothing.")
        if not change.orders:
            raise _unfit("It rests on none of the trades that were shown.")
        if any((each.playbook, each.field) == (change.playbook, change.field) for each in earlier):
            raise _unfit("That field was already changed.")
        change.applied(self.session)
        if named := self._giveaways(change.after) - self._giveaways(change.before):
            raise _unfit(f"It names dates or masked price levels: {', '.join(sorted(named))}.")
        return change

    def _giveaways(self, text: str) -> set[str]:
        found = set[str]()
        for symbol, mask in self.masks.items():
            if mask and (prices := [t.open_price for t in self.trades if t.symbol == symbol]):
                found.update(
                    giveaways(text, min(prices), max(prices) + mask.spec.price(mask.offset))
                )
        return found

    def _playbooks(self) -> Iterator[str]:
        if self.session.instructions:
            yield f"# Instructions\n{self.session.instructions}"
        if self.parameters:
            yield "# Parameters\n" + "\n".join(f"{k} = {v}" for k, v in self.parameters.items())
        for number, playbook in enumerate(self.session.playbooks, 1):
            fields = (f"{name}: {text}" for name, text in playbook.prose().items())
            yield "\n".join((f"# Playbook {number}: {playbook.name}", *fields))

    def _groups(self) -> Iterator[str]:
        session = self.session.with_parameters(self.parameters)
        found = break_down(self.trades, session, session.local)
        for name, groups in found.by.items():
            lines = (self._group(group, tested=name != "exit") for group in groups)
            yield "\n".join((f"# Results by {name}", *lines))
        counts = (f"{group.label}: {group.trades}" for group in found.r_multiples if group.trades)
        yield "\n".join(("# Trades by result", *counts))

    def _group(self, group: Group, tested: bool) -> str:
        figures = [f"{group.trades} trades", self._percent(group.net), f"{group.win_rate:.0f}% won"]
        if group.average_r is not None:
            figures.append(f"mean {group.average_r:+z.2f} R")
        if group.stands_out:
            figures.append(f"{group.stands_out} than the rest")
        elif tested:
            figures.append("not tested" if group.p_value is None else "noise")
        return f"{group.label}: {', '.join(figures)}"

    def _trade(self, parts: list[TradeRow], rationales: Mapping[int, str]) -> str:
        first, last, mask = parts[0], parts[-1], self.masks[parts[0].symbol]
        opened = naive(self.session.local.wall(first.open_time))
        prices = {"Entry": first.open_price, "SL": last.sl, "TP": last.tp, "exit": last.close_price}
        shown = (f"{name} {mask.price(mask.spec.points(p))}" for name, p in prices.items() if p)
        net, minutes = _net(parts), (last.close_time - first.open_time) // MINUTE
        best, worst = sum(part.mfe for part in parts), sum(part.mae for part in parts)

        def said(cycle: int) -> str:
            words = " ".join(rationales.get(cycle, "").split())[:_LONGEST]
            return mask.prose(words, (first.open_price, first.open_price), written_with=mask.offset)

        lines = (
            f"# Trade {first.order}: {'won' if net > 0 else 'lost'}, {self._percent(net)}",
            f"{first.side} {first.symbol} on {opened:%a %H:%M}",
            first.playbook and f"Playbook: {first.playbook}",
            ", ".join(shown),
            f"Ended by {last.exit_rule or last.exit_reason} after {minutes} minutes",
            f"At best {self._percent(best)}, at worst {self._percent(worst)}",
            f"At entry: {said(first.open_cycle)}",
            last.close_cycle != first.open_cycle and f"Last: {said(last.close_cycle)}",
        )
        return "\n".join(line for line in lines if line)

    def _percent(self, money: float) -> str:
        return f"{100 * money / self.capital:+z.2f}%"


def _net(parts: Sequence[TradeRow]) -> float:
    return sum(part.net for part in parts)


def _unfit(message: str) -> RefusedError:
    return refusal("unusable_review", message)
