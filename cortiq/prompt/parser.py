"""From a model's reply to a decision. An action is read as written, or the reply is unreadable."""

import math
from collections.abc import Collection
from dataclasses import replace

from pydantic import ValidationError

from cortiq.market.conditions import Condition, read_condition
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.decision import Decision, Trigger
from cortiq.prompt.reply_schema import MAX_NOTES_CHARACTERS, Ending, WireAction, WireReply
from cortiq.prompt.reply_text import objects_in, without_thoughts
from cortiq.prompt.request import Request
from cortiq.prompt.stray_fields import may_carry_an_order
from cortiq.records import field_errors
from cortiq.trading.management import Management, Target
from cortiq.trading.orders import ENTRIES, Action

MAX_REPLY_CHARACTERS = 200_000
_LONGEST_NAME = 120

_ENDING_ERRORS = {
    "cut_off": "The reply was cut off at the output limit.",
    "refused": "The model refused to answer.",
    "schema_mismatch": "The provider found that the reply did not follow the schema.",
}


def parse_reply(
    text: str,
    spec: SymbolSpec,
    mask_offset: int = 0,
    ending: Ending = "complete",
    last_close: int | None = None,
    ranges: Collection[str] = (),
) -> Decision:
    """The decision in real prices, or one that only holds an `error`. `last_close` is real too,
    and `ranges` are the names of the session's."""
    if ending != "complete":
        return Decision(error=_ENDING_ERRORS.get(ending, "The reply did not end well."))
    try:
        return _Reader(spec, mask_offset, last_close, ranges).decision(_reply_in(text))
    except ValidationError as error:
        return Decision(error=first_faults(error))
    except ValueError as error:
        return Decision(error=str(error))
    except RecursionError:
        return Decision(error="The JSON is too deep.")


def with_correction(request: Request, reply: str, error: str) -> Request:
    """The one retry, which shows the model what was wrong."""
    advice = (
        f"That reply could not be used. {error} Answer again, briefly, with the JSON object only."
    )
    return replace(request, correction=(reply[:2000].strip() or "(empty)", advice))


def first_faults(error: ValidationError) -> str:
    faults = [f"{path}: {message}".lstrip(": ") for path, message in field_errors(error).items()]
    return " ".join(faults[:5])


def _reply_in(text: str) -> WireReply:
    if len(text) > MAX_REPLY_CHARACTERS:
        raise ValueError(f"The reply is longer than {MAX_REPLY_CHARACTERS:,} characters.")
    if text.startswith("{"):
        try:
            return WireReply.model_validate_json(text)
        except ValidationError as error:
            if error.errors()[0]["type"] != "json_invalid":
                raise
    fields, replies = WireReply.model_fields, []
    for found in objects_in(without_thoughts(text), fields):
        meant_as_one = found.keys() & fields or may_carry_an_order("", found)
        if meant_as_one and found not in replies:
            replies.append(found)
            if len(replies) > 1:
                raise ValueError("The reply holds more than one answer.")
    if not replies:
        raise ValueError("The reply holds no JSON object with actions, outside any thinking.")
    return WireReply.model_validate(replies[0])


