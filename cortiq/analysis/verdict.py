"""The verdict: a few plain sentences, each drawn from one part of the evidence.

For a replay by itself, it is `judge(RunFacts(...), evidence_of(measure(replay)))`.
"""

from typing import Literal, NamedTuple

from cortiq.analysis.contamination import Memory
from cortiq.analysis.evidence import Evidence, HeldOut, Whole
from cortiq.analysis.inference import LEVEL, best_of, trades_to_detect
from cortiq.analysis.luck import Luck
from cortiq.analysis.metrics import Metrics
from cortiq.analysis.recall import FEWEST_DAYS, Probe, Recall
from cortiq.analysis.rows import ChallengeResult
from cortiq.market.clock import iso
from cortiq.records import Record
from cortiq.wording import counted

Topic = Literal[
    "challenge", "trades", "luck", "period", "holdout", "costs", "memory", "quality", "inputs",
    "checks",
    # These are asked of several runs together.
    "ranking", "walk_forward", "control",
]  # fmt: skip
Standing = Literal["good", "doubt", "bad", "unknown"]

# Independent ones. Fewer get no verdict.
FEWEST_TRADES = 30
# A good real trader's win rate at even stakes, in percent, to measure a test's reach by.
MODEST_WIN_RATE = 55
# The percentage of cycles, minutes or fills above which a flaw in them can sway a result.
TOLERATED_PCT = 5
# An input that more of the prompts lacked, in percent, was not really part of the session.
MOST_PCT = 50

_MEMORY: dict[Memory, tuple[Standing, str]] = {
    "unseen": ("good", "It was tested forward, on candles that no model can have seen."),
    "after_cutoff": ("good", "The period is after the model's training cut-off."),
    "masked": (
        "doubt",
        "Dates and prices were masked, which hinders the model's memory but cannot rule it out.",
    ),
    "exposed": ("bad", "The period was exposed: the model may remember it."),
    "no_memory": ("good", "The baseline is fixed rules, not an AI, so it remembers nothing."),
}

_BEATS = "This result beats chance"
# What keeps a profit from the green headline. The first that applies is the headline.
_OBJECTIONS: dict[tuple[Topic, Standing], tuple[Standing, str]] = {
    ("period", "bad"): ("bad", "This profit is a part of a longer period that does not pass."),
    ("luck", "bad"): ("bad", "This profit could be luck."),
    ("luck", "doubt"): ("doubt", "This profit could be luck."),
    ("holdout", "bad"): ("doubt", "This profit could be luck, after so many openings."),
    ("period", "doubt"): ("doubt", "This profit is a part of a longer period that is untested."),
    ("challenge", "bad"): ("doubt", f"{_BEATS}, but it failed its challenge."),
    ("memory", "bad"): ("doubt", f"{_BEATS}, but it could be the model's memory."),
    ("costs", "bad"): ("doubt", f"{_BEATS}, but it may not survive real costs."),
    ("costs", "doubt"): ("doubt", f"{_BEATS}, but it may not survive real costs."),
    ("quality", "doubt"): ("doubt", f"{_BEATS}, but it rests on flawed replies, data or fills."),
    ("inputs", "bad"): ("doubt", f"{_BEATS}, but the model lacked data that the session names."),
}


class RunFacts(NamedTuple):
    """What the verdict needs to know of a run, besides the evidence."""

    metrics: Metrics
    currency: str
    memory: Memory
    # What the replies that it used cost, whoever paid, in the account's currency. None if unknown.
    model_cost: float | None = None
    cancelled: bool = False
    # Whether exactly this session had passed its checks.
    checked: bool = False
    challenge: ChallengeResult | None = None


class Finding(Record):
    """The answer to one question about a result."""

    topic: Topic
    standing: Standing
    text: str


class Verdict(Record):
    """Whether a result can be believed. It passes where `standing` is good."""

    headline: str
    standing: Standing
    findings: list[Finding]


