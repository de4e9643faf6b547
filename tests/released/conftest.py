"""What Cortiq 0.1.0 stored, unpacked afresh for each test. `make.py` made it."""

import json
import socket
from pathlib import Path
from urllib.parse import urlsplit
from zipfile import ZipFile

import pytest

SAMPLE = Path(__file__).with_name("0.1.0.zip")
STORED_PORT = 48080


@pytest.fixture(scope="session")
def said():
    """That release's own answers."""
    with ZipFile(SAMPLE) as sample:
        return json.loads(sample.read("answers.json"))


@pytest.fixture(autouse=True)
def _unpacked(tmp_path, server, monkeypatch):
    """The stored sessions name a port, which here leads to this test's own server."""
    with ZipFile(SAMPLE) as sample:
        sample.extractall(tmp_path, [name for name in sample.namelist() if "/" in name])
    look_up, own_port = socket.getaddrinfo, urlsplit(server.url).port

    def redirected(host, port, *rest, **options):
        return look_up(host, own_port if port == STORED_PORT else port, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", redirected)
