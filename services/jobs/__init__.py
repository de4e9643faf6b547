"""Work in the background: its lock, progress, pause, cancel and recovery."""
