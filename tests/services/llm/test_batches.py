from contextlib import closing

import pytest

from cortiq.session.provider import Provider
from services.jobs.job import Job, JobKind
from services.llm.batches import Waiting
from services.llm.budget import Budget
from services.llm.collecting import cancel_batches, collect_ended
from services.llm.gateway import ModelGateway
from services.llm.providers.answer import HaltedError
from services.llm.providers.client import StoppedError
from services.store.charges import spent_by
from tests.batch_server import Batch, BatchServer
from tests.model_server import COST_PER_CALL, Ended, Raw

HALF = COST_PER_CALL / 2
both_vendors = pytest.mark.parametrize("kind", ["anthropic", "openai"])


@pytest.fixture
def server(batch_server):
    batch_server.answer = lambda call: f"About {call.user}"
    return batch_server


class Shopper:
    """A job that wants a reply to each of some requests."""

    def __init__(self, home, server, kind, requests, cap=None):
        self.home, self.requests, self.economy = home, requests, True
        self.job = Job(home, JobKind("test", "Testing"))
        self.on_wait = lambda: None
        provider = Provider.parse(server.provider(kind))
        self.gateway = ModelGateway(home, provider, self.job.id, Budget(cap))
        waiting = Waiting(self.job, lambda text: self.on_wait(), lambda: self.economy)
        self.buyer = self.gateway.batches(waiting)

    def replies(self):
        return [self.gateway.stored(each, lambda reply: bool(reply.text)) for each in self.requests]

    def buy_all(self):
        for _ in range(50):
            pairs = zip(self.requests, self.replies(), strict=True)
            if not (self.economy and (wanted := [each for each, reply in pairs if not reply])):
                return self
            self.buyer.buy(wanted)
        raise AssertionError("It goes on buying.")

    def leave_a_batch(self, server):
        server.holding, self.on_wait = True, self.job.stop
        with pytest.raises(StoppedError):
            self.buy_all()
        return self

    @property
    def spent(self):
        with self.home.read() as db:
            return spent_by(db, [self.job.id])


@pytest.fixture
def shopper(home, server, prompt):
    made = []

    def make(kind, count=4, cap=None):
        made.append(Shopper(home, server, kind, [*map(prompt, range(count))], cap))
        return made[-1]

    yield make
    for each in made:
        each.gateway.close()


@both_vendors
def test_unordered_results_reach_their_requests_at_half_price(server, shopper, kind):
    bought = shopper(kind).buy_all()
    assert [reply.text for reply in bought.replies()] == [f"About Market {n}." for n in range(4)]
    assert (server.sizes, server.calls) == ([4], [])
    assert bought.spent.cost == pytest.approx(4 * HALF)
    assert bought.gateway.budget.spent == bought.spent
    assert not bought.spent.possibly_billed_calls


@both_vendors
@pytest.mark.parametrize(("fate", "in_doubt"), [("expired", 0), ("errored", 0), ("missing", 1)])
def test_only_a_request_with_no_reply_is_sent_again(server, shopper, kind, fate, in_doubt):
    server.fate = lambda batch, index: fate if index == 2 else "succeeded"
    spent = shopper(kind).buy_all().spent
    assert server.sizes == [4, 1]
    assert spent.possibly_billed_calls == in_doubt
    assert spent.cost - spent.possibly_billed_cost == pytest.approx(4 * HALF)


@both_vendors
@pytest.mark.parametrize(
    ("fate", "code", "sizes"),
    [("expired", "batch_failed", [4, 1, 1]), ("invalid", "request_rejected", [4])],
)
def test_a_request_that_keeps_failing_halts_the_job(server, shopper, kind, fate, code, sizes):
    server.fate = lambda batch, index: "succeeded" if index else fate
    job = shopper(kind)
    with pytest.raises(HaltedError) as halt:
        job.buy_all()
    assert (halt.value.code, server.sizes) == (code, sizes)
    assert job.spent.cost == pytest.approx(3 * HALF)


@both_vendors
def test_the_cap_covers_the_most_that_each_batch_can_cost(server, shopper, kind):
    job, reserved = shopper(kind, 40, cap=0.1), []
    server.answer = lambda call: reserved.append(job.spent.cost) or "Fine."
    with pytest.raises(HaltedError, match="cost cap"):
        job.buy_all()
    assert server.sizes[0] == 3
    assert server.sizes[-1] == 1
    assert max(reserved) <= 0.1


