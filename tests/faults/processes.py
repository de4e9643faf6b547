"""`cortiq` in processes of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from services.store.toml_files import write_toml
from tests.builders import session

PROJECT = Path(__file__).parents[2]
HOURS = {"start": "07:00", "end": "13:00", "timezone": "UTC", "close_at_end": True}
WEEK = ("--from", "2024-03-04T00:00Z", "--to", "2024-03-09T00:00Z")


def spawn(folder, *arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-m", "ui.cli", *map(str, arguments)],
        env=os.environ | {"CORTIQ_HOME": str(folder), "PYTHONPATH": str(PROJECT)},
        **dict.fromkeys(("stdout", "stderr"), subprocess.PIPE),
        stdin=subprocess.DEVNULL,
        encoding="utf-8",
        **options,
    )


def ended(process):
    """Its exit code and the JSON that it printed."""
    out, err = process.communicate(timeout=120)
    assert "Traceback" not in err, err
    return process.returncode, json.loads(out)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.001)


def session_file(folder, server, **changes):
    folder.mkdir(exist_ok=True)
    path = folder / "trial.toml"
    write_toml(path, session(**{"provider": server.provider(), "hours": HOURS} | changes))
    return path
