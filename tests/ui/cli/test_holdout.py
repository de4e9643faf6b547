import pytest

from cortiq.errors import RefusedError
from services.context.generation import Generation
from services.library.documents import SESSIONS
from services.runs.preflight.latest_window import latest_window
from services.runs.prompt_preview import preview_prompt
from tests.builders import DAY, MONDAY, session, store, walk

SEAL = MONDAY + DAY
BEFORE = ("--from", "2024-03-04T20:00Z", "--to", "2024-03-05T00:00Z", "--json")
ACROSS = ("--from", "2024-03-04T20:00Z", "--to", "2024-03-05T00:01Z", "--json")
INSIDE = ("--from", "2024-03-05T00:00Z", "--to", "2024-03-05T04:00Z", "--json")
OPEN = ("--open-holdout", "--yes")


@pytest.fixture
def trial(home, server):
    store(home, walk(7, 3, MONDAY - 4 * DAY))
    made = session(provider=server.provider())
    SESSIONS.save(home, "Trial", made)
    return made


@pytest.fixture
def sealed(cli, trial):
    assert cli("holdout", "seal", "eurusd", "--from", "2024-03-05T00:00Z").code == 0
    return trial


def codes(printed):
    return printed.code, [each["code"] for each in printed.json["refusals"]]


def finding(report):
    return next(each for each in report["verdict"]["findings"] if each["topic"] == "holdout")


@pytest.mark.parametrize("command", [("estimate",), ("run", "--yes"), ("studies", "run", "--yes")])
def test_one_minute_of_it_is_refused(cli, server, sealed, command):
    assert codes(cli(*command, "Trial", *ACROSS)) == (2, ["held_out"])
    assert not server.calls
    assert cli(*command, "Trial", *BEFORE).code == 0


def test_previews_end_before_it(home, sealed):
    assert latest_window(home, sealed, 3)[1] == SEAL
    assert SEAL - DAY <= preview_prompt(home, sealed).time < SEAL
    with pytest.raises(RefusedError, match="held out"):
        preview_prompt(home, sealed, SEAL)


def test_a_reference_symbol_keeps_its_seal_and_counts_its_openings(cli, home, sealed):
    store(home, walk(7, 4, MONDAY - 4 * DAY), "GBPUSD")
    shown = {"symbol": "EURUSD", "timeframes": [{"timeframe": "H1", "candles": 3}]}
    package = sealed.package.replace(references=[shown])
    SESSIONS.save(home, "Trial", sealed.replace(symbol="GBPUSD", data_package=package))
    assert codes(cli("run", "Trial", *INSIDE, "--yes")) == (2, ["held_out"])
    assert finding(cli("run", "Trial", *INSIDE, *OPEN).json)["standing"] == "doubt"
    assert cli("holdout", "list", "--json").json[0]["openings"] == 1


def test_context_is_written_there_only_as_an_opening(cli, home, sealed):
    package = {"name": "Day", "kind": "preparation", "provider": {"kind": "baseline"}}
    with_context = sealed.replace(context=[package])
    with pytest.raises(RefusedError, match="held out"):
        Generation(home, with_context, SEAL, SEAL + DAY)
    assert Generation(home, with_context, SEAL, SEAL + DAY, open_holdout=True).run().written
    assert cli("holdout", "list", "--json").json[0]["openings"] == 1
    assert finding(cli("run", "Trial", *INSIDE, *OPEN).json)["standing"] == "good"


def test_each_opening_is_counted_and_neither_deleting_nor_lifting_undoes_one(cli, sealed):
    first = cli("run", "Trial", *INSIDE, *OPEN).json
    assert "first and only opening" in finding(first)["text"]
    assert codes(cli("runs", "again", first["id"], "--yes", "--json")) == (2, ["held_out"])
    assert finding(cli("runs", "again", first["id"], *OPEN, "--json").json) == finding(first)
    second = cli("run", "Trial", *INSIDE, *OPEN, "--fresh").json
    assert cli("runs", "delete", second["id"]).code == 0
    assert cli("holdout", "lift", "EURUSD", "--yes").code == 0
    assert cli("estimate", "Trial", *INSIDE).code == 0
    assert "opened 2 times" in cli("holdout", "seal", "EURUSD", "--from", "2024-03-05T00:00Z").out
    assert "opened 2 times" in finding(cli("runs", "show", first["id"], "--json").json)["text"]


def test_what_began_before_the_seal_cannot_go_on_into_it(cli, server, trial, tmp_path):
    pinned = cli("run", "Trial", *INSIDE, "--yes").json["id"]
    cli("ci", "pin", pinned, tmp_path / "suite")
    paused = cli("run", "Trial", *INSIDE, "--yes", "--fresh", "--max-cost", 0).json["id"]
    cli("holdout", "seal", "EURUSD", "--from", "2024-03-05T00:00Z")
    calls = len(server.calls)
    assert codes(cli("runs", "resume", paused, "--max-cost", 1, "--json")) == (2, ["held_out"])
    assert cli("ci", "run", tmp_path / "suite").code == 0
    (file,) = (f for f in (tmp_path / "suite").rglob("*.toml") if "[[playbooks]]" in f.read_text())
    file.write_text(file.read_text().replace('setup = "', 'setup = "Changed. '))
    blessed = cli("ci", "bless", tmp_path / "suite", "--live", "--yes")
    assert "held out" in blessed.out + blessed.err and len(server.calls) == calls


def test_the_latest_three_tenths_are_offered_and_a_seal_only_grows(cli, trial):
    assert 30 <= cli("holdout", "seal", "EURUSD", "--json").json["share_pct"] <= 45
    for start, code in (("2024-03-06T12:00Z", "already_sealed"), ("2020-01-01", "holdout_outside")):
        assert codes(cli("holdout", "seal", "EURUSD", "--from", start, "--json")) == (2, [code])