@both_vendors
def test_another_job_collects_a_batch_that_was_left(server, shopper, kind):
    first = shopper(kind).leave_a_batch(server)
    assert first.spent.possibly_billed_calls == 4
    server.holding = False
    second = shopper(kind).buy_all()
    assert (server.sizes, second.spent.cost) == ([4], 0)
    assert first.spent.cost == pytest.approx(4 * HALF)


@both_vendors
def test_a_batch_that_ended_meanwhile_is_collected_once(home, server, shopper, kind):
    job = shopper(kind).leave_a_batch(server)
    assert collect_ended(home) == 0
    server.holding = False
    assert (collect_ended(home), collect_ended(home)) == (1, 0)
    assert all(job.replies())


@both_vendors
def test_a_batch_whose_id_was_lost_is_found_among_those_of_others(server, shopper, kind):
    server.batches.append(Batch("foreign", dict.fromkeys("abcd"), results={"a": "expired"}))
    server.send_script = [Raw(0)]
    job = shopper(kind).buy_all()
    assert server.sizes == [4, 4]
    assert job.spent.cost == pytest.approx(4 * HALF)


@both_vendors
@pytest.mark.parametrize(("can_list", "in_doubt"), [(True, 0), (False, 4)])
def test_a_batch_that_may_not_have_arrived(server, shopper, kind, can_list, in_doubt):
    server.send_script, server.can_list = [Raw(502)], can_list
    assert shopper(kind).buy_all().spent.possibly_billed_calls == in_doubt
    assert server.sizes == [4]


@both_vendors
@pytest.mark.parametrize(("status", "sizes"), [(429, [4]), (413, [2, 2])])
def test_a_batch_that_is_turned_away_costs_nothing(server, shopper, kind, status, sizes):
    server.send_script = [Raw(status)]
    assert shopper(kind).buy_all().spent.cost == pytest.approx(4 * HALF)
    assert server.sizes == sizes


@both_vendors
def test_a_server_without_batches_says_so(server, shopper, kind):
    server.send_script, job = [Raw(404)], shopper(kind)
    with pytest.raises(HaltedError, match="takes no batches"):
        job.buy_all()
    assert job.spent.cost == 0


def test_batches_shrink_to_the_queue_that_an_account_has(server, shopper):
    server.queue_limit = 1
    assert shopper("openai", 16).buy_all().spent.cost == pytest.approx(16 * HALF)
    assert server.sizes[:6] == [16, 8, 4, 2, 1, 1]


@pytest.mark.parametrize(("limit", "value"), [("most_requests", 3), ("most_bytes", 7500)])
def test_a_batch_keeps_to_the_vendors_limits(server, shopper, monkeypatch, limit, value):
    monkeypatch.setattr(f"services.llm.providers.anthropic_api.AnthropicBatches.{limit}", value)
    shopper("anthropic").buy_all()
    assert server.sizes == [3, 1]


@both_vendors
def test_failed_polls_are_borne_and_an_outage_keeps_the_batch(server, shopper, kind):
    server.poll_script, job = [Raw(503)] * 13, shopper(kind)
    with pytest.raises(HaltedError, match="keeps failing"):
        job.buy_all()
    job.buy_all()
    assert server.sizes == [4]


@both_vendors
@pytest.mark.parametrize("by", ["going on at full price", "cancelling"])
def test_a_cancelled_batch_costs_what_it_answered(home, server, shopper, kind, by):
    job = shopper(kind)
    if by == "cancelling":
        cancel_batches(home, job.leave_a_batch(server).job.id)
    else:
        server.holding, job.on_wait = True, lambda: setattr(job, "economy", False)
        job.buy_all()
    assert [bool(reply) for reply in job.replies()] == [True, False, False, False]
    assert job.spent.cost == pytest.approx(HALF)


def test_a_reply_that_cannot_be_used_is_for_its_own_job_alone(server, shopper):
    server.script = ["", Ended("Cut", "cut_off")]
    first = shopper("anthropic", 2)
    first.buyer.buy(first.requests)
    assert shopper("anthropic", 1).replies() == [None]
    assert [(r.text, r.ending) for r in first.replies()] == [("", "complete"), ("Cut", "cut_off")]


def test_results_are_never_fetched_from_another_host(server, shopper):
    show = server.as_anthropic
    with closing(BatchServer()) as other:
        server.as_anthropic = lambda batch: show(batch) | {"results_url": f"{other.url}/v1/models"}
        assert shopper("anthropic").buy_all().spent.cost == pytest.approx(4 * HALF)
