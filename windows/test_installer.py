"""Installs dist/'s installer for real, uses the program as a trader would, and removes it.

Meanwhile it changes the Start menu, the PATH and the keyring, so the usual tests leave it out.
"""

import asyncio
import json
import os
import shutil
import subprocess
import winreg
from pathlib import Path
from zipfile import ZipFile

import pytest
from mcp import Client, StdioServerParameters

from services.store.home import Home, default_folder
from tests.builders import FOREX, store, walk
from tests.faults.processes import WEEK, session_file, wait_until
from tests.model_server import ModelServer
from windows.build import INSTALLER, PROJECT, RUNTIME, VERSION

SHORTCUT = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Cortiq.lnk")
LISTING = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\Cortiq"
UNDER_WINE = "WINEPREFIX" in os.environ
WINDOWED, CONSOLE = 2, 3
NOT_FOUND, KEY_DELETED = 2, 1018


def registry(key, name):
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as opened:
            return winreg.QueryValueEx(opened, name)[0]
    except OSError as error:
        # The uninstaller can delete a key between its opening and its reading.
        if error.winerror not in (NOT_FOUND, KEY_DELETED):
            raise
        return ""


def install(folder):
    # NSIS takes the folder only without quotes.
    return subprocess.call(f'"{INSTALLER}" /S /D={folder}')


def uninstall(folder):
    # It hands over to a copy of itself, and returns at once.
    subprocess.check_call([folder / "cortiq-uninstall.exe", "/S"])
    wait_until(lambda: not registry(LISTING, "DisplayName"))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    assert not registry(LISTING, "DisplayName"), "These tests would remove your own Cortiq."
    folder = tmp_path_factory.mktemp("Zoë's programs") / "Cortiq"
    assert install(folder) == 0
    yield folder
    if registry(LISTING, "DisplayName"):
        uninstall(folder)


