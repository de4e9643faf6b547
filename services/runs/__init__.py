"""Starting, playing and reading runs."""
