"""Where both built programs start: cortiq-app.exe, which has no console, and cortiq.exe."""

import multiprocessing
import sys
from pathlib import Path

from ui import start
from windows import user_path

# The terminal's process and the workers of `cortiq ci` are this same program, started again.
multiprocessing.freeze_support()

program = Path(sys.executable)
if program.stem.lower() != "cortiq-app":
    start.main()
elif sys.argv[1:] == ["--add-to-path"]:
    user_path.change(user_path.with_folder, program.parent)
elif sys.argv[1:] == ["--remove-from-path"]:
    user_path.change(user_path.without_folder, program.parent)
else:
    start.window()
