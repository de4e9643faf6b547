"""A masked run by a loopback model, which also answers its review and its probe."""

import json
import re

from services.runs.preflight.request import RunRequest
from tests.builders import DAY, MONDAY, session, store, walk

BARS = walk(42, 3, MONDAY - 14 * DAY)
BETTER = "Sell <b>at</b> the open."
HOURS = {"start": "07:00", "end": "10:00", "timezone": "UTC", "close_at_end": True}


def change(trades, **fields):
    usual = {"playbook": 1, "field": "entry", "text": BETTER, "reason": "[red]Buys <i>lose</i>."}
    return usual | {"trades": trades} | fields


def advice(*changes):
    return json.dumps({"summary": "It buys too soon.", "changes": changes})


def trades_in(prompt):
    return [*map(int, re.findall(r"^# Trade (\d+)", prompt, re.MULTILINE))]


def model(call):
    """It buys once a day, and sells instead where the playbook says so."""
    if call.system.startswith("You review"):
        return advice(change(trades_in(call.user)[:2]))
    sells = BETTER in call.system
    price = float(re.findall(r"\d\.\d{5}", call.user)[-1])
    order = {"type": "SELL" if sells else "BUY", "sl": round(price + (0.01 if sells else -0.01), 5)}
    said = {"rationale": "Like March 2024.", "actions": [order]}
    return json.dumps(said | {"nextTrigger": {"afterMinutes": 600, "onTradeEvent": False}})


def masked_run(backtests, server, days=26, **options):
    store(backtests.home, BARS)
    server.answer = model
    trial = session(provider=server.provider(), hours=HOURS, blind="auto")
    run_id = backtests.start(RunRequest(trial, MONDAY, MONDAY + days * DAY, **options))
    backtests.job(run_id).result(60)
    server.calls.clear()
    return run_id
