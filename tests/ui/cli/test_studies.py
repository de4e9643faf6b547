from itertools import count

import pytest

from cortiq.session.provider import NamedModel
from services.library.documents import MODELS
from tests.builders import DAY, MONDAY, reply, store, walk
from tests.faults.processes import ended, session_file, spawn, wait_until
from tests.model_server import COST_PER_CALL, like_the_baseline

ONE_DAY = ("--from", "2024-03-04T00:00Z", "--to", "2024-03-05T00:00Z", "--yes", "--json")
CYCLES = 24


@pytest.fixture
def file(home, server, tmp_path):
    store(home, walk(8, 3, MONDAY - 3 * DAY))
    reach = {"name": "reach", "type": "int", "default": 2}
    return session_file(tmp_path, server, parameters=[reach], instructions="Reach {reach}.")


def test_every_combination_runs_with_one_estimate_and_repeats_are_fresh(cli, server, file):
    design = ("--repeats", 2, "--param", "reach=1,3", "--no-control", *ONE_DAY)
    found = cli("studies", "run", file, *design, "--estimate").json
    assert (len(found["runs"]), found["cycles"]["high"], server.calls) == (4, 8 * CYCLES, [])
    study = cli("studies", "run", file, *design).json
    assert (study["status"], len(server.calls)) == ("Completed", 4 * CYCLES)
    assert study["cost"] == pytest.approx(4 * CYCLES * COST_PER_CALL)
    assert [len(each["runs"]) for each in study["comparison"]["spreads"]] == [2, 2]
    assert study["comparison"]["settings"]["Parameters: reach"] == ["1", "3", "1", "3"]


def test_one_cap_holds_for_all_runs_and_a_higher_one_resumes(cli, server, file):
    paused = cli("studies", "run", file, "--repeats", 2, "--max-cost", 0.2, *ONE_DAY)
    assert (paused.code, paused.json["stop_reason"]) == (3, "max_cost")
    assert CYCLES * COST_PER_CALL < paused.json["cost"] <= 0.2
    assert cli("run", file, *ONE_DAY).json["refusals"][0]["code"] == "slot_taken"
    study = cli("studies", "resume", paused.json["id"], "--max-cost", 1, "--json").json
    assert (study["status"], len(server.calls)) == ("Completed", 2 * CYCLES)
    assert study["runs"][-1]["label"] == "baseline (control)"


def test_a_cancelled_study_frees_the_slot(cli, file):
    paused = cli("studies", "run", file, "--max-cost", 0.1, *ONE_DAY).json
    cli("studies", "cancel", paused["id"])
    assert cli("studies", "list", "--json").json[0]["status"] == "Cancelled"
    assert cli("run", file, *ONE_DAY).code == 0


def test_a_killed_study_resumes_without_buying_twice(cli, home, server, file):
    process = spawn(home.folder, "studies", "run", file, "--repeats", 3, *ONE_DAY)
    wait_until(lambda: len(server.calls) > CYCLES + 3)
    process.kill()
    process.communicate()
    (study,) = cli("studies", "list", "--json").json
    code, done = ended(spawn(home.folder, "studies", "resume", study["id"], "--json"))
    assert (study["status"], code, len(done["runs"])) == ("Failed", 0, 4)
    bought = [cli("runs", "show", run["id"], "--json").json["calls"] for run in done["runs"][:3]]
    lost = sum(calls["possibly_billed_cost"] for calls in bought)
    assert done["cost"] - lost == pytest.approx(3 * CYCLES * COST_PER_CALL)


def test_a_comparison_finds_the_first_cycle_at_which_decisions_part(cli, server, file):
    first, number = cli("run", file, *ONE_DAY).json["id"], count(1)
    server.answer = lambda call: (
        reply(afterMinutes=77) if next(number) == 5 else like_the_baseline(call)
    )
    second = cli("run", file, "--fresh", *ONE_DAY).json["id"]
    (parting,) = cli("compare", first, second, "--json").json["partings"]
    assert (parting["cycle"], "77 min" in parting["decisions"][1]) == (5, True)
    assert "held fixed" in cli("what-if", first, "--delay", 2, "--json").json["note"]
    assert "<- this run" in cli("luck", first).out


def test_a_study_prints_one_line_for_each_variant_and_its_answer(cli, file, tmp_path):
    study = cli("studies", "run", file, "--repeats", 2, "--param", "reach=1,3", *ONE_DAY).json
    assert study["verdict"].keys() == {"headline", "standing", "findings"}
    assert (study["verdict"]["standing"], study["ranking"]["tries"] >= 2) == ("unknown", True)
    assert [len(each["runs"]) for each in study["ranking"]["variants"]] == [2, 2, 1]
    shown = cli("studies", "show", study["id"], "--export", tmp_path / "study.csv").out
    assert "Verdict: Neither variant" in shown and "repeat 2" not in shown
    assert len((tmp_path / "study.csv").read_text("utf-8-sig").splitlines()) == 1 + 5
    assert study["runs"][3]["id"] in cli("studies", "show", study["id"], "--runs").out


def test_compared_runs_go_by_their_versions_and_values(cli, file):
    ids = [cli("run", file, "--param", f"reach={n}", *ONE_DAY).json["id"] for n in (1, 3)]
    labels = [run["label"] for run in cli("compare", *ids, "--json").json["runs"]]
    assert [label.partition(" v")[2] for label in labels] == ["1, reach=1", "1, reach=3"]


def test_a_model_from_settings_is_picked_by_its_name(cli, home, server, file):
    MODELS.save(home, "Deep", NamedModel(name="Deep", provider=server.provider(effort="high")))
    study = cli("studies", "run", file, "--model", "Deep", "--no-control", *ONE_DAY).json
    assert [run["label"] for run in study["runs"]] == ["Deep"]
    assert {call.body["reasoning_effort"] for call in server.calls} == {"high"}
