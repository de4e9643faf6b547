"""Artifacts that were written elsewhere."""

from collections.abc import Iterable
from pathlib import Path

from cortiq.session.context import Artifact, ContextPackage
from services.context.artifacts import add_own
from services.data.files.answers import Answers
from services.data.files.timed_texts import read_timed_texts
from services.store.home import Home


def import_artifacts(
    home: Home, symbol: str, package: ContextPackage, paths: Iterable[Path], answers: Answers
) -> int:
    """Each row takes effect at its time, for the package's lifetime. Returns how many are new."""
    fields = {"package": package.name, "source": "imported"}
    artifacts = [
        Artifact.parse(
            fields | {"effective": time, "expires": time + package.lifetime, "text": text}
        )
        for time, _, text in read_timed_texts(paths, answers)
    ]
    return add_own(home, symbol, artifacts)