def judge(run: RunFacts, evidence: Evidence) -> Verdict:
    said: dict[Topic, tuple[Standing, str]] = {}
    if run.challenge:
        said["challenge"] = _challenge(run.challenge)
    if not evidence.lacking:
        said["trades"] = _trades(evidence)
    if evidence.luck:
        said["luck"] = _luck(run, evidence, evidence.luck)
    if evidence.whole:
        said["period"] = _period(run, evidence.whole, evidence.tries.total)
    if evidence.held_out:
        said["holdout"] = _holdout(evidence.held_out, evidence.luck)
    if evidence.luck:
        said["costs"] = _costs(run, evidence)
    said["memory"] = memory_finding(run.memory, evidence.probe)
    said["quality"] = _quality(run.metrics, evidence)
    if lacked := {name: pct for name, pct in evidence.unavailable.items() if pct > TOLERATED_PCT}:
        said["inputs"] = _inputs(lacked)
    if not run.checked:
        said["checks"] = "doubt", "It ran unchecked: no test shows that it follows its playbooks."
    standing, headline = _headline(run, evidence, {topic: s for topic, (s, _) in said.items()})
    findings = [Finding(topic=topic, standing=s, text=text) for topic, (s, text) in said.items()]
    return Verdict(headline=headline, standing=standing, findings=findings)


def chance(p_value: float) -> str:
    """With a third digit where two would hide which side of the level it is on."""
    return "< 0.001" if p_value < 0.0005 else f"{p_value:.{3 if p_value < 0.1 else 2}f}"


def shares(metrics: Metrics, evidence: Evidence) -> dict[str, float]:
    """In percent, by what they are a share of."""
    found = {
        "error cycles": 100 * metrics.error_cycles / max(metrics.cycles, 1),
        "data gaps": evidence.missing_pct,
        "ambiguous fills": min(100 * metrics.ambiguous_fills / max(metrics.trades, 1), 100),
    }
    return {name: share for name, share in found.items() if share is not None}


def percent(share: float) -> str:
    return "0%" if not share else "under 0.1%" if share < 0.1 else f"{share:.1f}%"


def _headline(
    run: RunFacts, evidence: Evidence, standings: dict[Topic, Standing]
) -> tuple[Standing, str]:
    if evidence.lacking:
        return "unknown", evidence.lacking
    if standings["trades"] != "good":
        return "unknown", "There is too little evidence to judge this result."
    if run.metrics.net_profit <= 0:
        return "bad", "The session made no profit in this period."
    for (topic, standing), headline in _OBJECTIONS.items():
        if standings.get(topic) == standing:
            return headline
    if standings.get("holdout") == "good":
        masked = ", though masking cannot rule out memory" * (standings["memory"] == "doubt")
        return "good", f"{_BEATS} and survives costs on held-out candles, opened once{masked}."
    if run.memory == "unseen":
        return "good", f"{_BEATS} and survives costs, on candles that no model can have seen."
    if standings["memory"] == "doubt":
        return "good", f"{_BEATS} and survives costs, though masking cannot rule out memory."
    return "good", f"{_BEATS} and survives costs, in this period."


def _challenge(result: ChallengeResult) -> tuple[Standing, str]:
    days = counted(result.trading_days, "trading day")
    if result.time is None:
        return "unknown", f"The challenge is undecided after {days}."
    when = f"{iso(result.time)[:16].replace('T', ' at ')} UTC, after {days}"
    if result.outcome == "passed":
        return "good", f"It passed its challenge on {when}. Luck alone passes many."
    return "bad", f"It failed its challenge by the {result.rule} limit on {when}."


