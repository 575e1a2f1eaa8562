"""The ampkit program's four models in PyTorch, each with a synthetic batch, for benchmarks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

IMAGE_SIDE = 28
CLASSES = 10
BYTE_VALUES = 256


@dataclass(frozen=True)
class Task:
    network: nn.Module
    inputs: Tensor
    targets: Tensor
    loss: Callable[[Tensor, Tensor], Tensor]
    make_optimizer: Callable[[Iterable[Tensor]], torch.optim.Optimizer]


class Block(nn.Module):
    """GPT-2's layer: causal attention and an MLP, each after a norm."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            nn.GELU(approximate="tanh"),
            nn.Linear(4 * width, width),
        )

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (
            part.view(*x.shape[:2], self.heads, -1).transpose(1, 2)
            for part in self.qkv(self.norm(x)).chunk(3, dim=-1)
        )
        attended = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x + self.merge(attended.transpose(1, 2).flatten(2))
        return torch.add(x, self.mlp(x))


class GPT(nn.Module):
    """GPT-2 on bytes. It returns one row of logits for each token of the batch."""

    def __init__(self, layers: int, width: int, heads: int, context: int) -> None:
        super().__init__()
        self.tokens = nn.Parameter(0.02 * torch.randn(BYTE_VALUES, width))
        self.positions = nn.Parameter(0.02 * torch.randn(context, width))
        self.blocks = nn.Sequential(*(Block(width, heads) for _ in range(layers)))
        self.norm = nn.LayerNorm(width)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.normal_(module.weight, std=0.02)
                nn.init.zeros_(module.bias)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.blocks(F.embedding(tokens, self.tokens) + self.positions)
        return F.linear(self.norm(x), self.tokens).flatten(0, 1)


def _mlp(inputs: int, width: int, outputs: int, layers: int) -> nn.Module:
    sizes = [inputs, *[width] * (layers - 1), outputs]
    network = nn.Sequential(nn.Linear(sizes[0], sizes[1]))
    for i in range(1, layers):
        network.extend([nn.ReLU(), nn.Linear(sizes[i], sizes[i + 1])])
    return network


def _classification(network: nn.Module, inputs: Tensor, labels: Tensor) -> Task:
    return Task(
        network, inputs, labels, F.cross_entropy, lambda p: torch.optim.AdamW(p, 1e-3, fused=True)
    )


def recipe(batch_size: int = 512, layers: int = 3, width: int = 4096) -> Task:
    network = _mlp(width, width, width, layers)
    inputs, targets = torch.randn(2, batch_size, width)
    return Task(network, inputs, targets, F.mse_loss, lambda p: torch.optim.SGD(p, 1e-3))


def mlp(batch_size: int = 256, layers: int = 3, width: int = 1024) -> Task:
    network = _mlp(IMAGE_SIDE**2, width, CLASSES, layers)
    images = torch.randn(batch_size, IMAGE_SIDE**2)
    return _classification(network, images, torch.randint(CLASSES, (batch_size,)))


def cnn(batch_size: int = 128) -> Task:
    network = nn.Sequential(
        *(nn.Conv2d(1, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 64, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        nn.Flatten(),
        *(nn.Linear(64 * (IMAGE_SIDE // 4) ** 2, 128), nn.ReLU(), nn.Linear(128, CLASSES)),
    )
    images = torch.randn(batch_size, 1, IMAGE_SIDE, IMAGE_SIDE)
    return _classification(network, images, torch.randint(CLASSES, (batch_size,)))


def gpt(
    batch_size: int = 8, layers: int = 6, width: int = 384, heads: int = 6, context: int = 256
) -> Task:
    network = GPT(layers, width, heads, context)
    text = torch.randint(BYTE_VALUES, (batch_size, context + 1))
    return _classification(network, text[:, :-1], text[:, 1:].flatten())


MODELS: dict[str, Callable[..., Task]] = {"recipe": recipe, "mlp": mlp, "cnn": cnn, "gpt": gpt}


def training_step(
    model: str, dtype: torch.dtype = torch.float32, device: str = "cpu", /, **sizes: int
) -> Callable[[], float]:
    """A function that trains a new, seeded `model` for one step and returns the loss.

    A 16-bit `dtype` brings autocast, and float16 the gradient scaler too. `sizes` are the
    program's flags, such as batch_size and width.
    """
    torch.manual_seed(0)
    task = MODELS[model](**sizes)
    device_type = torch.device(device).type
    task.network.to(device)
    inputs, targets = task.inputs.to(device), task.targets.to(device)
    optimizer = task.make_optimizer(task.network.parameters())
    scaler = torch.amp.GradScaler(device_type, enabled=dtype == torch.float16)
    mixed = dtype != torch.float32

    def step() -> float:
        with torch.autocast(device_type, dtype if mixed else None, enabled=mixed):
            loss = task.loss(task.network(inputs), targets)
        torch.autograd.backward(scaler.scale(loss))
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        return float(loss.detach())

    return step
