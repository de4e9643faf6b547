"""Everything that is known about a run before it starts."""
