"""The tokenizer's speed beside the `tokenizers` package's, on one thread and at two sizes."""

import argparse
import os
import random
import statistics
import sysconfig
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import timing


def python_sources(size: int) -> str:
    """Code and its English comments, from Python's own library."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    text = "".join(file.read_text(encoding="utf-8", errors="replace") for file in files)
    return (text * (size // len(text) + 1))[:size]


def random_text(alphabet: str, size: int) -> str:
    count = size * len(alphabet) // len(alphabet.encode())
    return "".join(random.Random(0).choices(alphabet, k=count))


TEXTS: dict[str, Callable[[int], str]] = {
    "code and English": python_sources,
    "Chinese": partial(random_text, "".join(map(chr, range(0x4E00, 0x5200))) + "。、" * 40),
    "emoji": partial(random_text, "".join(map(chr, range(0x1F600, 0x1F640))) + " " * 8),
    "one word": partial(random_text, "etaoinshrdlu"),
    "one letter": lambda size: "a" * size,
    "spaces": lambda size: " " * size,
    "digits": partial(random_text, "0123456789"),
}


def cpu_seconds(call: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.thread_time()
        call()
        times.append(time.thread_time() - start)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M", help="a name or a folder")
    parser.add_argument("--bytes", type=int, default=300_000, help="of the smaller texts")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"

    import tokenizers
    from ampkit.tokenizer import Tokenizer

    ours = Tokenizer.from_pretrained(arguments.model)
    file = ours.to_json()
    theirs = tokenizers.Tokenizer.from_str(file)
    print(f"{timing.cpu_name()}, tokenizers {tokenizers.__version__}, {arguments.model}")
    our_ms = 1e3 * cpu_seconds(partial(Tokenizer.from_json, file), arguments.rounds)
    their_ms = 1e3 * cpu_seconds(partial(tokenizers.Tokenizer.from_str, file), arguments.rounds)
    print(f"Opening takes {our_ms:.0f} ms, and in tokenizers {their_ms:.0f} ms.")

    def their_encode(text: str) -> list[int]:  # their fastest call, which finds no offsets
        return list(theirs.encode_batch_fast([text])[0].ids)

    def speed(encode: Callable[[str], object], text: str) -> str:
        seconds = cpu_seconds(partial(encode, text), arguments.rounds)
        return f"{len(text.encode()) / seconds / 1e6:.1f}"

    timing.print_row(["MB/s, to a Python list", "tokenizers", "ampkit", "at 10 x the size"])
    for name, make in TEXTS.items():
        large = make(10 * arguments.bytes)
        text = large[: len(large) // 10]
        if ours.encode(text) != their_encode(text):
            raise SystemExit(f"the ids of '{name}' differ")
        speeds = speed(their_encode, text), speed(ours.encode, text), speed(ours.encode, large)
        timing.print_row([name, *speeds])


if __name__ == "__main__":
    main()
