import csv
import json

from tests.builders import DAY, MONDAY, store, walk
from tests.faults.processes import WEEK, session_file
from tests.model_server import like_the_baseline

NASTY = '=HYPERLINK("x") <script>alert(1)</script>'
KEY = "sk-never-to-be-seen"


def test_exports_keep_text_as_text_and_hold_no_key(cli, home, server, tmp_path, monkeypatch):
    monkeypatch.setenv("CORTIQ_KEY_127_0_0_1", KEY)
    store(home, walk(8, 3, MONDAY - 3 * DAY))
    said = {"rationale": f"{NASTY} {KEY}"}
    server.answer = lambda call: json.dumps(json.loads(like_the_baseline(call)) | said)
    run = cli("run", session_file(tmp_path, server, name=NASTY), *WEEK, "-y", "--json").json
    files = {kind: tmp_path / kind for kind in ("html", "trades", "cycles", "report")}
    assert cli("export", run["id"], *(f"--{kind}={path}" for kind, path in files.items())).code == 0
    cli("ci", "pin", run["id"], tmp_path / "suite")
    texts = {kind: path.read_text("utf-8-sig") for kind, path in files.items()}
    assert json.loads(texts["report"]) == run
    assert "<script" not in texts["html"] and "&lt;script&gt;" in texts["html"]
    assert (
        run["verdict"]["headline"] in texts["html"] and "Net profit of the random" in texts["html"]
    )
    for kind in ("trades", "cycles"):
        rows = list(csv.DictReader(texts[kind].splitlines(keepends=True)))
        assert len(rows) == len(run[kind]) > 0
        assert (rows[0]["rationale"][:2], rows[0]["memory"]) == ("'=", "exposed")
    assert not [p for p in tmp_path.rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()]


def test_hidden_playbooks_are_in_no_file_even_where_the_model_repeats_them(
    cli, home, server, tmp_path
):
    secret = "fade the zebra wick after lunch"
    store(home, walk(8, 3, MONDAY - 3 * DAY))

    def repeat_it(call):
        said = json.loads(like_the_baseline(call))
        actions = [each | {"playbook": secret, "oco": secret} for each in said["actions"]]
        return json.dumps(
            said | {"actions": actions, "rationale": secret, "notes": "zebra", secret: 1}
        )

    server.script = [json.dumps({"actions": [{"type": secret}]})] * 2
    server.answer = repeat_it
    file = session_file(
        tmp_path,
        server,
        playbooks=[{"name": "Mine", "setup": secret, "risk": "zebra", "entry": "{animal}"}],
        parameters=[{"name": "animal", "type": "text", "default": "zebra"}],
    )
    run = cli("run", file, *WEEK, "--set", f"instructions={secret}", "-y", "--json").json
    files = {kind: tmp_path / kind for kind in ("html", "trades", "cycles", "report")}

    def exported(*more):
        named = (f"--{kind}={path}" for kind, path in files.items())
        assert cli("export", run["id"], *named, *more).code == 0
        return {kind: path.read_text("utf-8-sig") for kind, path in files.items()}

    assert all(secret in text for text in exported().values())
    hidden = exported("--hide-playbooks")
    assert not [line for text in hidden.values() for line in text.splitlines() if "zebra" in line]
    report = json.loads(hidden["report"])
    assert (report["metrics"], report["verdict"]) == (run["metrics"], run["verdict"])
    assert "Mine" in hidden["html"] and len(report["trades"]) == len(run["trades"]) > 0
