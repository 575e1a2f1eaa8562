"""Copies a compilation database from stdin to stdout, with one command for each form of a source.

clang-tidy runs every command that it finds for a file, and many targets compile the same one.
Only macros, which also choose the instruction set, make it another program.
"""

import json
import shlex
import sys


def form_of(entry: dict[str, str]) -> tuple[str, frozenset[str]]:
    words = shlex.split(entry["command"])
    return entry["file"], frozenset(word for word in words if word.startswith(("-D", "-m")))


if __name__ == "__main__":
    json.dump(list({form_of(entry): entry for entry in json.load(sys.stdin)}.values()), sys.stdout)
