"""The lines of the list of backtests: runs, and each study as one line above its runs."""

from collections import defaultdict
from typing import NamedTuple

from cortiq.wording import changed_parts, counted, listed_values, versioned
from services.facade.runs import LastVerdict, Listing, Run


class Row(NamedTuple):
    """A run, or a study with all of its `runs`. `cost` is in USD."""

    id: str
    runs: list[Run]
    is_study: bool
    status: str
    session: str
    # The model and the values.
    variant: str
    verdict: LastVerdict | None

    @property
    def run(self) -> Run | None:
        return None if self.is_study else self.runs[0]

    @property
    def within(self) -> str | None:
        """The study that it unfolds from."""
        return self.run.study_id if self.run else None

    @property
    def symbols(self) -> str:
        return ", ".join(dict.fromkeys(run.symbol for run in self.runs))

    @property
    def period(self) -> tuple[int, int]:
        return min(run.period[0] for run in self.runs), max(run.period[1] for run in self.runs)

    @property
    def cost(self) -> float | None:
        costs = [run.cost for run in self.runs]
        return None if None in costs else sum(filter(None, costs))

    @property
    def unread(self) -> bool:
        return any(run.unread for run in self.runs)


def rows_of(runs: list[Run], listing: Listing) -> list[Row]:
    """Newest first, as `runs` are. A study's own follow it in the order in which they ran."""
    groups: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        groups[run.study_id or run.id].append(run)
    rows = []
    for key, group in groups.items():
        group.reverse()
        if group[0].study_id:
            status = listing.study_statuses.get(key, group[-1].status)
            about = f"Study of {counted(len(group), 'run')}"
            rows.append(
                Row(key, group, True, status, group[0].session, about, listing.verdicts.get(key))
            )
        rows += [_row(run, listing) for run in group]
    return rows


def _row(run: Run, listing: Listing) -> Row:
    model = run.model.partition(" (")[0]
    values = listed_values(listing.parameters.get(run.id, {}))
    changed = changed_parts(listing.overridden.get(run.id, ()))
    return Row(
        id=run.id,
        runs=[run],
        is_study=False,
        status=run.status,
        session=versioned(run.session, run.session_version),
        variant=", ".join(filter(None, (values, changed, model))),
        verdict=listing.verdicts.get(run.id),
    )