def _trades(evidence: Evidence) -> tuple[Standing, str]:
    count, worth = evidence.positions, evidence.independent_trades
    if not count:
        return "unknown", "There are no trades to judge."
    trades = counted(count, "trade")
    if worth < FEWEST_TRADES:
        takes = f"Judging takes {FEWEST_TRADES} independent trades"
        if worth < count:
            why = "trades that were open together partly repeat one bet"
            return "unknown", f"{takes}. These {count:,} count as only {worth:,}, because {why}."
        return "unknown", f"{takes}, so {trades} {'is' if count == 1 else 'are'} too few."
    if worth < count:
        trades += f", worth {worth:,} independent,"
    if (rate := evidence.detectable_win_rate) is None:
        return "good", f"{trades} can be tested, but after so many tries could detect no edge."
    reach = f"{trades} can detect an edge of {rate:.0f}% wins or more, at even stakes"
    if rate <= MODEST_WIN_RATE:
        return "good", f"{reach}."
    needed = trades_to_detect(MODEST_WIN_RATE, evidence.tries.total)
    after = f" after {tries} tries" if (tries := evidence.tries.total) > 1 else ""
    would_take = f"would take about {round(needed, -1):,} trades{after}"
    return "good", f"{reach}; {MODEST_WIN_RATE}% {would_take}."


def _luck(run: RunFacts, evidence: Evidence, luck: Luck) -> tuple[Standing, str]:
    tries = evidence.tries.total
    field = f"{luck.as_good:,} of {luck.traders:,} random traders did as well {_p(luck.p_value)}"
    if evidence.independent_trades < FEWEST_TRADES:
        return "unknown", f"Too early to tell skill from luck: {field}."
    if luck.p_value > LEVEL:
        return "bad", f"Not shown to be better than chance: {field}."
    if luck.p_value_same_bias > LEVEL:
        return "doubt", (
            f"Only {field}, but it is not clearly ahead of those who buy as often as it does "
            f"{_p(luck.p_value_same_bias)}: the market's direction may explain it."
        )
    if (adjusted := best_of(luck.worse_p_value, tries)) > LEVEL:
        return "doubt", (
            f"Only {field}, but this is one of {tries} tries on this period, and the best of so "
            f"many could do that by luck {_p(adjusted)}."
        )
    if run.cancelled:
        return "doubt", f"Only {field}, but it was cancelled, and stopping when ahead flatters."
    # Chance touches a target on the way twice as often as it ends above it.
    doubled = best_of(2 * luck.worse_p_value, tries)
    if run.challenge and run.challenge.outcome == "passed" and doubled > LEVEL:
        return "doubt", (
            f"Only {field}, but it stopped at its profit target, and stopping when ahead doubles "
            f"the chance {_p(doubled)}."
        )
    despite = f", also as one of {tries} tries" if tries > 1 else ""
    return "good", f"Better than chance{despite}: {field}."


def _period(run: RunFacts, whole: Whole, tries: int) -> tuple[Standing, str]:
    """Any run has a good stretch, so a part can do no better than the whole."""
    longer = f"The same session made {_money(run, whole.net_profit)} over a longer period"
    if whole.net_profit <= 0:
        return "bad", f"{longer}, and a part is judged with the whole."
    if whole.p_value is None:
        return "doubt", f"{longer}, which cannot be tested. Run that period again to judge this."
    if (adjusted := best_of(whole.p_value, tries)) > LEVEL:
        return "bad", f"{longer}, which could be luck {_p(adjusted)}. A part is judged with it."
    return "good", f"{longer}, which beats chance too {_p(adjusted)}."


def _holdout(held_out: HeldOut, luck: Luck | None) -> tuple[Standing, str]:
    """Each opening is another try, also one on other dates of the held-out period."""
    opened = f"The held-out period has been opened {counted(held_out.openings, 'time')}"
    if luck and luck.worse_p_value <= LEVEL < (p := best_of(luck.worse_p_value, held_out.openings)):
        return "bad", f"{opened}, and the best of so many could do this by luck {_p(p)}."
    if not held_out.wholly:
        return "doubt", f"{opened}. Only a part of what this run traded was held out."
    if held_out.openings > 1:
        return "doubt", f"{opened}, so it is no longer unseen."
    return "good", (
        "This is the first and only opening of the held-out period: a pass here is the strongest "
        "evidence that a backtest can give."
    )


