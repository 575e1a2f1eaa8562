#!/usr/bin/env python3
"""Checks that each layer includes only those below it, and that none knows devices by name."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The folders of src/, lowest first. Those that share a row must not include each other.
LAYERS = [
    {"base"},
    {"formats"},
    {"device"},
    {"raw"},
    {"tensor"},
    {"autocast", "tape"},
    {"dispatch"},
    {"ops"},
    {"engine", "raw_ops"},
    {"nn", "optim"},
    {"scaler", "quant", "graph"},
    {"monitor", "distributed"},
    {"io"},
]
RANKS = {f"src/{name}": rank for rank, names in enumerate(LAYERS) for name in names}
FOR_BACK_ENDS = {"src/base", "src/formats", "src/device"}
CLIENTS = ["train", "cli", "examples", "bench"]
PUBLIC = "include"

KNOW_DEVICES = re.compile(r"backends/|src/device/device_type\.[ch]$|src/raw/policy\w*\.[ch]$")
DEVICE_NAME = re.compile(r'"(cpu|cuda|xpu|mps|opencl)(?::\d*)?"')
COMPARISON = re.compile(r"cmp\(|strstr\(|[=!]=\s*\"|\"\s*[=!]=")
POLICY_COLUMN = re.compile(r"\bPOLICIES_OF_\w+")
INCLUDE = re.compile(r'^[ \t]*#\s*include\s*["<]([^">]+)', re.MULTILINE)
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|(["'])(?:\\.|(?!\1).)*\1""", re.DOTALL)

Finding = tuple[int, str]  # an offset into the code, and what is wrong there


def without_comments(code: str) -> str:
    return COMMENT_OR_LITERAL.sub(lambda m: m[0] if m[1] else "\n" * m[0].count("\n"), code)


def part_of(path: Path) -> str:
    """Such as "src/ops", "backends" or "cli"."""
    return "/".join(path.parts[: 2 if path.parts[0] == "src" else 1])


def may_include(user: str, used: str) -> bool:
    if used in (user, PUBLIC):
        return True
    if user == "backends":
        return used in FOR_BACK_ENDS
    return user in RANKS and used in RANKS and RANKS[used] < RANKS[user]


def resolve(root: Path, source: Path, header: str) -> Path | None:
    """The project's file that an include names; None for the system's."""
    for folder in (source.parent, source.parts[0], PUBLIC, "src", "backends", "."):
        path = (root / folder / header).resolve()
        if path.is_file() and path.is_relative_to(root):
            return path.relative_to(root)
    return None


def check_includes(root: Path, source: Path, code: str) -> Iterator[Finding]:
    user = part_of(source)
    if user.startswith("src/") and user not in RANKS:
        yield 0, f"{user} has no place among the LAYERS of {Path(__file__).name}"
    for include in INCLUDE.finditer(code):
        header = resolve(root, source, include[1])
        if header and not may_include(user, part_of(header)):
            yield include.start(), f"{user} must not include {header}"


def check_device_names(source: Path, code: str) -> Iterator[Finding]:
    """Asking for the host is fine. Branching on a name is not, nor is a table of names."""
    if KNOW_DEVICES.match(source.as_posix()):
        return
    for statement in re.finditer(r"[^;]+", code):
        for name in DEVICE_NAME.finditer(statement[0]):
            clause = re.split(r"[{}]|&&|\|\|", statement[0][: name.end()])[-1]
            clause += re.split(r"[,)]", statement[0][name.end() :])[0]
            if COMPARISON.search(clause) or (source.parts[0] == "src" and name[1] != "cpu"):
                yield statement.start() + name.start(), f"tests for the device {name[0]}"
    for column in POLICY_COLUMN.finditer(code):
        yield column.start(), f"tests for a device through {column[0]}"


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[1]).resolve()
    clean = True
    for folder in (PUBLIC, "src", "backends", *CLIENTS):
        for path in sorted((root / folder).rglob("*.[ch]")):
            source, code = path.relative_to(root), without_comments(path.read_text("utf-8"))
            for offset, fault in (
                *check_includes(root, source, code),
                *check_device_names(source, code),
            ):
                line = code.count("\n", 0, offset) + 1
                print(f"{source}:{line}: {fault}", file=sys.stderr)
                clean = False
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
