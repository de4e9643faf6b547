from contextlib import closing

import pytest

from cortiq.prompt.request import Request
from cortiq.session.provider import Provider
from services.llm.budget import Budget
from services.llm.gateway import ModelGateway
from tests.billing_server import BillingServer


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("services.llm.providers.client.FIRST_WAIT", 0.001)
    with closing(BillingServer()) as started:
        started.say = lambda call: "Fine."
        yield started


@pytest.fixture
def gateway(home, server):
    opened = []

    def make(job_id="job", budget=None, *, fresh=False, repeat=0, **changes):
        provider = Provider.parse(server.provider(**changes))
        budget = budget or Budget()
        opened.append(ModelGateway(home, provider, job_id, budget, fresh=fresh, repeat=repeat))
        return opened[-1]

    yield make
    for each in opened:
        each.close()


@pytest.fixture
def prompt():
    return lambda number=0: Request("Follow the playbook. " * 100, f"Market {number}.")
