"""From an answer to the reply that is stored, and the charge that is settled."""

from dataclasses import replace

from cortiq.session.provider import Provider
from services.llm import prices
from services.llm.providers.answer import Answer, Usage
from services.store.charges import Charge
from services.store.replies import Reply


def billed_reply(
    provider: Provider, blank: Reply, answer: Answer, usage: Usage, most: Charge
) -> tuple[Reply, Charge | None]:
    """Fills in a `blank` reply. The charge is None where the server did not say enough."""
    cost, tokens = answer.cost, usage.input + usage.output
    if cost is None and (listed := prices.cost(provider, usage)) is not None:
        cost = listed * blank.price_share
    billed = None
    if most.cost is None:
        # It is capped in tokens, whatever cost the server names.
        billed = Charge(None, tokens) if answer.usage else None
    elif answer.usage or answer.cost is not None:
        billed = Charge(cost, tokens)
    reply = replace(
        blank,
        text=answer.text,
        ending=answer.ending,
        input_tokens=usage.input,
        cached_tokens=usage.cache_read,
        output_tokens=usage.output,
        # Its text says nothing of hidden reasoning, and a verdict goes by this cost.
        cost=cost if billed else most.cost,
    )
    return reply, billed


def unbilled(most: Charge) -> Charge:
    return Charge(None if most.cost is None else 0.0, 0)
