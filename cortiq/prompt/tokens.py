"""How many tokens a request takes, without a tokenizer."""

import re

from cortiq.prompt.request import Request

# Common tokenizers split numbers in threes and keep most words whole.
_PIECES = re.compile(r" ?[A-Za-z]{1,8}|\d{1,3}| ?[^\w\s]{1,2}|\s+|.")
_WORDS = re.compile(r" ?[A-Za-z]{2,3}")
TOKENS_PER_CHART = 1_600
_FRAMING = 30


def _text(request: Request) -> str:
    return "\n".join((request.text, request.schema or "", *(request.correction or ())))


def count_tokens(text: str) -> int:
    return len(_PIECES.findall(text))


def likely_tokens(request: Request) -> int:
    return count_tokens(_text(request)) + TOKENS_PER_CHART * len(request.charts) + _FRAMING


def most_tokens(request: Request) -> int:
    """A bound for the cost cap: one token for three letters, and one for every other byte."""
    pieces = len(_WORDS.sub("w", _text(request)).encode())
    return pieces + 2 * TOKENS_PER_CHART * len(request.charts) + 10 * _FRAMING
