# For PyInstaller: a folder with the window, the command line and the runtime that they share.
from packaging.requirements import Requirement
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PyInstaller.utils.win32 import versioninfo

from windows.build import ICON, METADATA, PROGRAM, PROJECT, RUNTIME, VERSION


def files(*patterns):
    found = (path for pattern in patterns for path in PROJECT.glob(pattern))
    return [path for path in found if path.is_file() and "__pycache__" not in path.parts]


def module_name(path):
    return ".".join(path.relative_to(PROJECT).with_suffix("").parts).removesuffix(".__init__")


# Pages, migrations and the modules of these libraries are imported by name.
ours = files("cortiq/**/*.py", "services/**/*.py", "ui/**/*.py", "migrations/**/*.py")
modules = [*map(module_name, ours), "MetaTrader5", "talib.stream", *collect_submodules("holidays")]

# Alembic reads migrations as files. The manual links to the two pages at the top.
read = files("migrations/**/*.py", "resources/**/*", "docs/**/*.md", "docs/**/*.png")
read += files("docs/schemas/*", "README.md", "CHANGELOG.md")
data = [(str(path), str(path.parent.relative_to(PROJECT))) for path in read]
for library in ("currency_converter", "holidays", "tzdata"):
    data += collect_data_files(library)
# Metadata holds each library's licence, and the entry points by which keyring finds its back ends.
for needed in map(Requirement, METADATA["dependencies"]):
    if not needed.marker or needed.marker.evaluate():
        data += copy_metadata(needed.name, recursive=True)

analysis = Analysis(
    [str(PROJECT / "windows" / "entry.py")],
    pathex=[str(PROJECT)],
    hiddenimports=modules,
    datas=data,
    # The facade reads its areas' imports from their source.
    module_collection_mode={"services.facade": "py"},
    # Libraries import these wherever they are installed, and Cortiq needs none of them.
    excludes=["hypothesis", "mypy", "pytest", "_pytest", "setuptools", "tkinter"],
)
archive = PYZ(analysis.pure)


def program(name, description, console):
    """`description` is what the Task Manager calls it."""
    numbers = (*map(int, VERSION.split(".")), 0)
    texts = {"ProductName": "Cortiq", "ProductVersion": VERSION, "FileDescription": description}
    strings = [versioninfo.StringStruct(*entry) for entry in texts.items()]
    english_unicode = versioninfo.VarStruct("Translation", [0x0409, 0x04B0])
    version = versioninfo.VSVersionInfo(
        versioninfo.FixedFileInfo(numbers, numbers),
        [
            versioninfo.StringFileInfo([versioninfo.StringTable("040904B0", strings)]),
            versioninfo.VarFileInfo([english_unicode]),
        ],
    )
    return EXE(
        archive,
        analysis.scripts,
        name=name,
        console=console,
        icon=str(ICON),
        version=version,
        exclude_binaries=True,
        contents_directory=RUNTIME,
    )


COLLECT(
    program("cortiq-app", "Cortiq", console=False),
    program("cortiq", "Cortiq command line", console=True),
    analysis.binaries,
    analysis.datas,
    name=PROGRAM.name,
)
