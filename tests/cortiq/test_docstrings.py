import ast
from pathlib import Path

import cortiq


def test_every_public_class_says_what_it_is_for():
    unexplained = [
        f"{path.name}: {node.name}"
        for path in Path(cortiq.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ClassDef)
        and not node.name.startswith("_")
        and not ast.get_docstring(node)
    ]
    assert unexplained == []
