"""Times convolutional networks: PyTorch's fp32, and bf16 autocast under the plug-in.

The architectures are transformers', with random weights; `pretrained` has ResNet-50's real ones.
Training is the forward and backward passes. A speed is the median over the rounds of that round's
speed over fp32's, followed by the quartiles.
"""

from __future__ import annotations

import argparse
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

from timing import add_common_flags, median_seconds, print_row, quartiles, start_pytorch

SECONDS_PER_TURN = 0.1
IMAGES = (8, 3, 224, 224)
SMOKE_SIDE = 64


def _backbone(kind: str, **settings: object) -> Any:
    from transformers import AutoConfig, AutoModel

    return AutoModel.from_config(AutoConfig.for_model(kind, **settings))


def _wav2vec2_front_end() -> Any:
    return _backbone("wav2vec2", num_hidden_layers=0).feature_extractor


def _whisper_front_end() -> Any:
    from torch import nn

    first, second = nn.Conv1d(80, 384, 3, padding=1), nn.Conv1d(384, 384, 3, 2, padding=1)
    return nn.Sequential(first, nn.GELU(), second, nn.GELU())


_RESNET18 = {"layer_type": "basic", "depths": [2] * 4, "hidden_sizes": [64, 128, 256, 512]}
# A network, and the shape of a batch.
NETWORKS: dict[str, tuple[Callable[[], Any], tuple[int, ...]]] = {
    "resnet18": (partial(_backbone, "resnet", **_RESNET18), IMAGES),
    "mobilenet": (partial(_backbone, "mobilenet_v2"), IMAGES),
    "convnext": (partial(_backbone, "convnext"), (4, *IMAGES[1:])),
    "wav2vec2": (_wav2vec2_front_end, (2, 32000)),
    "whisper": (_whisper_front_end, (2, 80, 3000)),
}


def step(model: Any, inputs: Any, autocast: bool) -> None:
    import torch

    with torch.inference_mode(not model.training), torch.autocast("cpu", enabled=autocast):
        outputs = model(inputs)
    if model.training:
        features = outputs if torch.is_tensor(outputs) else outputs.last_hidden_state
        features.backward(torch.rand_like(features[:1]).expand_as(features).contiguous())
        model.zero_grad()


def compare(title: str, model: Any, inputs: Any, arguments: argparse.Namespace) -> None:
    import ampkit.torch

    def turn(autocast: bool) -> float:
        duration = 0 if arguments.smoke else SECONDS_PER_TURN
        return median_seconds(partial(step, model, inputs, autocast), duration)

    def plugin_turn() -> float:
        with ampkit.torch.enable("fast", force=True):
            return turn(True)

    _warm_up, *rounds = ((turn(False), plugin_turn()) for _ in range(1 + arguments.rounds))
    milliseconds = (f"{1e3 * statistics.median(side):.1f}" for side in zip(*rounds, strict=True))
    print_row([title, *milliseconds, quartiles(plain / ours for plain, ours in rounds)])


def measure(name: str, arguments: argparse.Namespace) -> None:
    import torch

    build, shape = NETWORKS[name]
    model, inputs = build().train(), torch.randn(shape)
    if arguments.smoke:
        inputs = inputs[:2, :, :SMOKE_SIDE, :SMOKE_SIDE] if inputs.ndim == 4 else inputs[..., :500]
    for each in model.modules():
        if isinstance(each, torch.nn.BatchNorm2d):
            each.momentum = 1  # so that inference has the statistics of these weights
    compare(f"{name}, training", model, inputs, arguments)
    compare("  inference", model.eval(), inputs, arguments)
    compare("  of one sample", model, inputs[:1], arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--smoke", action="store_true", help="run on small inputs")
    add_common_flags(parser)
    arguments = parser.parse_args()
    start_pytorch(arguments, short_spin=False)

    print_row(["", "fp32 ms", "ampkit ms", "speed"])
    for name in arguments.models:
        measure(name, arguments)


if __name__ == "__main__":
    main()
