"""The budget, for the jobs that do not take it from services.llm yet."""

from cortiq.session.provider import Provider
from services.llm import budget
from services.llm.budget import DEFAULT_MAX_COST, DEFAULT_MAX_TOKENS
from services.store.charges import Spending

__all__ = ["DEFAULT_MAX_COST", "DEFAULT_MAX_TOKENS", "TOKENS_PER_DOLLAR", "Budget", "capped"]
TOKENS_PER_DOLLAR = 500_000


class Budget(budget.Budget):
    def __init__(self, max_cost: float, max_tokens: int, cost: float = 0, tokens: int = 0) -> None:
        super().__init__(max_cost, max_tokens, Spending(cost, tokens, 0 if cost else tokens))

    def admit(self, provider: Provider) -> None:
        pass

    @property
    def cost(self) -> float:
        return self.spent.cost

    @property
    def tokens(self) -> int:
        return self.spent.tokens


def capped(max_cost: float) -> Budget:
    budget.check_cap("max_cost", max_cost)
    return Budget(max_cost, int(max_cost * TOKENS_PER_DOLLAR))
