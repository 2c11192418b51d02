"""Ruff refuses access to another's private members, but within one package it lets a private name be imported."""

import ast
from pathlib import Path

import quarterturn as qt


def private_imports(source):
    imports = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom))
    return [alias.name for node in imports for alias in node.names if alias.name.startswith("_")]


def test_no_module_imports_a_private_name():
    assert private_imports("from quarterturn.core.game import State, _games") == ["_games"]
    found = {path: private_imports(path.read_bytes()) for path in Path(qt.__file__).parent.rglob("*.py")}
    assert {path: names for path, names in found.items() if names} == {}
