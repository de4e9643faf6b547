"""These tests speak to the plain stand-in, not to the one that keeps a ledger."""

from tests.conftest import server

__all__ = ["server"]
