"""A period as the user gave it."""

from cortiq.engine.preflight import check_window
from cortiq.errors import Notice, RefusedError
from services.data.local_time import parse_time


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
    check_window(first, stop)
    return first, stop
