"""A period as the user gave it."""

from cortiq.errors import Notice, RefusedError, refusal
from cortiq.market.clock import DAY, iso
from services.local_time import parse_time

MAX_WINDOW_YEARS = 20


def read_window(start: int | str, end: int | str) -> tuple[int, int]:
    """UTC seconds, or a refusal that lists the faults of both ends."""
    times, faults = [], list[Notice]()
    for name, given in (("from", start), ("to", end)):
        try:
            typed = isinstance(given, str)
            times.append(parse_time(str(given), name, end=name == "to") if typed else int(given))
        except RefusedError as error:
            faults += error.refusals
    if faults:
        raise RefusedError(*faults)
    first, stop = times
    if first >= stop:
        message = f"to: {iso(stop)} is not after from, {iso(first)}."
        raise refusal("dates_out_of_order", message, "Choose a later end or an earlier start.")
    if stop - first > MAX_WINDOW_YEARS * 366 * DAY:
        message = f"from, to: the period is longer than the limit of {MAX_WINDOW_YEARS} years."
        raise refusal("window_too_long", message, "Shorten it.")
    return first, stop
