"""One answer for a study or a comparison: is any variant good, and is it better than the rest?"""

from collections.abc import Sequence

from cortiq.analysis.inference import LEVEL, best_of
from cortiq.analysis.ranking import Entry, Ranked, Ranking, pooled_amount
from cortiq.analysis.verdict import FEWEST_TRADES, Finding, Standing, Topic, Verdict, chance
from cortiq.wording import counted

Said = tuple[Standing, str]

_WORST_FIRST: tuple[Standing, ...] = ("bad", "doubt", "unknown", "good")
# On these, a variant is as good as its worst run.
_CARRIED = ("period", "holdout", "memory", "quality", "inputs", "checks")
_OBJECTIONS: dict[tuple[Topic, Standing], str] = {
    ("luck", "doubt"): "it was cut short",
    ("period", "bad"): "it is a part of a longer period that does not pass",
    ("period", "doubt"): "it is a part of a longer period that is untested",
    ("holdout", "bad"): "its held-out period has been opened too often",
    ("memory", "bad"): "it could be the model's memory",
    ("costs", "doubt"): "it may not survive real costs",
    ("quality", "doubt"): "it rests on flawed replies, data or fills",
    ("inputs", "bad"): "the model lacked data that the session names",
}


def no_verdict(why: str) -> Verdict:
    return Verdict(headline=why, standing="unknown", findings=[])


def judge_study(entries: Sequence[Entry], ranking: Ranking, *, whole: bool = True) -> Verdict:
    """It passes where the first variant does. `whole` is False if runs are missing."""
    if not ranking.candidates:
        return no_verdict("No run has finished, so there is no verdict.")
    best, *others = ranking.candidates
    own = [each for each in entries if each.variant == best.name]
    cut_short = not whole or any(each.facts.cancelled for each in own)
    said: dict[Topic, Said] = {}
    if others:
        said["ranking"] = _lead(best, others)
    said["luck"] = _luck(best, ranking.tries, cut_short)
    if ranking.walk_forward:
        said["walk_forward"] = _walk_forward(ranking)
    for control in ranking.variants[len(others) + 1 :][:1]:
        assert control.behind
        text = control.behind.sentence(best.name, "the baseline")
        said["control"] = "good" if control.behind.better else "doubt", text
    if best.return_pct > 0:
        said["costs"] = _costs(own)
    carried = [found for each in own for found in each.verdict.findings]
    for found in sorted(carried, key=lambda found: _WORST_FIRST.index(found.standing)):
        if found.topic in _CARRIED:
            said.setdefault(found.topic, (found.standing, found.text))
    standing, headline = _headline(best, len(others) + 1, {t: s for t, (s, _) in said.items()})
    findings = [Finding(topic=topic, standing=s, text=text) for topic, (s, text) in said.items()]
    return Verdict(headline=headline, standing=standing, findings=findings)


def _headline(best: Ranked, count: int, standings: dict[Topic, Standing]) -> Said:
    apart = standings.get("ranking") == "good"
    than = "the other" if count == 2 else "the others"
    if best.beats_chance:
        found = f"{best.name} beats chance"
        if apart:
            found += f" and is really better than {than}"
        for (topic, standing), objection in _OBJECTIONS.items():
            if standings.get(topic) == standing:
                return "doubt", f"{found}, but {objection}."
        if count > 1 and not apart:
            found += f", but is not shown to be better than {than}"
        masked = " Masking cannot rule out memory." if standings.get("memory") == "doubt" else ""
        return "good", f"{found}.{masked}"
    standing = "bad"
    if best.independent_trades < FEWEST_TRADES:
        standing, flaw = "unknown", "has too few trades to judge"
    else:
        flaw = "made no profit" if best.return_pct <= 0 else "could be luck"
    if count == 1:
        return standing, f"Over all of its runs, {best.name} {flaw}."
    if apart:
        return standing, f"{best.name} is really better than {than}, but it {flaw}."
    none = "Neither variant" if count == 2 else f"None of the {count} variants"
    return standing, f"{none} is shown to be really better: {best.name} leads, but it {flaw}."


def _lead(best: Ranked, others: list[Ranked]) -> Said:
    """Some variant has to come first, so its lead must hold as the best of so many."""
    leads = {each.name: each.behind for each in others if each.behind}
    name, closest = max(
        leads.items(), key=lambda pair: 1 if pair[1].p_value is None else pair[1].p_value
    )
    text = closest.sentence(best.name, name)
    if closest.p_value is None:
        return "unknown", text
    if not closest.better:
        return "doubt", text
    if best_of(closest.p_value, len(others) + 1) > LEVEL:
        return "doubt", f"{text} The first of {len(others) + 1} could lead so by luck."
    return "good", text + (" Its lead over each of the others is as sure." if others[1:] else "")


def _luck(best: Ranked, tries: int, cut_short: bool) -> Said:
    trades = counted(best.independent_trades, "independent trade")
    made = f"It made {best.return_pct:+z.2f}% in {trades}"
    if best.p_value_of_best is None or best.independent_trades < FEWEST_TRADES:
        return "unknown", f"{made}, and judging takes at least {FEWEST_TRADES}."
    who = f"the best of {tries} random traders" if tries > 1 else "a random trader"
    shown = chance(best.p_value_of_best)
    odds = f"p {shown}" if shown.startswith("<") else f"p = {shown}"
    if best.p_value_of_best > LEVEL:
        return "bad", f"{made}, as {who} could ({odds})."
    if cut_short:
        return "doubt", f"{made}, but runs were cancelled or are missing, and that can flatter."
    return "good" if best.return_pct > 0 else "bad", f"{made}, better than {who} ({odds})."


def _walk_forward(ranking: Ranking) -> Said:
    chosen = sum(step.return_pct for step in ranking.walk_forward)
    average = sum(step.average_pct for step in ranking.walk_forward)
    return "good" if chosen > max(average, 0) else "doubt", (
        f"Trading each period's best variant in the next made {chosen:+z.2f}%; "
        f"the average variant made {average:+z.2f}% there."
    )


def _costs(own: list[Entry]) -> Said:
    metrics = [each.facts.metrics for each in own]
    if not any(m.spread_cost or m.slippage_cost or m.commission for m in metrics):
        return "doubt", "No trading costs were charged."
    wider, late = (pooled_amount(own, pcts) for pcts in zip(*map(_stressed, own), strict=True))
    left = (
        f"At a doubled spread and after the model's cost it makes {wider:+z.2f}%, "
        f"and with a minute's delay {late:+z.2f}%."
    )
    if any(each.facts.model_cost is None for each in own):
        left += " The model has no price, so its cost is not counted."
    return "good" if min(wider, late) > 0 else "doubt", left


def _stressed(entry: Entry) -> tuple[float, float]:
    """In percent of the capital. A run without trades has no what-if."""
    what_if = entry.evidence.what_if
    wider = (what_if[0].net_profit if what_if else 0) - (entry.facts.model_cost or 0)
    late = next((each.net_profit for each in what_if if each.change.delay == 1), 0)
    return 100 * wider / entry.capital, 100 * late / entry.capital
