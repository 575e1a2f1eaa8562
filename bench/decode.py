"""Greedy decoding of SmolLM2-135M from 16-bit weights, in tokens a second after the prompt.

ampkit takes turns with transformers, and with llama.cpp if it is given llama-bench and GGUF files
of the same model. llama.cpp's figure is its best over those files, with and without flash
attention. Use a build of it for this CPU: some packages have no kernels beyond SSE3.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import Any

import timing

MODEL = "HuggingFaceTB/SmolLM2-135M"
TINY = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 9000}

Side = Callable[[list[int], int], float]
"""From a prompt and a number of tokens to decode after it, to their rate."""


def ampkit_side(name: str, threads: int) -> Side:
    import ampkit
    from ampkit.models import Model

    ampkit.set_num_threads(threads)
    model = Model.from_pretrained(name, dtype=ampkit.bfloat16)
    return lambda prompt, count: (
        model.generate(prompt, max_tokens=count + 1, ignore_eos=True).tokens_per_second
    )


def transformers_side(name: str, dtype: Any) -> Side:
    import torch
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype)

    @torch.inference_mode()
    def rate(prompt: list[int], count: int) -> float:
        output = model(torch.tensor([prompt]), logits_to_keep=1)
        start = time.perf_counter()
        for _ in range(count):
            output = model(output.logits.argmax(-1), past_key_values=output.past_key_values)
        return count / (time.perf_counter() - start)

    return rate


def llama_side(program: str, files: list[str], threads: int) -> Side:
    def rate(prompt: list[int], count: int) -> float:
        flags = f"-t {threads} -p 0 -d {len(prompt)} -n {count} -fa 0,1 -r 1 -o json".split()
        command = [program, "-m", ",".join(files), *flags]
        output = subprocess.run(command, capture_output=True, check=True).stdout
        return max(float(run["avg_ts"]) for run in json.loads(output))

    return rate


def save_tiny_model(folder: str) -> str:
    import transformers

    config = transformers.LlamaConfig(intermediate_size=64, **TINY)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return folder


def make_sides(name: str, arguments: argparse.Namespace) -> dict[str, Side]:
    import torch

    sides = {"ampkit": ampkit_side(name, arguments.threads)}
    if not arguments.no_transformers:
        dtype = torch.bfloat16 if timing.has_native_bf16(arguments) else torch.float32
        sides["transformers"] = transformers_side(name, dtype)
        print(f"transformers runs in {dtype}")
    if arguments.llama_bench:
        sides["llama.cpp"] = llama_side(arguments.llama_bench, arguments.gguf, arguments.threads)
    return sides


def measure(sides: dict[str, Side], context: int, arguments: argparse.Namespace) -> list[str]:
    prompt = [1000 + 37 * i % 8000 for i in range(context)]
    rates: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(arguments.rounds):
        for name, side in sides.items():
            time.sleep(timing.SECONDS_TO_SETTLE)
            rates[name].append(side(prompt, arguments.tokens))
    ours = rates.pop("ampkit")
    cells = [f"{statistics.median(ours):.1f}"]
    for theirs in rates.values():
        ratios = (a / b for a, b in zip(ours, theirs, strict=True))
        cells += [f"{statistics.median(theirs):.1f}", timing.quartiles(ratios)]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    timing.add_common_flags(parser)
    parser.add_argument("--contexts", type=int, nargs="+", default=[64, 640], help="in tokens")
    parser.add_argument("--tokens", type=int, default=32, help="to decode in each turn")
    parser.add_argument("--llama-bench", metavar="PATH", help="--isa does not cap it")
    parser.add_argument("--gguf", nargs="+", metavar="FILE")
    parser.add_argument("--no-transformers", action="store_true")
    parser.add_argument("--smoke", action="store_true", help="run a tiny model")
    arguments = parser.parse_args()
    if bool(arguments.llama_bench) != bool(arguments.gguf):
        parser.error("--llama-bench and --gguf go together")
    timing.start_pytorch(arguments)
    with tempfile.TemporaryDirectory() as folder:
        sides = make_sides(save_tiny_model(folder) if arguments.smoke else MODEL, arguments)
    others = [cell for name in list(sides)[1:] for cell in (name, "ampkit over it")]
    timing.print_row(["context", "ampkit", *others])
    for context in arguments.contexts:
        timing.print_row([str(context), *measure(sides, context, arguments)])


if __name__ == "__main__":
    main()