def _costs(run: RunFacts, evidence: Evidence) -> tuple[Standing, str]:
    m, limit = run.metrics, evidence.break_even
    if not limit:
        return "bad", f"There is no profit after costs: {_money(run, m.net_profit)}."
    model_cost = run.model_cost or 0.0
    if m.net_profit <= model_cost:
        left = _money(run, m.net_profit - model_cost)
        return "bad", f"The model's cost takes all of the profit: {left}."
    gone = f"the profit is gone at {limit.added_spread} more spread"
    if not (m.spread_cost or m.slippage_cost or m.commission):
        return "doubt", f"No trading costs were charged, and {gone}."
    wider = evidence.what_if[0].net_profit
    if wider <= 0:
        usual = "" if limit.spread_in_pct else f"; the usual is {evidence.usual_spread:,}"
        return "doubt", f"It barely survives costs: {gone}{usual}."
    if wider <= model_cost:
        return "doubt", "It does not survive a doubled spread together with the model's cost."
    late = next(each.net_profit for each in evidence.what_if if each.change.delay == 1)
    if late <= 0:
        left = _money(run, late)
        return "doubt", f"It survives a doubled spread, but not a minute's delay: {left}."
    uncounted = " The model's cost is not counted." if run.model_cost is None else ""
    return "good", f"It survives a doubled spread and a minute's delay; {gone}.{uncounted}"


def memory_finding(memory: Memory, probe: Probe | None) -> tuple[Standing, str]:
    standing, text = _MEMORY[memory]
    if not probe:
        return standing, text
    masked, unmasked = probe.masked, probe.unmasked
    if probe.counts_against(memory):
        if memory == "masked":
            return "bad", f"The model remembers this period through the mask: {_recalled(masked)}."
        told = _recalled(min(masked, unmasked, key=lambda recall: recall.p_value))
        despite = ", though it is after its stated cut-off" * (memory == "after_cutoff")
        return "bad", f"The model remembers this period{despite}: {told}."
    if min(masked.dates.answered, masked.directions.answered) < FEWEST_DAYS:
        return standing, f"{text} The model answered too little of the probe to tell."
    if memory != "masked":
        return standing, f"{text} A probe of {probe.days} days found no sign of memory."
    if 2 * masked.near_dates > masked.dates.answered:
        return standing, f"{text} In a probe, the model put most days within a month."
    if probe.unasked:
        return standing, f"{text} The probe cleared the trader, but not who wrote its context."
    if unmasked.remembers:
        return "good", "The model remembers this period, but a probe found that the mask hides it."
    return (
        "good",
        f"The period was masked, and a probe of {probe.days} days found no sign of memory.",
    )


def _recalled(recall: Recall) -> str:
    best = min(recall.dates, recall.directions, key=lambda score: score.p_value)
    told = "the date" if best is recall.dates else "the next day's direction"
    return (
        f"in a probe it told {told} for {best.right} of {best.answered} days {_p(recall.p_value)}"
    )


def _quality(metrics: Metrics, evidence: Evidence) -> tuple[Standing, str]:
    found = shares(metrics, evidence)
    listed = ", ".join(f"{name} {percent(share)}" for name, share in found.items()).capitalize()
    if max(found.values()) > TOLERATED_PCT:
        return "doubt", f"{listed}: enough to sway the result."
    return "good", f"{listed}."


def _inputs(unavailable: dict[str, float]) -> tuple[Standing, str]:
    listed = ", ".join(f"{name} in {share:.3g}%" for name, share in unavailable.items())
    if max(unavailable.values()) > MOST_PCT:
        return "bad", f"Unavailable in most prompts, so this is not the session as meant: {listed}."
    return "doubt", f"Unavailable in some prompts: {listed}."


def _p(p_value: float) -> str:
    shown = chance(p_value)
    return f"(p {shown})" if shown.startswith("<") else f"(p = {shown})"


def _money(run: RunFacts, value: float) -> str:
    return f"{value:+z,.2f} {run.currency}"
