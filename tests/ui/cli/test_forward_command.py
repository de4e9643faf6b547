from services.runs.forward.clock import WallClock
from tests.builders import MONDAY, walk
from tests.live_feeds import Live

SESSION = """
name = "Live"
symbol = "EURUSD"
provider = { kind = "baseline" }
playbooks = [{ name = "Range break", entry = "Enter on a close outside the range." }]
data_package = { timeframes = [{ timeframe = "M1", candles = 20 }] }
"""


def test_it_follows_a_file_to_its_end_and_replays_alike(cli, tmp_path, monkeypatch):
    live = Live(tmp_path / "live.csv", walk(1), MONDAY + 3605)
    monkeypatch.setattr(WallClock, "now", lambda _: live.now())
    monkeypatch.setattr(WallClock, "sleep_until", lambda _, *given: live.sleep_until(*given))
    (path := tmp_path / "live.toml").write_text(SESSION, "utf-8")
    command = ("forward", path, "--file", live.path, "--to", "2024-03-04T01:05Z", "--json")
    assert cli(*command).code == 2
    assert cli("runs", "list", "--json").json == []
    done = cli(*command, "--yes")
    report = done.json
    assert (done.code, report["status"], report["forward"]) == (0, "Completed", True)
    assert report["cycles"][0]["replied_at"] == "2024-03-04T01:00:05Z"
    again = cli("runs", "replay", report["id"], "--json").json
    assert (again["cycles"], again["trades"]) == (report["cycles"], report["trades"])
