"""Regression tests of sessions: pinning, running and blessing them."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.regression.files import find_tests, name_of, read_test
    from services.regression.junit import junit_xml
    from services.regression.pinning import bless, pin
    from services.regression.playing import Live
    from services.regression.quoting import quote_bless, quote_run
    from services.regression.running import SuiteResult, run_suite
    from services.regression.schemas import schema
else:
    __getattr__ = import_on_use(__file__)
