"""Designing, estimating, running and listing studies."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.studies.answer import (
        Answer,
        Member,
        answer_of_runs,
        answer_of_study,
        members_of_runs,
        members_of_study,
    )
    from services.studies.design import Design, StudyEstimate, estimate_study
    from services.studies.records import Study, get_study, list_studies
    from services.studies.service import Studies
else:
    __getattr__ = import_on_use(__file__)
