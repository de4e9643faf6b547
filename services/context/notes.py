"""Having the text of one artifact written."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cortiq.errors import CortiqError
from cortiq.market.calendar import CalendarEvent, events_as_of
from cortiq.prompt.context_prompt import NEWS_AHEAD, NEWS_BACK
from cortiq.prompt.request import Request
from cortiq.session.fields import MAX_TEXT
from services.context.artifacts import NO_NEWS
from services.llm.gateway import ModelGateway
from services.llm.providers import baseline
from services.store.replies import Reply

_UNUSABLE = {
    "complete": "The reply was empty, or held nothing but thoughts.",
    "cut_off": "The reply was cut off. Raise the provider's max_output_tokens.",
    "refused": "The model refused to answer.",
    "schema_mismatch": "The provider could not use the reply.",
}
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL | re.IGNORECASE)
_NO_NEWS_NOTE = "There are no recent or coming events, and no headlines."
NOTHING_TO_DRAW_ON = "Sentiment has nothing to draw on. Import a calendar or headlines for it."
NO_CANDLES = "No candle comes before it. Import earlier ones, or start later."


class Note(NamedTuple):
    """An artifact's text, who wrote it, and the reply that was paid for it, if any."""

    text: str
    model: str
    reply_id: int | None = None


def write_note(gateway: ModelGateway, request: Request, *, has_no_news: bool) -> Note:
    if gateway.provider.kind == "baseline":
        return Note(baseline.describe(request)[:MAX_TEXT], gateway.provider.label)
    if has_no_news:
        return Note(_NO_NEWS_NOTE, NO_NEWS)
    reply = _usable_reply(gateway, request)
    return Note(_note_in(reply)[:MAX_TEXT], gateway.provider.label, reply.id)


def lacks_calendar(calendar: Sequence[CalendarEvent], time: int) -> bool:
    return any(event.is_gap for event in events_as_of(calendar, time, NEWS_BACK, NEWS_AHEAD))


def _note_in(reply: Reply) -> str:
    """Empty if the reply cannot be used."""
    return _THOUGHTS.sub("", reply.text).strip() if reply.ending == "complete" else ""


def usable(reply: Reply) -> bool:
    return bool(_note_in(reply))


def _usable_reply(gateway: ModelGateway, request: Request) -> Reply:
    reply = gateway.ask(request, usable)
    if not usable(reply) and reply.job_id != gateway.job_id:
        # Cortiq 0.1.0 kept mere thoughts for reuse, so the same request would get them for good.
        correction = ("(empty)", "That reply held no note. Answer again, with the note only.")
        reply = gateway.ask(replace(request, correction=correction), usable)
    if not usable(reply):
        raise CortiqError(_UNUSABLE.get(reply.ending, "The reply could not be used."))
    return reply
