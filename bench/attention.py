"""Attention at the shapes of real models: how many times as fast as PyTorch's fp32 ampkit is.

Each case is forward and backward, but for decoding. Queries, keys and values are views of
[batch, tokens, heads, head_dim], as a model's are, but a KV cache is dense.
"""

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple

import timing


class Case(NamedTuple):
    batch: int
    heads: int
    kv_heads: int
    queries: int
    keys: int
    causal: bool = False
    dropout: float = 0
    head_dim: int = 64

    @property
    def trains(self) -> bool:
        return self.queries > 1

    @property
    def flops(self) -> float:
        """Of two matmuls forward and five backward, over the scores that are seen."""
        scores = self.batch * self.heads * self.queries * self.keys / (2 if self.causal else 1)
        return 2 * scores * self.head_dim * (7 if self.trains else 2)


CASES = {
    "whisper": Case(1, 6, 6, 1500, 1500),
    "smollm2": Case(2, 9, 3, 256, 256, causal=True),
    "vit": Case(4, 12, 12, 197, 197),
    "distilbert": Case(16, 12, 12, 128, 128, dropout=0.1),
    "minilm": Case(16, 12, 12, 128, 128, head_dim=32),
    "gpt": Case(8, 6, 6, 256, 256, causal=True),
    "decode": Case(1, 9, 3, 1, 2048),
    "decode-batch": Case(8, 12, 12, 1, 512),
}


def step_of(library: Any, case: Case, dtype: Any) -> Callable[[], None]:
    """`library` is ampkit or PyTorch. Both run under autocast if `dtype` is 16-bit."""

    def heads(count: int, tokens: int) -> Any:
        view = library.randn(case.batch, tokens, count, case.head_dim).to(dtype).transpose(1, 2)
        return view if case.trains else view.contiguous()

    query, gradient = (heads(case.heads, case.queries) for _ in range(2))
    key, value = (heads(case.kv_heads, case.keys) for _ in range(2))
    operands = [operand.requires_grad_(case.trains) for operand in (query, key, value)]

    def step() -> None:
        with library.autocast("cpu", enabled=dtype != library.float32):
            out = library.nn.functional.scaled_dot_product_attention(
                *operands, None, case.dropout, case.causal, enable_gqa=case.kv_heads < case.heads
            )
        if case.trains:
            library.autograd.grad(out, operands, gradient)

    return step


def measure(name: str, rounds: int) -> None:
    import ampkit.torch
    import torch

    case = CASES[name]
    theirs, plugged = (step_of(torch, case, dtype) for dtype in (torch.float32, torch.bfloat16))
    ours = [step_of(ampkit, case, dtype) for dtype in (ampkit.float32, ampkit.bfloat16)]
    turns = []
    for _ in range(rounds):
        seconds = [timing.seconds_per_call(step) for step in (theirs, *ours)]
        with ampkit.torch.enable(force=True):
            turns.append([*seconds, timing.seconds_per_call(plugged)])
    ratios = [timing.quartiles(turn[0] / turn[side] for turn in turns) for side in (1, 2, 3)]
    rates = (f"{case.flops / min(turn[side] for turn in turns) / 1e9:.0f}" for side in (0, 2))
    timing.print_row([name, *ratios, " -> ".join(rates)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="case", help=", ".join(CASES))
    timing.add_common_flags(parser)
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    timing.start_pytorch(arguments)

    import ampkit

    ampkit.set_num_threads(arguments.threads)
    timing.print_row(["", "ampkit fp32", "ampkit bf16", "plug-in bf16", "GFLOP/s"])
    for name in arguments.cases or CASES:
        measure(name, arguments.rounds)


if __name__ == "__main__":
    main()
