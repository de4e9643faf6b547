"""Which memory probe a run's verdict goes by."""

from cortiq.analysis.recall import CAN_BE_PROBED, Probe
from services.runs.report import Report
from services.store.home import Home
from services.store.runs import get_part

PROBE_PART = "probe"


def find_probe(home: Home, run_id: str) -> Probe | None:
    """The run's own."""
    with home.read() as db:
        stored = get_part(db, run_id, PROBE_PART)
    return Probe.model_validate_json(stored) if stored else None


def probe_for(home: Home, run: Report) -> Probe | None:
    """Its own, or else one that found its model to remember some of its period. So running a
    session again does not shake off what was found."""
    if run.memory not in CAN_BE_PROBED:
        return None
    others = (
        Probe.model_validate(each["probe"])
        for each in home.setting(_key(run), [])
        if each["start"] < run.played_end
        and run.played_start < each["end"]
        and set(each["symbols"]) & set(run.symbols)
    )
    against = (each for each in others if each.counts_against(run.memory))
    return find_probe(home, run.id) or next(against, None)


def keep_warning(home: Home, run: Report, probe: Probe) -> None:
    """Apart from the run, which may be deleted."""
    if any(map(probe.counts_against, CAN_BE_PROBED)):
        period = {"start": run.played_start, "end": run.played_end, "symbols": run.symbols}
        found = period | {"probe": probe.model_dump(mode="json")}
        home.set_setting(_key(run), [*home.setting(_key(run), []), found])


def _key(run: Report) -> str:
    return f"periods remembered by {run.model}"
