"""Makes a release's sample: a data folder, pinned tests, and what that release said of them.

Run it once, with the release's own code and tests on the path, and never edit what it wrote:

    PYTHONPATH=RELEASE python tests/released/make.py tests/released/0.1.0.zip
"""

import io
import json
import os
import re
import shutil
import socket
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import tomlkit

from cortiq.analysis.rows import CycleRow, Results
from cortiq.market.generated import forex_minutes, random_walk
from services.checks.repairs import Repair
from services.library.documents import SESSIONS
from services.library.suites import write_suite
from services.runs.jobs import Backtests
from services.runs.preflight.request import RunRequest
from services.runs.settings import RunSettings
from services.runs.verdict.evidence import Measured
from services.starters.sample import sample_session
from services.starters.suites import starter_suite
from services.store.check_runs import CheckRun
from services.store.home import Home
from services.store.toml_files import write_toml
from services.studies.design import Design
from tests.builders import DAY, MONDAY, reply
from tests.model_server import ModelServer, like_the_baseline
from ui.cli.main import main

PORT = 48080
MODEL = {
    "kind": "openai-compatible",
    "model": "stand-in",
    "base_url": f"http://127.0.0.1:{PORT}/v1",
    "price": {"input": 3.0, "output": 15.0},
}
HOURS = {"start": "08:00", "end": "16:00"}
COMMON = {
    "blind": "off",
    "provider": MODEL,
    "playbooks": [{"name": "Range break", "entry": "Enter on a close outside the range."}],
    "data_package": {"timeframes": [{"timeframe": "M15", "candles": 16}]},
    "hours": HOURS | {"close_at_end": True},
}
PLAIN = COMMON | {
    "name": "Plain",
    "symbol": "EURUSD",
    "instructions": "Reach {reach}.",
    "parameters": [{"name": "reach", "type": "int", "default": 2}],
}
MASKED = COMMON | {
    "name": "Masked",
    "symbol": "EURUSD",
    "blind": "on",
    "data_package": COMMON["data_package"] | {"calendar": True},
    "context": [{"name": "Daily preparation", "kind": "preparation", "instructions": "Be brief."}],
}
CROSS = COMMON | {
    "name": "Cross",
    "symbol": "CADJPY",
    "playbooks": [{"name": "By the clock", "direction": "long", "entry": "Buy at eight."}],
    "hours": HOURS,
    "risk": {"max_daily_trades": 3},
    "costs": {"commission_per_lot": 3.5, "slippage_points": 2},
}
CALENDAR = """time,currency,impact,title,forecast,previous,actual
2024-03-04T10:00Z,EUR,High,CPI y/y,2.5%,2.8%,2.6%
2024-03-05T15:00Z,USD,High,ISM Services PMI,53.0,53.4,52.6
"""


def by_the_clock(call):
    """A careless trader, many of whose replies later versions read or limit differently."""
    hour = int(re.search(r"Time: .*(\d\d):\d\d", call.user)[1])
    bid = float(re.search(r"Bid ([\d.]+),", call.user)[1])

    def at(distance):
        return round(bid + distance, 3)

    if hour == 14 and len(call.turns) == 2:
        return "Let me think about it."
    if hour == 15:
        return '{"action": "BUY", "nextTrigger": {"afterMinutes": 60}}'
    actions = {
        8: [{"type": "BUY", "price": at(-0.05), "sl": at(-0.3), "tp": at(0.9)}],
        9: [{"type": "MOVE_SL", "sl": at(-0.9), "tp": at(0.6)}],
        10: [{"type": "CLOSE", "fraction": 0.5}],
        11: [{"type": "BUY"}, {"type": "BUY", "sl": at(-0.3), "tp": 0}],
        12: [{"type": "CLOSE", "lots": 0.01}],
        13: [{"type": "SELL", "sl": at(0.25), "tp": at(-0.25)}],
        14: [
            {"type": "BUY", "entry": "LIMIT", "price": at(-0.04), "sl": at(-0.2), "tp": at(0.1)}
            | {"expiresInMinutes": 45}
        ],
    }[hour]
    return reply(*actions, rationale=f"It is {hour}.", afterMinutes=60, onTradeEvent=hour == 11)


def answer(call):
    if "response_format" not in call.body:
        return "The market is ranging. Trade the edges."
    return by_the_clock(call) if "CADJPY" in call.system else like_the_baseline(call)


def cortiq(*arguments, code=0):
    printed = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    try:
        with redirect_stdout(printed):
            main([*map(str, arguments)])
    except SystemExit as stopped:
        assert stopped.code == code, (arguments, printed.buffer.getvalue())
    return json.loads(printed.buffer.getvalue()) if "--json" in arguments else None


def days(first, last):
    return "--from", f"2024-03-{first:02}T00:00Z", "--to", f"2024-03-{last + 1:02}T00:00Z"


