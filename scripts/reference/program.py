"""The program's reference: what each command prints for --help."""

import re
import subprocess
from pathlib import Path

import ampkit

from reference.entries import fenced

PROGRAM = Path(ampkit.__file__).parent / "bin" / "ampkit"


def help_text(*command: str) -> str:
    text = subprocess.check_output([PROGRAM, *command, "--help"], text=True)
    return "\n".join(line.rstrip() for line in text.splitlines())


def help_blocks() -> list[str]:
    overview = help_text()
    listing = overview.partition("Commands:\n")[2].partition("\n\n")[0]
    blocks = [fenced("text", overview)]
    for command in re.findall(r"^  (\w+)", listing, re.MULTILINE):
        blocks += [f"## {command}", fenced("text", help_text(command))]
    return blocks
