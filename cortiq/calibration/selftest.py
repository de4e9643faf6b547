"""Every calibration, for users to run on their own machine."""

from collections.abc import Iterator
from typing import NamedTuple

from cortiq.calibration.invariants import INVARIANTS
from cortiq.calibration.rig import MiscalibratedError
from cortiq.calibration.series import SERIES

SEEDS_EACH = 3


class CalibrationResult(NamedTuple):
    """What one calibration claims, and its fault if the engine gave another answer."""

    name: str
    claim: str
    fault: str | None


def selftest(seed: int = 1) -> Iterator[CalibrationResult]:
    for calibration in (*SERIES, *INVARIANTS):
        fault = None
        try:
            for each in range(seed, seed + SEEDS_EACH):
                calibration(each)
        except MiscalibratedError as error:
            fault = str(error)
        yield CalibrationResult(calibration.__name__, calibration.__doc__ or "", fault)
