"""Paid calls to language models: the one gateway, its budget and its quotes."""
