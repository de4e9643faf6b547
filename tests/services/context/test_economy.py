import pytest

from cortiq.errors import RefusedError
from services.context.generation import Generation
from tests.builders import DAY, MONDAY, session, store, walk
from tests.faults.processes import HOURS
from tests.model_server import COST_PER_CALL


@pytest.fixture
def generation(home, batch_server):
    store(home, walk(17, 3, MONDAY - 10 * DAY))
    batch_server.answer = lambda call: "A quiet day."

    def make(kind="anthropic"):
        layer = {"name": "Prep", "kind": "preparation", "provider": batch_server.provider(kind)}
        return Generation(home, session(hours=HOURS, context=[layer]), MONDAY, MONDAY + 5 * DAY)

    return make


def test_all_days_are_one_batch_at_half_price(batch_server, generation):
    job = generation()
    assert job.quote(economy=True).likely == pytest.approx(job.quote().likely / 2)
    done = job.run(economy=True)
    assert (len(done.written), batch_server.sizes, batch_server.calls) == (5, [5], [])
    assert done.cost == pytest.approx(5 * COST_PER_CALL / 2)


@pytest.mark.parametrize(("economy", "at_full_price"), [(True, 0), (False, 4)])
def test_the_next_generation_takes_over_a_batch(batch_server, generation, economy, at_full_price):
    batch_server.holding, first = True, generation()
    first.job.on_progress = lambda progress: first.job.stop()
    assert first.run(economy=True).halted == "It was stopped."
    batch_server.holding = not economy
    assert len(generation().run(economy=economy).written) == 5
    assert (batch_server.sizes, len(batch_server.calls)) == ([5], at_full_price)


def test_what_was_bought_is_written_though_a_request_fails(batch_server, generation):
    batch_server.fate = lambda batch, index: "succeeded" if index else "invalid"
    done = generation().run(economy=True)
    assert (len(done.written), batch_server.calls) == (4, [])
    assert "rejected" in done.halted


def test_a_writer_without_batches_is_refused(generation):
    with pytest.raises(RefusedError, match="does not apply"):
        generation("openai-compatible").run(economy=True)
