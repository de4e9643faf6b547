"""What calls cost: quotes, budgets and caps."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.llm.budget import DEFAULT_MAX_COST, DEFAULT_MAX_TOKENS, Budget, cap_in_words
    from services.llm.budget import describe as describe_spent
    from services.llm.budget import paid as describe_paid
    from services.llm.collecting import collect_ended
    from services.llm.quotes import Quote
else:
    __getattr__ = import_on_use(__file__)
