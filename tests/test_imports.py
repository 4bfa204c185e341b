"""Imports run one way between the packages, and the plain install needs no extra."""

import ast
import graphlib
import re
import sys
import tomllib
from collections import defaultdict
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[1]
SOURCE = REPOSITORY / "src" / "bagofcolors"
UNITS = {path.stem for path in SOURCE.iterdir() if path.suffix == ".py" or (path / "__init__.py").exists()}


def imported(node):
    """Dotted names, also from within functions, but not those that only the type checker sees."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert not node.level, "imports are absolute"
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


@pytest.fixture(scope="module")
def imports():
    """By each package or top-level module."""
    found = defaultdict(set)
    for path in SOURCE.rglob("*.py"):
        unit = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        found[unit].update(imported(ast.parse(path.read_bytes())))
    return found


@pytest.fixture(scope="module")
def graph(imports):
    def units(names):
        parts = ([*name.split("."), ""] for name in names)
        return {name[1] if name[1] in UNITS else "__init__" for name in parts if name[0] == "bagofcolors"}

    needs = {unit: units(names) - {unit} for unit, names in imports.items()}
    needs["__init__"] |= {"index"}  # which it imports by name, on first use
    return needs


def test_no_packages_import_each_other_in_a_circle(graph):
    assert "store" in graph["indexing"]
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" is imported by ".join(error.args[1]))


def test_the_library_knows_nothing_of_its_faces(graph):
    assert {unit for unit, needs in graph.items() if needs & {"cli", "server"}} == {"cli", "__main__"}


def test_the_package_imports_nothing_that_only_its_developers_install(imports):
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    for_users = (lines for name, lines in extras.items() if name not in ("dev", "experiments"))

    def names(*lists):
        return {re.match(r"[\w.-]+", line)[0].lower() for lines in lists for line in lines}

    for_developers = names(extras["dev"], extras["experiments"]) - names(project["dependencies"], *for_users)
    modules = {name.partition(".")[0] for unit in imports.values() for name in unit} - {"bagofcolors"}
    homes = packages_distributions()
    used = {home.lower() for module in modules - sys.stdlib_module_names for home in homes.get(module, ())}
    assert "numpy" in used and {"scipy", "pot", "faiss-cpu"} <= for_developers
    assert used & for_developers == set()
