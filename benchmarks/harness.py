"""Timing, and the figures that each benchmark reports."""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from services.store.home import Home


@dataclass(frozen=True)
class Figure:
    what: str
    ours: float
    unit: str = "s"
    # What it is compared with, in the same unit.
    peer: str = ""
    theirs: float | None = None


def best_of(work: Callable[[], object], repeats: int = 3) -> float:
    """Seconds for the shortest try, which is the one that other programs disturbed least."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def side_by_side(
    ours: Callable[[], object], theirs: Callable[[], object], repeats: int = 5
) -> tuple[float, float]:
    """Best times, taken in turns, so that a slow spell of the machine meets both."""
    mine, others = zip(
        *((best_of(ours, 1), best_of(theirs, 1)) for _ in range(repeats)), strict=True
    )
    return min(mine), min(others)


def peak_megabytes() -> float:
    """The most memory that this process has held. Linux only."""
    status = Path("/proc/self/status").read_text("ascii")
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 10**6


@contextmanager
def scratch_home() -> Iterator[Home]:
    with tempfile.TemporaryDirectory() as folder, closing(Home(Path(folder))) as home:
        yield home


def mcp_timings(home: Home, calls: Mapping[str, dict[str, Any]]) -> list[tuple[str, float]]:
    """Each tool's seconds with its arguments, on a server that is already running."""
    from mcp import Client

    from services.runs.jobs import Backtests
    from ui.mcp.server import build_server

    async def timings() -> list[tuple[str, float]]:
        found = []
        async with Client(build_server(Backtests(home))) as client:
            for tool, arguments in calls.items():
                began = time.perf_counter()
                assert not (await client.call_tool(tool, arguments)).is_error
                found.append((f"MCP `{tool}`", time.perf_counter() - began))
        return found

    return asyncio.run(timings())


def command(home: Home, *arguments: str) -> str:
    """Run `cortiq` in a new process, and return what it prints."""
    done = subprocess.run(
        [sys.executable, "-m", "ui.cli", *arguments],
        env=os.environ | {"CORTIQ_HOME": str(home.folder)},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    return done.stdout