def import_candles(symbol, digits, price, seed):
    bars = random_walk(forex_minutes(MONDAY - 3 * DAY, MONDAY + 4 * DAY), seed, price)
    rows = zip(bars.time, bars.open, bars.high, bars.low, bars.close, strict=True)
    lines = [",".join([str(time), *(str(p / 10**digits) for p in rest)]) for time, *rest in rows]
    Path("candles.csv").write_text("\n".join(["time,open,high,low,close", *lines]))
    cortiq("data", "import", "candles.csv", "--symbol", symbol, "--timezone", "UTC")


def fill_the_folder():
    import_candles("EURUSD", 5, 110_000, seed=3)
    import_candles("CADJPY", 3, 110_000, seed=4)
    Path("calendar.csv").write_text(CALENDAR)
    cortiq("data", "calendar", "calendar.csv")
    for session in (PLAIN, MASKED, CROSS):
        Path("session.toml").write_text(tomlkit.dumps(session))
        cortiq("sessions", "import", "session.toml")
    checked = sample_session().replace(name="Checked", symbol="EURUSD", provider=MODEL, blind="off")
    write_toml(Path("session.toml"), checked)
    write_suite(Path("suite.toml"), starter_suite("sample.toml"))
    cortiq("checks", "import", "session.toml", "suite.toml")
    cortiq("checks", "run", "Checked")
    cortiq("context", "generate", "Masked", *days(4, 5), "--yes")

    def run(session, *options, code=0):
        return cortiq("run", session, *options, "--yes", "--json", code=code)["id"]

    runs = {
        "plain": run("Plain", *days(4, 5)),
        "masked": run("Masked", *days(4, 5)),
        "cross": run("Cross", *days(4, 7)),
        "cancelled": run("Cross", *days(6, 7), "--fresh", "--max-cost", 0.09, code=3),
    }
    cortiq("runs", "cancel", runs["cancelled"])
    design = ("--param", "reach=1,3", *days(5, 5), "--yes", "--json")
    study = cortiq("studies", "run", "Plain", *design)["id"]
    for name in ("plain", "masked", "cross"):
        cortiq("ci", "pin", runs[name], f"sample/tests/{name}")
    # Nobody has opened this one, so its evidence has not been measured.
    backtests = Backtests(home := Home())
    session = SESSIONS.get(home, "Cross").content
    runs["unread"] = backtests.start(RunRequest(session, MONDAY, MONDAY + 3 * DAY))
    backtests.job(runs["unread"]).result()
    backtests.close()
    runs["paused"] = run("Cross", *days(5, 7), "--fresh", "--max-cost", 0.126, code=3)
    return runs, study


def answers(runs, study):
    said = {"runs": {}, "study": cortiq("studies", "show", study, "--json")}
    for name, run_id in runs.items():
        report = cortiq("runs", "show", run_id, "--json")
        numbers = range(1, len(report["cycles"]) + 1)
        cycles = [cortiq("runs", "cycle", run_id, number, "--json") for number in numbers]
        said["runs"][name] = {"report": report, "cycles": cycles}
        if name != "paused":
            said["runs"][name]["luck"] = cortiq("luck", run_id, "--json")
            said["runs"][name]["what_if"] = cortiq("what-if", run_id, "--commission", 5, "--json")
    return said | {
        "checks": cortiq("checks", "show", "Checked", "--json"),
        "artifacts": cortiq("context", "list", "Masked", "Daily preparation", "--json"),
        "coverage": cortiq("context", "show", "Masked", *days(4, 5), "--json"),
        "symbols": cortiq("data", "list", "--json"),
    }


def schemas():
    records = (Results, CycleRow, RunSettings, Measured, CheckRun, Repair, Design)
    return json.dumps({record.__name__: record.model_json_schema() for record in records})


def make(target):
    server, look_up = ModelServer(), socket.getaddrinfo
    server.answer, port = answer, int(server.url.rpartition(":")[2])
    socket.getaddrinfo = lambda host, _, *rest: look_up(host, port, *rest)
    os.chdir(tempfile.mkdtemp())
    os.environ["CORTIQ_HOME"] = "home"
    home = Home()
    home.set_setting("starters installed", True)
    runs, study = fill_the_folder()
    shutil.copytree("home/candles", "sample/home/candles")
    with home._engine.connect() as db:
        db.exec_driver_sql("VACUUM INTO 'sample/home/cortiq.db'")
    Path("sample/answers.json").write_text(json.dumps(answers(runs, study), indent=1))
    Path("sample/schemas.json").write_text(schemas())
    shutil.make_archive(str(target.with_suffix("")), "zip", "sample")


if __name__ == "__main__":
    make(Path(sys.argv[1]).absolute())
