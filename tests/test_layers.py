"""Imports run one way."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Each may import only those before it. Those joined by + import each other.
ORDER = """
    __version__ errors failures progress spark storage publish read job
    standardise block estimate classify compare cluster accuracy evaluate explain report review
    stages pipeline increment runner
    prepare sample terms numeric edit regress disclosure commands cli __main__
""".split()
RANK = {name: rank for rank, layer in enumerate(ORDER) for name in layer.split("+")}


def imports(package):
    """(file, the parts of a name that it imports)"""
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                start = node.module.split(".") if isinstance(node, ast.ImportFrom) else []
                for alias in node.names:
                    yield path.relative_to(ROOT), start + alias.name.split(".")


def test_executors_import_neither_spark_nor_the_driver():
    assert [path for path, name in imports("udfs") if name[0] in ("linkage", "pyspark")] == []


def test_no_part_imports_a_later_one():
    backwards = [
        (str(path), name[1])
        for path, name in imports("linkage")
        if name[0] == "linkage"
        and name[1:]
        and (own := path.parts[1].removesuffix(".py")) != "__init__"
        and RANK[name[1]] > RANK[own]
    ]
    assert backwards == []
