"""Imports run one way."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Each may import only those before it. Those joined by + import each other.
ORDERS = {
    "linkage": """
        __version__ errors failures progress spark storage publish read job
        standardise block estimate classify compare cluster accuracy evaluate explain report review
        stages pipeline increment runner
        prepare sample terms numeric edit regress disclosure commands cli __main__
    """,
    # The task that resolves pairs tallies them for the report while it holds them.
    "udfs": """
        cache_root cache jit intrinsics hashing parcels parcel_files records scan
        clean standardise glimpse spelling block compare resolve+report increment
        terms numeric edit regress disclosure
    """,
}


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


@pytest.mark.parametrize("package", ORDERS)
def test_no_part_imports_a_later_one(package):
    layers = enumerate(ORDERS[package].split())
    rank = {name: number for number, layer in layers for name in layer.split("+")}
    backwards = [
        (str(path), name[1])
        for path, name in imports(package)
        if name[0] == package
        and name[1:]
        and (own := path.parts[1].removesuffix(".py")) != "__init__"
        and rank[name[1]] > rank[own]
    ]
    assert backwards == []
