"""One cycle's consultation of a model."""

import hashlib

from cortiq.cycle.request import Request
from cortiq.session.provider import Provider
from services.llm.consultation import consult, decision_in
from services.llm.gateway import ModelGateway, Usable

__all__ = ["Consultant", "Usable", "consult", "decision_in", "request_hash"]
Consultant = ModelGateway


def request_hash(p: Provider, request: Request, repeat: int = 0) -> str:
    settings = (p.kind, p.base_url, p.model, 4096, p.temperature, p.effort, repeat)
    return hashlib.sha256(f"{settings!r}{request.digest()}".encode()).hexdigest()
