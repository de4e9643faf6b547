"""The trading core: deterministic, with no window, database, network, files or wall clock."""

__version__ = "0.2.0"
