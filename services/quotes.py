"""Quotes, for the jobs that do not take them from services.llm yet."""

from services.llm.quotes import Quote, quote_for

__all__ = ["Quote", "quote_for"]
