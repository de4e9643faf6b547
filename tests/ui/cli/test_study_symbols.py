from services.library.documents import SESSIONS
from tests.builders import DAY, MONDAY, session, store, walk

STUDY = ("studies", "run", "Trial", "--from", "2024-03-04T00:00Z", "--to", "2024-03-04T06:00Z")


def test_a_study_runs_each_symbol_alone(home, cli):
    for seed, name in enumerate(("EURUSD", "GBPUSD")):
        store(home, walk(4, seed, MONDAY - 3 * DAY), name)
    SESSIONS.save(home, "Trial", session())
    study = cli(*STUDY, "--symbol", "GBPUSD, EURUSD", "--symbol", "GBPUSD", "--yes", "--json").json
    assert [run["label"] for run in study["runs"]] == ["baseline, GBPUSD", "baseline, EURUSD"]
    reports = [cli("runs", "show", run["id"], "--json").json for run in study["runs"]]
    assert [report["symbol"] for report in reports] == ["GBPUSD", "EURUSD"]
    assert [version.content for version in SESSIONS.history(home, "Trial")] == [session()]
    refused = cli(*STUDY, "--symbol", "EURUSD,XAUUSD", "--yes", "--json")
    assert (refused.code, refused.json["refusals"][0]["code"]) == (2, "unknown_symbol")
