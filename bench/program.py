"""Runs the ampkit program for a benchmark."""

import argparse
import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def _program(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is missing: build it, or name another")
    return Path(text)


def add_program_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--program", type=_program, default="build/release/bin/ampkit")


def train(program: Path, *flags: object, launcher: Sequence[str] = ()) -> dict[str, Any]:
    """The report of `ampkit train`."""
    command = [str(word) for word in (*launcher, program, "train", "--json", *flags)]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode != 0:
        raise SystemExit(run.stderr)
    return dict(json.loads(run.stdout))
