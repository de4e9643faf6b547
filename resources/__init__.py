"""Files that ship with the app: starter sessions, templates and icons."""

from pathlib import Path

RESOURCES = Path(__file__).parent
