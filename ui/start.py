"""The programs `cortiq` and `cortiq-app`."""

import sys

from cortiq.errors import CortiqError


def main() -> None:
    # The window starts sooner without the command line's libraries.
    if sys.argv[1:]:
        from ui.cli.main import main as command

        command()
    else:
        window()


def window() -> None:
    """The window alone. Started as `cortiq-app`, it has no console behind it on Windows."""
    from ui.desktop.launch import launch

    try:
        sys.exit(launch())
    except CortiqError as error:
        sys.exit(str(error))
