import pytest

from cortiq.checks.changes import Content, findings
from cortiq.errors import RefusedError
from services.checks.jobs import CheckJobs
from services.checks.repairs import find_repair
from services.checks.review import accept, sections
from services.checks.running import run_suite
from services.library.documents import SESSIONS
from services.library.suites import copy_suite, find_suite, init_suite, remove_suite, save_case
from services.runs.checks_gate import gate
from tests.builders import session
from tests.checked_sessions import HONEST, LONG, NAME, SUITE, cheating, checked, proposal, timid


@pytest.fixture
def jobs(home, backtests):
    return CheckJobs(home, backtests.jobs)


@pytest.fixture
def repair(home, server, jobs):
    def run(*proposals, **options):
        timid(server, *proposals)
        jobs.repair(checked(home, server), "fix", **options).future.result()
        return find_repair(home, NAME)

    return run


def stored_gate(home):
    return gate(home, SESSIONS.get(home, NAME).content)


def test_an_honest_repair_is_green_and_applied_only_when_accepted(cli, home, repair):
    done = repair("not JSON", HONEST)
    assert done.headline == "Green after 2 attempts."
    assert [len(section.changes) for section in sections(done)] == [1, 0, 0]
    assert stored_gate(home).state == "failing"
    assert "+instructions" in cli("checks", "proposal", NAME).out
    assert "All 14 checks passed." in cli("checks", "accept", NAME, "session").out


def test_a_repair_that_weakens_cases_is_named_and_never_just_passed(home, repair):
    done = repair(cheating())
    assert done.headline == "Green after 1 attempt, and the checks changed."
    assert f"“{LONG.name}” was loosened" in sections(done)[1].findings[0]
    assert find_suite(home, NAME) == SUITE
    accept(home, NAME, ["expectations"])
    assert "passed, and the checks changed" in stored_gate(home).message


def test_the_mark_of_changed_checks_stays_until_the_user_removes_it(cli, home, repair, tmp_path):
    def marked(name=NAME):
        return (
            "and the checks changed" in cli("checks", "run", name, "--json").json["gate"]["message"]
        )

    repair(cheating())
    accept(home, NAME, ["expectations"])
    assert marked()
    save_case(home, NAME, SUITE.cases[1].replace(note="A note."), SUITE.cases[1].name)
    assert marked()
    SESSIONS.save(home, "Copy", SESSIONS.get(home, NAME).content.replace(name="Copy"))
    copy_suite(home, NAME, "Copy")
    assert marked("Copy")
    cli("checks", "export", NAME, file := tmp_path / "checks.toml")
    cli("checks", "import", NAME, file)
    assert marked()
    file.write_text(file.read_text("utf-8").replace("changed_in_repair = true", ""), "utf-8")
    cli("checks", "import", NAME, file)
    assert not marked()


def test_a_change_without_a_reason_is_not_run(repair):
    done = repair(cheating(reason=" "))
    assert (done.ending, len(done.attempts)) == ("could_not_run", 4)
    assert "gives no reason" in done.attempts[0].result


def test_the_model_may_conclude_that_nothing_should_change(repair):
    done = repair(proposal("The playbook is clear; the model is too timid."))
    assert (done.ending, done.proposed, "too timid" in done.why) == ("not_green", None, True)


def test_a_stop_keeps_the_work_so_far_and_a_second_job_is_refused(home, jobs, repair):
    def stop_here(_call):
        with pytest.raises(RefusedError, match="already"):
            jobs.run(SESSIONS.get(home, NAME).content)
        jobs.working(NAME).stop()
        return HONEST

    done = repair(
        proposal("A first idea.", [{"field": "instructions", "value": "Try."}]), stop_here
    )
    assert (done.headline, done.attempts[0].verdict.state) == ("Stopped.", "failing")
    assert (done.proposed.number, done.proposed.verdict) == (2, None)


def test_the_cap_ends_a_repair_and_no_proposal_can_touch_the_provider(repair):
    assert "cap" in repair(HONEST, max_cost=0.01).why
    moved = proposal(
        "Ask elsewhere.", [{"field": "provider.base_url", "value": "http://127.0.0.1"}]
    )
    assert "may change only" in repair(moved).attempts[0].result


def test_no_attempt_is_spent_on_unwritten_stubs(home, server, jobs):
    trial = checked(home, server, "not_run")
    remove_suite(home, NAME)
    init_suite(home, trial)
    run_suite(home, trial, find_suite(home, NAME))
    with pytest.raises(RefusedError, match="not written"):
        jobs.repair(trial, "fix")
    assert not server.calls


def test_cortiq_itself_names_every_weakening():
    def with_default(value):
        return session(parameters=[{"name": "reach", "type": "int", "default": value}])

    first, second, third = SUITE.cases[1:4]
    after = SUITE.without(LONG.name).with_case(first.replace(enabled=False), first.name)
    after = after.with_case(second.replace(category="other"), second.name)
    after = after.with_case(third.replace(candles={"before": ["range 9"]}), third.name)
    found = findings(Content(with_default(1), SUITE), Content(with_default(2), after))
    words = ["moved from 1 to 2", "deleted", "disabled", "recategorised", "another situation"]
    assert all(word in finding.text for word, finding in zip(words, found, strict=True))
