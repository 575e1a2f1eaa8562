#!/usr/bin/env python3
"""Checks that the Python package has no import cycle, and that its lowest layers stay so.

An import counts wherever it stands, except under `if TYPE_CHECKING`, which never runs.
"""

import ast
import graphlib
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first, and the rest of the package above them. A name stands for what is under it too.
LAYERS = [
    ("_native", "_capsule", "_core"),
    ("_tensor.arrays", "_tensor.base"),
    ("_ops",),
    ("_tensor",),
]


def is_within(module: str, package: str) -> bool:
    return f"{module}.".startswith(f"{package}.")


def rank(module: str) -> int:
    name = module.partition(".")[2]
    if name == "_tensor":  # its __init__.py runs before `base`
        return 0
    ranks = (i for i, layer in enumerate(LAYERS) if any(is_within(name, each) for each in layer))
    return next(ranks, len(LAYERS))


def imported_names(node: ast.AST, package: str) -> Iterator[str]:
    """Dotted names, whose last part may be a module or something in one."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.If) and ast.unparse(node.test).split(".")[-1] == "TYPE_CHECKING":
        children = list(node.orelse)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        start = [package.rsplit(".", node.level - 1)[0]] if node.level else []
        source = ".".join(start + ([node.module] if node.module else []))
        yield from (f"{source}.{alias.name}" for alias in node.names)
    for child in children:
        yield from imported_names(child, package)


def dependencies(user: str, name: str, modules: set[str]) -> set[str]:
    """The module that is named, and the packages on the way to it that `user` is not inside."""
    parts = name.split(".")
    path = [each for i in range(len(parts)) if (each := ".".join(parts[: i + 1])) in modules]
    return {each for each in path if each == path[-1] or not is_within(user, each)} - {user}


def import_graph(folder: Path) -> dict[str, set[str]]:
    files = {
        ".".join(path.relative_to(folder.parent).with_suffix("").parts): path
        for path in sorted(folder.rglob("*.py*"))
        if path.suffix in (".py", ".pyi")
    }
    modules = {name.removesuffix(".__init__") for name in files}
    graph: dict[str, set[str]] = {}
    for file, path in files.items():
        user = file.removesuffix(".__init__")
        names = imported_names(ast.parse(path.read_text("utf-8")), file.rpartition(".")[0])
        graph[user] = {used for name in names for used in dependencies(user, name, modules)}
    return graph


def faults(graph: dict[str, set[str]]) -> Iterator[str]:
    for user, imported in graph.items():
        for used in sorted(imported):
            if rank(used) > rank(user):
                yield f"{user} must not import {used}"
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield f"import cycle: {' -> '.join(reversed(error.args[1]))}"


def main() -> int:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[1] / "python/ampkit")
    found = list(faults(import_graph(folder.resolve())))
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
