"""How far a run's figures can be trusted, given how few trades and how many tries made them."""

import math
from statistics import NormalDist, fmean

import numpy as np

from cortiq.analysis.bets import Bet
from cortiq.analysis.curve import Curve
from cortiq.analysis.metrics import daily_returns, days_per_year
from cortiq.records import Record

RESAMPLES = 2000
FEWEST_TO_RESAMPLE = 10
FEWEST_DAYS = 5
FEW_LOSSES = 5
# What is expected this many times still fails to come in one run out of forty.
UNSEEN_LOSSES = math.log(40)
# How often luck may pass for skill, and how often an edge must be found to count as detectable.
LEVEL, POWER = 0.05, 0.8
_DRAWS_AT_ONCE = 250_000
_NORMAL = NormalDist()


class Interval(Record):
    """A 95% interval for the mean profit of a position, in the account's currency."""

    low: float
    high: float


class Returns(Record):
    """What deflating needs to know about daily returns. `sharpe` is by the day."""

    days: int
    days_per_year: int
    sharpe: float
    skew: float
    kurtosis: float


class DeflatedSharpe(Record):
    """A yearly Sharpe ratio, less what the best of so many tries would show by luck."""

    sharpe: float
    # What the best of as many worthless tries would show on average.
    from_luck: float
    deflated: float
    # That the true ratio is above `from_luck`.
    probability: float


def expectancy_interval(
    bets: list[Bet], luck_margin: float, shared: float = 1.0, seed: int = 1
) -> Interval | None:
    """A percentile bootstrap over whole positions, widened for few ones and by their
    `comovement`, which is `shared`.

    Resampling knows nothing of a rare loss that has not come yet. So the interval is at least as
    wide as the random traders' margin and, where losses were few, allows for some at the stop.
    """
    count = len(bets)
    if count < FEWEST_TO_RESAMPLE:
        return None
    nets = np.array([bet.net for bet in bets]) / 100
    random, step = np.random.default_rng(seed), max(_DRAWS_AT_ONCE // count, 1)
    totals = np.concatenate(
        [
            nets[random.integers(count, size=(min(step, RESAMPLES - done), count))].sum(axis=1)
            for done in range(0, RESAMPLES, step)
        ]
    )
    # Close to Student's correction for that many independent trades.
    widening = math.sqrt(shared) * (1 + 2 * shared / count)
    ends = nets.sum() + (np.percentile(totals, (2.5, 97.5)) - nets.sum()) * widening
    low, high = min(ends[0], nets.sum() - luck_margin), max(ends[1], nets.sum() + luck_margin)
    if (nets < 0).sum() < FEW_LOSSES:
        low = min(low, nets.sum() - UNSEEN_LOSSES * fmean(bet.at_risk for bet in bets) / 100)
    return Interval(low=round(low / count, 2), high=round(high / count, 2))


def detectable_win_rate(trades: int, tries: int = 1) -> float | None:
    """The win rate in percent, before costs and with wins as large as losses, that so many
    independent trades tell from a coin's with `POWER`. None if no win rate would do."""
    rate = 50 + 50 * _score_needed(tries) / math.sqrt(trades) if trades else math.inf
    return round(rate, 1) if rate < 100 else None


def trades_to_detect(win_rate: float, tries: int = 1) -> int:
    """The inverse of `detectable_win_rate`."""
    return math.ceil((50 * _score_needed(tries) / (win_rate - 50)) ** 2)


def _score_needed(tries: int) -> float:
    return _NORMAL.inv_cdf((1 - LEVEL) ** (1 / tries)) + _NORMAL.inv_cdf(POWER)


def returns_of(curve: Curve, capital: float) -> Returns | None:
    returns = daily_returns(curve.daily_equity, capital)
    if len(returns) < FEWEST_DAYS or returns.std() < 1e-12:
        return None
    scores = (returns - returns.mean()) / returns.std()
    return Returns(
        days=len(returns),
        days_per_year=days_per_year(curve.days),
        sharpe=float(returns.mean() / returns.std(ddof=1)),
        skew=float((scores**3).mean()),
        kurtosis=float((scores**4).mean()),
    )


def deflate(returns: Returns, tries: int) -> DeflatedSharpe:
    """Bailey and López de Prado's deflated Sharpe ratio, taking the tries as independent."""
    sharpe, error = returns.sharpe, 1 / math.sqrt(returns.days - 1)
    from_luck = expected_best(tries) * error
    shape = 1 - returns.skew * sharpe + (returns.kurtosis - 1) / 4 * sharpe**2
    # Skew measured on a few days is noise, so it may widen the error but never narrow it.
    score = (sharpe - from_luck) / (error * math.sqrt(max(shape, 1)))
    yearly = math.sqrt(returns.days_per_year)
    return DeflatedSharpe(
        sharpe=round(sharpe * yearly, 4),
        from_luck=round(from_luck * yearly, 4),
        deflated=round((sharpe - from_luck) * yearly, 4),
        probability=round(_NORMAL.cdf(score), 4),
    )


def expected_best(tries: int) -> float:
    """The mean of the largest of so many standard normal draws."""
    if tries == 1:
        return 0.0
    near, far = (_NORMAL.inv_cdf(1 - 1 / n) for n in (tries, tries * math.e))
    return (1 - np.euler_gamma) * near + np.euler_gamma * far


def best_of(p_value: float, tries: int) -> float:
    """The chance that at least one of so many worthless tries gets a p-value as small."""
    return 1 - (1 - p_value) ** tries
