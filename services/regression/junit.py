"""A suite's result as JUnit XML."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from services.regression.running import SuiteResult

_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit_xml(suite: SuiteResult) -> str:
    failed = sum(not test.passed for test in suite.tests)
    root = Element("testsuite", name="cortiq", tests=str(len(suite.tests) or 1))
    root.set("failures", str(failed if suite.tests else 1))
    if not suite.tests:
        SubElement(SubElement(root, "testcase", name="suite"), "failure", message=suite.message)
    for test in suite.tests:
        case = SubElement(root, "testcase", classname="cortiq", name=test.name)
        if test.failures:
            lines = (line for each in test.failures for line in (each.message, each.diff) if line)
            SubElement(case, "failure", message=test.failures[0].message).text = "\n".join(lines)
        if test.notes:
            SubElement(case, "system-out").text = "\n".join(test.notes)
    indent(root)
    text = _NOT_XML.sub("", tostring(root, encoding="unicode"))
    return text.encode("ascii", "xmlcharrefreplace").decode()
