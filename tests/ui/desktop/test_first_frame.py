import os
import subprocess
import sys


def test_the_first_frame_waits_for_no_heavy_library():
    script = """
import os, sys
from PySide6.QtWidgets import QApplication
from ui.desktop.launch import open_window
app = QApplication([])
window = open_window()
print(*{"numpy", "pandas", "pyarrow", "pydantic", "pyqtgraph"} & set(sys.modules), flush=True)
os._exit(0)
"""
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    start = [sys.executable, "-c", script]
    # The very first start also creates the data folder.
    subprocess.check_output(start, env=environment, timeout=120)
    assert subprocess.check_output(start, env=environment, text=True, timeout=120).split() == []
