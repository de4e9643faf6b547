from services.library.documents import SESSIONS
from tests.builders import store, walk
from tests.faults.processes import WEEK, session_file


def test_runs_again_repeats_the_version_that_ran(cli, home, server, tmp_path):
    store(home, walk(5))
    options = ("--max-cycles", 4, "--capital", 2500, "--yes", "--json")
    first = cli("run", session_file(tmp_path, server), *WEEK, *options).json
    (stored,) = [each for each in SESSIONS.all(home) if each.name == first["session"]]
    SESSIONS.save(home, stored.name, stored.content.replace(provider=server.provider(model="dear")))
    assert cli("runs", "again", first["id"]).code == 2
    again = cli("runs", "again", first["id"], "--yes", "--json")
    assert "version 1, by stand-in" in again.err
    assert (again.json["trades"], len(again.json["cycles"])) == (first["trades"], 4)
    assert len(server.calls) == 4
