"""Measures the time and memory that opening a data set takes, at one size and at ten times that.

Each is opened in a process of its own. Memory is how far that raises the peak resident size.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import ampkit
from timing import print_row

MANUAL = Path(__file__).parents[1] / "docs"


def as_chat(words: list[str]) -> bytes:
    turns = {"user": words[: len(words) // 3], "assistant": words[len(words) // 3 :]}
    messages = [{"role": role, "content": " ".join(said)} for role, said in turns.items()]
    return json.dumps({"messages": messages}).encode() + b"\n"


# How each kind of file spells some words, and its format.
KINDS: dict[str, tuple[Callable[[list[str]], bytes], str]] = {
    "text": (lambda words: " ".join(words).encode() + b"\n", "text"),
    "chats": (as_chat, "jsonl"),
    "tokens": (lambda words: ascii(words).encode("utf-16-le"), "uint16"),
}


def write(path: Path, kind: str, size: float) -> None:
    words = [word for page in sorted(MANUAL.glob("*.md")) for word in page.read_text().split()]
    rng = random.Random(0)
    with path.open("wb") as file:
        while file.tell() < size:
            start = rng.randrange(len(words) - 200)
            file.write(KINDS[kind][0](words[start : start + rng.randint(20, 200)]))


def peak_mib() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure(arguments: argparse.Namespace, path: str, kind: str) -> tuple[float, float]:
    ampkit.set_num_threads(arguments.threads)
    tokenizer = ampkit.tokenizer.Tokenizer.from_pretrained(arguments.model)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = peak_mib(), time.perf_counter()
    ampkit.data.Dataset(path, tokenizer, format=KINDS[kind][1], context=512).batch(0, 8)
    return time.perf_counter() - start, peak_mib() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--megabytes", type=float, default=10, help="of the smaller file")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--open", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.open:
        print(*measure(arguments, *arguments.open))
        return

    print_row(["data", "MB", "seconds", "MB/s", "MiB of memory"])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data"
        for kind in KINDS:
            for size in (arguments.megabytes, 10 * arguments.megabytes):
                write(path, kind, size * 1e6)
                command = [sys.executable, *sys.argv, "--open", str(path), kind]
                seconds, memory = map(float, subprocess.check_output(command).split())
                figures = f"{size:g}", f"{seconds:.2f}", f"{size / seconds:.0f}", f"{memory:.0f}"
                print_row([kind, *figures])


if __name__ == "__main__":
    main()
