"""A model on loopback that keeps its own ledger, and misbehaves as it is told to."""

import threading
from dataclasses import dataclass, field

from cortiq.prompt.tokens import count_tokens
from tests.model_server import ModelServer, Raw, like_the_baseline

PRICE = {"input": 3.0, "output": 15.0}
OUTPUT_LIMIT = 1000
# Each of these is billed for the longest reply, whatever the client gets to see.
BILLED_IN_FULL = ("dropped", "garbled", "gateway_timeout", "no_usage", "cut_off", "long")
NOT_BILLED = {"rate_limited": Raw(429), "key_rejected": Raw(401)}


@dataclass
class Ledger:
    """What the server billed for each call, in USD."""

    bills: list = field(default_factory=list)

    @property
    def total(self):
        return sum(self.bills)


class BillingServer(ModelServer):
    """`behave(call)` names what the next call gets: honest, overrun, dear, prompt_cut, unreadable,
    or one of BILLED_IN_FULL and NOT_BILLED. `on_billed()` runs before the answer is sent."""

    def __init__(self):
        super().__init__()
        self.ledger, self.loaded, self.answer = Ledger(), "stand-in", self._bill
        self.behave, self.say, self.on_billed = lambda call: "honest", like_the_baseline, lambda: 0
        self._one_at_a_time = threading.Lock()

    def provider(self, kind="openai-compatible", **changes):
        return super().provider(kind, price=PRICE, max_output_tokens=OUTPUT_LIMIT) | changes

    def will(self, *behaviours):
        """These in turn, and then honest."""
        turns = iter(behaviours)
        self.behave = lambda call: next(turns, "honest")

    def _bill(self, call):
        with self._one_at_a_time:
            how = self.behave(call)
            if how in NOT_BILLED:
                return NOT_BILLED[how]
            read = count_tokens("".join(call.turns)) // (10 if how == "prompt_cut" else 1)
            limit = call.body["max_tokens"]
            written = 3 * limit if how == "overrun" else limit if how in BILLED_IN_FULL else 100
            cost = (read * PRICE["input"] + written * PRICE["output"]) / 10**6
            self.ledger.bills.append(cost * (3 if how == "dear" else 1))
            usage = {"prompt_tokens": read, "completion_tokens": written}
            if how == "dear":
                usage["cost"] = self.ledger.bills[-1]
            self.on_billed()
            text = "?" if how in ("unreadable", "cut_off") else self.say(call)
        lost = {"dropped": Raw(0), "garbled": Raw(200, b'{"choi'), "gateway_timeout": Raw(504)}
        reason = "length" if how == "cut_off" else "stop"
        body = {
            "model": self.loaded,
            "choices": [{"message": {"content": text}, "finish_reason": reason}],
            "usage": None if how == "no_usage" else usage,
        }
        return lost.get(how, Raw(200, body))
