import re
import subprocess
import sys
import tomllib

from cortiq import __version__
from cortiq.checks.case import Suite
from cortiq.session.session import Session
from docs.generate import DOCS, pages
from services.store.toml_files import from_toml

PROJECT = DOCS.parent


def example(page):
    return re.search(r"```toml\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)[1]


def test_generated_pages_are_current():
    """`python -m docs.generate` writes them again."""
    assert [path.name for path, text in pages().items() if path.read_text("utf-8") != text] == []


def anchors(page):
    """As GitHub makes them of a page's headings."""
    headings = re.findall(r"^#+ (.+)$", page.read_text("utf-8").lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_every_link_leads_to_a_file_and_a_heading():
    for page in [*PROJECT.glob("*.md"), *DOCS.glob("*.md")]:
        for file, heading in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            if heading:
                assert heading in anchors(target), f"{page.name}: {file}#{heading}"


def test_the_examples_can_be_read():
    assert from_toml(example("first-backtest.md"), Session).ends_days_flat
    assert not from_toml(example("checks.md"), Suite).cases[0].stub


def test_help_and_the_list_of_runs_import_nothing_heavy():
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
        "from ui.start import main; main()"
    )
    for arguments in (["--help"], ["runs", "list"]):
        printed = subprocess.check_output([sys.executable, "-c", script, *arguments], cwd=PROJECT)
        modules = set(printed.decode(errors="replace").split())
        assert "typer" in modules and not modules & {"PySide6", "pandas", "openai", "anthropic"}


def test_the_package_and_the_changelog_name_the_version_that_records_carry():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
    newest = re.search(r"^## (\S+)", (PROJECT / "CHANGELOG.md").read_text("utf-8"), re.M)[1]
    assert project["version"] == newest == __version__