class _Reader:
    def __init__(
        self, spec: SymbolSpec, mask_offset: int, last_close: int | None, ranges: Collection[str]
    ) -> None:
        self._ranges = ranges
        self._spec, self._offset = spec, mask_offset
        self._seen_close = None if last_close is None else last_close + mask_offset

    def decision(self, reply: WireReply) -> Decision:
        unknown = _unknown_fields(reply)
        wake = reply.nextTrigger
        trigger = Trigger(
            after_minutes=wake.afterMinutes,
            candle_close=wake.candleClose,
            price_above=self._points("priceAbove", wake.priceAbove),
            price_below=self._points("priceBelow", wake.priceBelow),
            on_trade_event=bool(wake.onTradeEvent),
            when=self._conditions("when", wake.when),
        )
        actions = tuple(map(self._action, reply.actions))
        notes = reply.notes.strip()[:MAX_NOTES_CHARACTERS]
        return Decision(actions, trigger, reply.rationale, ignored_fields=unknown, notes=notes)

    def _action(self, wire: WireAction) -> Action:
        priced = bool(wire.price) and wire.entry is None
        if wire.type in ENTRIES and priced:
            raise ValueError(f"{wire.type} has a price and no entry. Give MARKET, LIMIT or STOP.")
        if wire.type == "CLOSE" and (priced or wire.entry in ("LIMIT", "STOP")):
            raise ValueError("CLOSE is at market only. To exit at a price, move the SL or the TP.")
        return Action(
            type=wire.type,
            entry=wire.entry or "MARKET",
            price=self._points("price", wire.price),
            sl=self._points("sl", wire.sl),
            tp=self._points("tp", wire.tp),
            lots=wire.lots or None,
            fraction=wire.fraction,
            ticket=None if wire.type in ENTRIES else wire.ticket,
            expires_in_minutes=wire.expiresInMinutes,
            management=self._management(wire),
            oco=wire.oco.strip().lower()[:_LONGEST_NAME] or None,
            playbook=wire.playbook.strip()[:_LONGEST_NAME] or None,
            score=wire.score,
        )

    def _management(self, wire: WireAction) -> Management | None:
        if not (wire.breakEvenAtR or wire.trail or wire.targets or wire.exitWhen):
            return None
        if wire.type not in ENTRIES:
            raise ValueError(
                "breakEvenAtR, trail, targets and exitWhen go with a BUY or SELL only."
            )
        if wire.breakEvenAtR < 0:
            raise ValueError("breakEvenAtR must be above 0.")
        trail = self._spec.points(wire.trail)
        if wire.trail and not 0 < trail < (self._seen_close or math.inf) / 2:
            example = self._spec.text(100 * self._spec.tick)
            raise ValueError(
                f"trail {wire.trail:.12g} is not a distance in price, such as {example}."
            )
        targets = (Target(self._price("target", t.price), t.fraction) for t in wire.targets)
        return Management(
            break_even_at_r=wire.breakEvenAtR or None,
            trail=trail or None,
            targets=tuple(targets),
            exit_when=self._conditions("exitWhen", wire.exitWhen),
        )

    def _conditions(self, field: str, texts: list[str]) -> tuple[Condition, ...]:
        def real(price: float) -> float:
            return self._spec.price(self._price("the number", price))

        try:
            written = (read_condition(text, self._ranges) for text in texts if text.strip())
            return tuple(condition.with_prices(real) for condition in written)
        except ValueError as error:
            raise ValueError(f"{field}: {error}") from None

    def _points(self, field: str, price: float | None) -> int | None:
        # MetaTrader writes 0 for "none".
        return self._price(field, price) if price else None

    def _price(self, field: str, price: float) -> int:
        points, close = self._spec.points(price), self._seen_close
        if close and not close <= 2 * points <= 4 * close:
            raise ValueError(
                f"{field} {price:.12g} is not a price near the last close, "
                f"{self._spec.text(close)}. Write prices in full, with the decimal point."
            )
        return points - self._offset


def _unknown_fields(reply: WireReply) -> tuple[str, ...]:
    """Those that are safe to ignore."""
    names = []
    targets = (target for action in reply.actions for target in action.targets)
    for part in (reply, reply.nextTrigger, *reply.actions, *targets):
        for name, value in (part.model_extra or {}).items():
            if may_carry_an_order(name, value):
                known = ", ".join(type(part).model_fields)
                raise ValueError(f"There is no field {name[:40]!r}. Use only {known}.")
            names.append(name[:40])
    if reply.model_extra and not reply.model_fields_set & {"actions", "nextTrigger"}:
        raise ValueError("The reply has other fields than rationale, actions and nextTrigger.")
    return tuple(names[:10])
