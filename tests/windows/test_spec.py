import ast
import re

from packaging.requirements import Requirement

from windows.build import METADATA, PROJECT


def test_the_built_program_leaves_out_no_library_that_cortiq_depends_on():
    spec = (PROJECT / "windows" / "cortiq.spec").read_text("utf-8")
    left_out = ast.literal_eval(re.search(r"excludes=(\[.*?\])", spec, re.DOTALL)[1])
    assert not {Requirement(each).name for each in METADATA["dependencies"]} & set(left_out)
