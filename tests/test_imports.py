"""Imports run one way between the packages, and the plain install needs no extra."""

import ast
import re
import sys
import tomllib
from collections import Counter, defaultdict
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import bagofcolors
from bagofcolors.channels.registry import REGISTRY

REPOSITORY = Path(__file__).parents[1]
SOURCE = REPOSITORY / "src" / "bagofcolors"
FACES = "server", "cli"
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

    return {unit: units(names) - {unit} for unit, names in imports.items()}


def test_a_package_imports_only_from_those_above_it_in_the_manual(graph):
    table = (REPOSITORY / "docs" / "architecture.md").read_text("utf-8").partition("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)
    layers = [name for cell in cells for name in re.findall(r"`(\w+)/`", cell)]
    assert {*layers, "__init__", "__main__"} == UNITS and "store" in graph["indexing"]
    allowed = {layer: {*layers[:place]} for place, layer in enumerate(layers)}
    wrong = {layer: graph[layer] - allowed[layer] for layer in layers if layer not in FACES}
    assert {layer: needs for layer, needs in wrong.items() if needs} == {}


@pytest.mark.parametrize("face", FACES)
def test_the_command_and_the_server_use_only_the_public_library(imports, face):
    ours = {name.removeprefix("bagofcolors.") for name in imports[face] if name.startswith("bagofcolors.")}
    above = {"cli": FACES, "server": ("server",)}[face]
    assert {name for name in ours if name.partition(".")[0] not in above} - {*bagofcolors.__all__} == set()
    private = [
        f"{path.name}: {ast.unparse(node)}"
        for path in (SOURCE / face).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and re.fullmatch(r"(.*\.)?index\._\w+", ast.unparse(node))
    ]
    assert private == []


def test_nothing_outside_the_channels_names_one(imports):
    homes = {home.partition(":")[0] for home in REGISTRY.values()}
    named = {
        (unit, name)
        for unit, names in imports.items()
        for name in names
        if unit != "channels" and (name in homes or name.rpartition(".")[0] in homes)
    }
    assert homes and named == set()


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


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