@pytest.fixture(autouse=True)
def _without_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CORTIQ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(Path(os.environ["SYSTEMROOT"], "System32")))
    for name in ("PYTHONPATH", "WINEPATH"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def cortiq(installed):
    def run(*arguments, code=0, typed=""):
        command = [installed / "cortiq.exe", *arguments]
        done = subprocess.run(command, input=typed.encode(), capture_output=True, timeout=300)
        out, err = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
        assert done.returncode == code and "Traceback" not in err, out + err
        return json.loads(out) if "--json" in arguments else out + err

    return run


@pytest.fixture
def server():
    started = ModelServer()
    yield started
    started.close()


def test_it_is_in_the_start_menu_the_list_of_apps_and_the_path(installed, cortiq):
    assert b"cortiq-app.exe" in SHORTCUT.read_bytes().replace(b"\0", b"")
    assert registry(LISTING, "DisplayVersion") == VERSION
    assert str(installed) in registry("Environment", "Path").split(";")
    assert VERSION in cortiq("--version")


@pytest.mark.parametrize(("name", "kind"), [("cortiq-app.exe", WINDOWED), ("cortiq.exe", CONSOLE)])
def test_only_the_command_line_has_a_console(installed, name, kind):
    program = (installed / name).read_bytes()
    header = int.from_bytes(program[60:64], "little")
    assert program[header + 92] == kind


def test_the_manual_is_included(installed):
    pages = {page.name for page in (PROJECT / "docs").glob("*.md")}
    assert {page.name for page in (installed / RUNTIME / "docs").glob("*.md")} == pages


def test_the_sample_runs_and_exports(cortiq):
    cortiq("demo")
    (run,) = cortiq("runs", "list", "--json")
    cortiq("export", run["id"], "--html", "report.html")
    assert "<svg" in Path("report.html").read_text("utf-8")


def test_a_data_folder_of_the_first_release_is_migrated(cortiq):
    with ZipFile(PROJECT / "tests" / "released" / "0.1.0.zip") as stored:
        stored.extractall()
    assert cortiq("runs", "list", "--json")
    assert list(Path("home").glob("cortiq-before-*.db"))


def test_wildcards_and_time_zones(cortiq):
    for name, price in {"EURUSD": 1.1, "XAUUSD": 3000}.items():
        rows = (f"2025-06-03 12:0{minute}{f',{price}' * 4},7" for minute in range(5))
        Path(f"{name}.csv").write_text("\n".join(rows), encoding="utf-8")
    cortiq("data", "import", "*.csv", "--timezone", "Europe/Athens", "--stamps", "start")
    cortiq("data", "export", "XAUUSD", "gold.txt")
    assert "09:00" in Path("gold.txt").read_text("utf-8").splitlines()[1]
    assert "EURUSD" in cortiq("data", "list")


@pytest.mark.parametrize("kind", ["openai", "openai-compatible", "anthropic"])
def test_a_model_trades_a_cross_at_the_reference_rates(cortiq, server, tmp_path, kind):
    if kind == "anthropic" and UNDER_WINE:
        pytest.skip("Wine refuses a socket option that this SDK sets.")
    home = Home()
    cross = FOREX.model_copy(update={"currency_profit": "GBP", "tick_value_currency": "GBP"})
    store(home, walk(), "EURGBP", cross)
    home.close()
    shown = {"timeframes": [{"timeframe": "M15", "candles": 16, "chart": True}]}
    changes = {"symbol": "EURGBP", "provider": server.provider(kind), "data_package": shown}
    path = session_file(tmp_path, server, **changes)
    assert cortiq("run", path, *WEEK, "--yes", "--json")["trades"]
    assert "image" in json.dumps(server.calls[-1].body)


def test_a_key_is_kept_in_the_credential_manager(cortiq):
    cortiq("keys", "set", "installer.test", typed="not-a-real-key\n")
    cortiq("keys", "remove", "installer.test")
    assert "holds no key" in cortiq("keys", "remove", "installer.test", code=2)


def test_the_terminals_package_answers_from_its_own_process(cortiq, tmp_path):
    missing = tmp_path / "terminal64.exe"
    assert "IPC" in cortiq("data", "symbols", "--terminal", missing, code=1)


def test_regression_tests_run_in_worker_processes(cortiq):
    for name in "ab":
        shutil.copytree(PROJECT / "examples" / "regression", Path("suite", name))
    result = cortiq("ci", "run", "suite", "--jobs", "2", "--json")
    assert result["passed"] and len(result["tests"]) >= 2


def test_an_agent_reaches_the_server(installed):
    async def sessions():
        command = str(installed / "cortiq.exe")
        server = StdioServerParameters(command=command, args=["mcp"], env=dict(os.environ))
        async with Client(server) as client:
            return await client.call_tool("list_sessions", {})

    assert "Asian range break" in asyncio.run(sessions()).content[0].text


def test_the_window_opens_and_is_not_replaced_while_it_runs(installed, cortiq, monkeypatch):
    if UNDER_WINE:
        monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    home = Home()
    window = subprocess.Popen([installed / "cortiq-app.exe"])
    try:
        # The window stores the starters once it has been shown.
        wait_until(lambda: window.poll() is not None or stored_sessions(home))
        assert install(installed) != 0
        assert window.poll() is None and not Path("home", "cortiq.log").exists()
    finally:
        window.kill()
        window.wait()
        home.close()


def stored_sessions(home):
    with home.read() as db:
        return db.exec_driver_sql("SELECT count(*) FROM documents").scalar()


def test_an_upgrade_and_an_uninstall_keep_the_data(installed, monkeypatch):
    monkeypatch.delenv("CORTIQ_HOME")
    default_folder().mkdir(exist_ok=True)
    (kept := default_folder() / "installer-test.txt").touch()
    (installed / "notes.txt").touch()
    (stale := installed / RUNTIME / "migrations" / "versions" / "9999_stale.py").touch()
    assert install(installed) == 0 and not stale.exists()
    assert registry("Environment", "Path").split(";").count(str(installed)) == 1

    uninstall(installed)
    assert [path.name for path in installed.iterdir()] == ["notes.txt"]
    assert not SHORTCUT.exists() and str(installed) not in registry("Environment", "Path")
    assert kept.exists()
    kept.unlink()
