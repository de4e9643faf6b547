"""How many of mutmut's small faults the scenario tables notice, in the rules that decide money.

    uv run --with mutmut==2.5.1 python -m benchmarks.mutation cortiq/trading/risk.py [NUMBER...]

Numbers pick mutants to try again. `mutmut run` would start pytest anew for each one. Here each is
patched into a forked process, which runs only the tests that reach its statement, quickest first.
No file is changed. It needs Linux.
"""

import ast
import difflib
import gc
import importlib
import inspect
import os
import signal
import sys
import threading
import time
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType

import pytest


class Mutation:
    """A pytest plugin that runs the collected tests against each mutant of one source file."""

    def __init__(self, path: Path, picked: set[int]) -> None:
        self.picked = picked
        self.module = importlib.import_module(".".join(path.with_suffix("").parts))
        self.source = path.read_text(encoding="utf-8")
        self.nodes = list(ast.walk(ast.parse(self.source)))
        self.reached: dict[pytest.Item, set[int]] = {}
        self.seconds: dict[pytest.Item, float] = {}
        self.in_mutant = False

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        import mutmut

        self._trace(session.items)
        if session.testsfailed:
            return True
        gc.freeze()
        a_function = next(node for node in self.nodes if isinstance(node, ast.FunctionDef))
        if any(self._is_killed(self.source, line) for line in (1, a_function.body[-1].lineno)):
            pytest.exit("The tests fail with no mutation, so a kill would mean nothing.")
        tried = killed = 0
        for number, found in enumerate(mutmut.list_mutations(mutmut.Context(source=self.source))):
            if self.picked and number not in self.picked:
                continue
            mutant, _ = mutmut.mutate(mutmut.Context(source=self.source, mutation_id=found))
            tried += 1
            if self._is_killed(mutant, found.line_number + 1):
                killed += 1
                continue
            diff = difflib.unified_diff(self.source.splitlines(), mutant.splitlines(), n=0)
            changed = " ".join(line[1:].strip() for line in [*diff][2:] if line[0] == "+")
            print(f"#{number} survived at line {found.line_number + 1}: {changed}", flush=True)
        print(f"{self.module.__name__}: {killed} of {tried} killed")
        return True

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        if self.in_mutant and call.excinfo:
            os._exit(1)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        return ("", "", "") if report.passed else None

    def _trace(self, tests: list[pytest.Item]) -> None:
        """Run the tests as they are, noting the lines that each reaches and its time."""

        def note(frame: FrameType, event: str, argument: object) -> object:
            if frame.f_code.co_filename != self.module.__file__:
                return None
            self.reached[test].add(frame.f_lineno)
            return note

        for test in tests:
            self.reached[test], start = set(), time.monotonic()
            threading.settrace(note)
            sys.settrace(note)
            test.ihook.pytest_runtest_protocol(item=test, nextitem=None)
            self.seconds[test] = time.monotonic() - start
        sys.settrace(None)
        threading.settrace(None)

    def _is_killed(self, mutant: str, line: int) -> bool:
        """Whether a test fails or hangs."""
        around = [
            node
            for node in self.nodes
            if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
        ]
        in_body = any(isinstance(node, ast.FunctionDef) for node in around[:-1])
        lines = set(range(around[-1].lineno, (around[-1].end_lineno or 0) + 1)) if in_body else ()
        tests = [test for test, seen in self.reached.items() if not lines or seen & lines]
        if child := os.fork():
            status = os.waitpid(child, 0)[1]
            if os.WIFSIGNALED(status):
                print(f"A mutant of line {line} hung or crashed.", flush=True)
            return status != 0
        self.in_mutant, status = True, 1
        try:
            (_replace_code if in_body else _reload)(self.module, mutant)
            for test in sorted(tests, key=self.seconds.__getitem__):
                signal.alarm(round(5 + 4 * self.seconds[test]))
                test.ihook.pytest_runtest_protocol(item=test, nextitem=None)
            status = 0
        finally:
            os._exit(status)


def _replace_code(module: ModuleType, source: str) -> None:
    """Give the module's functions and methods new bodies, so that every holder gets them."""
    codes = {}
    pending = [compile(source, str(module.__file__), "exec")]
    while pending:
        code = pending.pop()
        codes[code.co_qualname] = code
        pending += [each for each in code.co_consts if isinstance(each, CodeType)]
    classes = filter(inspect.isclass, vars(module).values())
    for owner in (module, *classes):
        for member in vars(owner).values():
            function = member.fget if isinstance(member, property) else member
            if isinstance(member, staticmethod | classmethod):
                function = member.__func__
            if isinstance(function, FunctionType):
                old = function.__code__
                if old.co_filename == module.__file__:
                    function.__code__ = codes[old.co_qualname]


def _reload(module: ModuleType, source: str) -> None:
    """Run the module again, and point the names that others imported from it at the new values."""
    old = {name: value for name, value in vars(module).items() if not name.startswith("__")}
    exec(source, vars(module))
    for other in [*sys.modules.values()]:
        names = getattr(other, "__dict__", {})
        for name in old.keys() & names.keys():
            if names[name] is old[name]:
                names[name] = vars(module)[name]


if __name__ == "__main__":
    path = Path(sys.argv[1])
    table = Path("tests", path.parent, f"test_{path.name}")
    plugin = Mutation(path, set(map(int, sys.argv[2:])))
    sys.exit(pytest.main(["-n0", "-qq", "--tb=line", str(table)], [plugin]))
