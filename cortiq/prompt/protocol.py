"""How the model is to answer: in words and as a schema, each with only what its session can use."""

import json
from typing import Any

from cortiq.market.conditions import CandleValue
from cortiq.market.indicators import FORMULAS, indicator
from cortiq.prompt.reply_schema import MAX_NOTES_CHARACTERS, WireReply
from cortiq.prompt.request import closed_object, strict_schema
from cortiq.session.data_package import DataPackage
from cortiq.session.session import Session

_PROTOCOL = """\
# Your reply
Answer with one JSON object: rationale (a sentence or two), notes, actions (empty to wait) and \
nextTrigger. An unused field is null or, if it cannot be, 0 or empty. Your notes (up to {notes} \
characters) are shown to you until you write new ones or a day ends flat.
An action's type is:
- {entries}: entry MARKET, or LIMIT or STOP with price and optionally expiresInMinutes and oco (a \
group name: it counts as one order, and its first fill cancels the rest). sl and tp are prices. \
Leave lots null to be sized by risk.{extras} With the entry only, you can have the trade managed \
for you: breakEvenAtR (the SL moves to the entry at that many R, 1 R being entry to SL), trail \
(the SL follows the best price by this price difference, after break-even if set), targets (each a \
price, and the fraction of the first size to close there), exitWhen (conditions that close it).
- CLOSE (part of it with fraction), MOVE_SL (sl), MOVE_TP (tp), CANCEL (a pending order): name \
the ticket.
Buys enter at the ask and exit at the bid, sells the reverse.
Sleep until you may have to act. nextTrigger is {{when, onTradeEvent}} or {{afterMinutes, \
candleClose, priceAbove, priceBelow, onTradeEvent, when}}, and the earliest of them wakes you, \
within 24 hours; with none set, the next {smallest} close does. when lists conditions. \
onTradeEvent is true to hear of a pending order's fill or expiry and a position's end. candleClose \
is a timeframe. Price triggers wait for the bid to touch them.
Of listed conditions, any one is enough. Each is "at HH:MM", or comparisons (>, <, >=, <=) joined \
by "and", such as "{example}". Compare numbers{levels} and values of a timeframe's last closed \
candle: open, high, low, close{indicators}. No arithmetic. A condition is checked at every \
close of its smallest timeframe, and needs no crossing."""
_EXTRAS = {
    "playbook": "playbook names the one that you follow.",
    "score": "score rates the setup from 0 to 1, and low ones may be dropped.",
}


def protocol(session: Session) -> str:
    package, unused = session.package, _unused_fields(session)
    has_indicators = any(data.indicators for data in package.timeframes)
    has_levels = package.levels or package.ranges or package.swings
    return _PROTOCOL.format(
        notes=MAX_NOTES_CHARACTERS,
        entries=", ".join(_entry_types(session)),
        extras="".join(f" {text}" for name, text in _EXTRAS.items() if name not in unused),
        smallest=package.smallest,
        example=_example(package),
        levels=", levels by their full names" if has_levels else "",
        indicators=", or an indicator as it is labelled" if has_indicators else "",
    )


def reply_schema(session: Session) -> str:
    """Strict, as OpenAI needs, and with fewer than the 16 unions that Anthropic allows."""
    schema: dict[str, Any] = json.loads(strict_schema(WireReply))
    fields = schema["properties"]
    action, trigger = fields["actions"]["items"]["properties"], fields["nextTrigger"]["properties"]
    unused = _unused_fields(session)
    forbidden = {"BUY", "SELL"}.difference(_entry_types(session))
    action["type"]["enum"] = [name for name in action["type"]["enum"] if name not in forbidden]
    fields["actions"]["items"] = closed_object({k: v for k, v in action.items() if k not in unused})
    trigger["onTradeEvent"] = {"type": "boolean"}
    # Every field must be written, so a short form spares most waits four nulls. OpenAI wants the
    # two forms to begin with different fields.
    short = {name: trigger[name] for name in ("when", "onTradeEvent")}
    fields["nextTrigger"] = {"anyOf": [closed_object(short), closed_object(trigger)]}
    return json.dumps(schema, separators=(",", ":"))


def _unused_fields(session: Session) -> set[str]:
    rank = session.rank
    scored = rank and (rank.by == "score" or rank.min_score is not None)
    used = {"playbook": len(session.playbooks) > 1, "score": scored}
    return {name for name in used if not used[name]}


def _entry_types(session: Session) -> list[str]:
    directions = {playbook.direction for playbook in session.playbooks}
    if directions == {"long"} or session.account.kind == "cash":
        return ["BUY"]
    return ["SELL"] if directions == {"short"} else ["BUY", "SELL"]


def _example(package: DataPackage) -> str:
    """In the session's own terms, and with no price that could be taken for advice."""
    close = f"{package.smallest} close"
    for data in package.timeframes:
        for shown in map(indicator, data.indicators):
            line = CandleValue(data.timeframe, FORMULAS[shown.name].lines[0], shown)
            if shown.unit == "price":
                return f"{close} > {line}"
    if package.ranges:
        return f"{close} > {package.ranges[0].name} high"
    return f"{close} > {package.smallest} open"
