import subprocess
import sys
from pathlib import Path

import pytest

from services.facade import runs, spending
from services.llm import budget
from services.runs import records


def test_a_name_is_the_services_own_object_even_where_the_area_renames_it():
    assert runs.list_runs is records.list_runs
    assert spending.describe_spent is budget.describe


def test_a_name_that_the_area_does_not_list_says_so():
    with pytest.raises(AttributeError, match="'runs' does not list 'estimate'"):
        _ = runs.estimate


def test_only_the_use_case_that_is_asked_for_is_imported():
    script = (
        "import sys; import services.facade.results;"
        "from services.facade.times import format_time; print(*sys.modules)"
    )
    project = Path(__file__).parents[3]
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=project, text=True).split()
    assert "services.data.local_time" in loaded
    assert not [name for name in loaded if name.startswith(("services.runs", "cortiq.engine"))]
