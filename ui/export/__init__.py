"""A run as files: CSV for spreadsheets, JSON for scripts and HTML for people."""
