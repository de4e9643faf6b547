"""The data folder's size, and what clearing it would lose, as every face says it."""

from cortiq.wording import dollars
from services.facade.storage import FolderSize, SpareReplies


def megabytes(size: int) -> str:
    return f"{size / 10**6:,.1f} MB"


def describe_size(size: FolderSize) -> str:
    parts = f"{megabytes(size.database)} of runs and replies, {megabytes(size.candles)} of candles"
    backups = f", {megabytes(size.backups)} of backups from upgrades" if size.backups else ""
    return f"{megabytes(sum(size))}: {parts}{backups}."


def describe_spare(spare: SpareReplies) -> str:
    if not spare.replies:
        return "Every stored reply belongs to a run or to context."
    paid = "Their cost is unknown" if spare.cost is None else f"They cost {dollars(spare.cost)}"
    return (
        f"Stored replies that belong to no run and no context: {spare.replies:,}. {paid}. Once "
        "cleared, they are bought again when a run or a check asks the same."
    )
