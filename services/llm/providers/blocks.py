"""A prompt as blocks of text, marked where it is to be cached."""

import re
from itertools import pairwise
from typing import Any

from cortiq.prompt.request import Request

Block = dict[str, Any]
CACHE_CONTROL = {"cache_control": {"type": "ephemeral"}}


def text_blocks(request: Request, kind: str, mark: Block) -> tuple[list[Block], list[Block]]:
    """The system's and the user's. A block that ends at a breakpoint has the fields of `mark`."""

    def block(text: str, end: int) -> Block:
        return {"type": kind, "text": text} | (mark if end in request.breakpoints else {})

    edges = sorted({0, *request.breakpoints, len(request.user)})
    user = [block(request.user[start:end], end) for start, end in pairwise(edges)]
    return [block(request.system, 0)], user


def gpt_takes_breakpoints(model: str) -> bool:
    """From GPT-5.6 on, which also charges for writing to the cache."""
    version = re.match(r"gpt-(\d+)(?:\.(\d+))?", model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)
