"""Context packages: their coverage, their artifacts and news headlines."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.context.artifacts import (
        StoredArtifact,
        find_package,
        on_symbol,
        readable_artifacts,
        remove_artifact,
    )
    from services.context.artifacts import add_own as add_artifact
    from services.context.coverage import Coverage, Day, Layer, list_dates, read_coverage
    from services.context.generation import Generated, Generation
    from services.context.headlines import (
        HeadlineImport,
        import_headlines,
        read_period,
        remove_headlines,
    )
    from services.context.importing import import_artifacts
    from services.store.news import count_headlines
else:
    __getattr__ = import_on_use(__file__)
