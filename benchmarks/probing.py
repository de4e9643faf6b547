"""Whether the memory probe flags a stand-in that has memorised the period, and not a blank one."""

import random
from collections import defaultdict
from collections.abc import Callable
from statistics import fmean

from benchmarks.harness import Figure
from cortiq.analysis.recall import FORMS, Market, Probe, Question, questions, read_guess, score
from cortiq.prompt.masking import Mask
from tests import recallers
from tests.builders import DAY, FOREX, MONDAY, walk

MARKETS, MEMORISED = 400, 100


def measure() -> list[Figure]:
    flagged: dict[str, list[bool]] = defaultdict(list)
    for seed in range(MARKETS):
        bars, dice = walk(56, seed, MONDAY - 21 * DAY), random.Random(seed)
        market = Market("EURUSD", bars, Mask.for_price(FOREX, int(bars.open[0])))
        asked = questions([market], recallers.BROKER, MONDAY, MONDAY + 35 * DAY)
        for blank in recallers.BLANK:
            found, name = _probed(asked, blank, dice), blank.__name__.replace("_", " ")
            flagged[f"A blank stand-in ({name}) is flagged under the mask"].append(
                found.masked.remembers
            )
            flagged["Any of those is flagged on an unmasked period"].append(found.remembers)
        if seed >= MEMORISED:
            continue
        for name, how in {
            "knows every day by its shape": {},
            "knows one day in three": {"share": 1 / 3},
            "knows no dates, but every next day": {"dates": False},
            "knows no dates, but half of the next days": {"dates": False, "share": 0.5},
            "knows only real prices": {"by_shape": False},
        }.items():
            found = _probed(asked, recallers.memoriser(bars, **how), dice)
            flagged[f"One that {name} is flagged under the mask"].append(found.masked.remembers)
        flagged["The last of these is flagged without the mask"].append(found.unmasked.remembers)
    return [
        Figure(f"{what}, in {len(flags):,} probes", 100 * fmean(flags), "%")
        for what, flags in flagged.items()
    ]


def _probed(asked: list[Question], model: Callable[..., str], dice: random.Random) -> Probe:
    guesses = {
        form: [read_guess(model(each.request(form).user, dice)) for each in asked] for form in FORMS
    }
    return score(asked, guesses)
