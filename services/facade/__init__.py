"""All that the faces may use of the services, with one module for each area.

An area holds no logic. It lists its use cases as imports under `TYPE_CHECKING`, where mypy and
editors follow them. Each is really imported only when a face asks for it, so a quick command loads
no more than it uses. To add a use case, write it in its service and add it to its area's imports.
"""

import ast
from collections.abc import Callable
from importlib import import_module
from pathlib import Path


def import_on_use(area_file: str) -> Callable[[str], object]:
    """The `__getattr__` of an area, which finds each name where the area's imports say it is."""
    area = Path(area_file)
    sources = {
        alias.asname or alias.name: (node.module, alias.name)
        for node in ast.walk(ast.parse(area.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module
        for alias in node.names
    }

    def find(name: str) -> object:
        if name not in sources:
            raise AttributeError(f"The facade's area {area.stem!r} does not list {name!r}.")
        module, own_name = sources[name]
        return getattr(import_module(module), own_name)

    return find
