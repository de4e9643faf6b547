"""Regression tests for sessions: files that need no key, network or data folder."""
