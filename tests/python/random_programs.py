"""Seeded random programs over [6, 8] tensors, with all that a trace must cope with."""

import contextlib
import random

import ampkit as t
from ampkit.nn import functional as F
from ampkit.utils.checkpoint import checkpoint

ROWS, WIDTH = 6, 8
LOW = (t.bfloat16, t.float16)


class Gate(t.autograd.Function):
    @staticmethod
    def forward(ctx, a, b, factor):
        ctx.save_for_backward(a, b)
        ctx.factor = factor
        return a * b * factor, a

    @staticmethod
    def backward(ctx, grad, passed):
        a, b = ctx.saved_tensors
        return grad * b * ctx.factor + passed, grad * a * ctx.factor, None


def for_product(x):
    return x if t.is_autocast_enabled(x.device.type) else x.float()


def attend(m, a, b):
    qkv = m.wide(for_product(a)).reshape(1, ROWS, 6, 4).split(2, 2)
    mixed = F.scaled_dot_product_attention(*(each.transpose(1, 2) for each in qkv), is_causal=True)
    return mixed.transpose(1, 2).reshape(ROWS, WIDTH)


def accumulate(m, a, b):
    total = t.zeros(ROWS, WIDTH, device=a.device)
    total += a
    total *= b.tanh()
    return total


def count(m, a, b):
    with t.no_grad():
        m.tally.mul_(0.5).add_(a.float().mean(0))
    return b + m.tally


def frozen(m, a, b):
    with t.no_grad():
        gate = m.first(for_product(a)).sigmoid()
    return b * gate


STEPS = [
    lambda m, a, b: a + b,
    lambda m, a, b: a * b.tanh(),
    lambda m, a, b: (a - 0.3) / (b.abs() + 1),
    lambda m, a, b: t.where(a > b, a, b * 2),
    lambda m, a, b: t.maximum(a, b).sigmoid() ** 2,
    lambda m, a, b: F.gelu(a) + F.silu(b),
    lambda m, a, b: a.relu(),
    lambda m, a, b: a.float(),
    lambda m, a, b: a.bfloat16().float() + b.half().float(),
    lambda m, a, b: a.to(t.get_autocast_dtype(a.device.type)),
    lambda m, a, b: (a.double() * b).tanh().float(),
    lambda m, a, b: a.clone() + b.detach(),
    lambda m, a, b: a + m.first.bias,
    lambda m, a, b: a * b.mean(1, keepdim=True).tanh(),
    lambda m, a, b: a.t().reshape(ROWS, WIDTH),
    lambda m, a, b: (a.reshape(2, 3, WIDTH) * 2).reshape(ROWS, WIDTH) + b,
    lambda m, a, b: t.cat([a[:, 4:].float(), b[:, ::2].float()], 1),
    lambda m, a, b: m.first(for_product(a)),
    lambda m, a, b: m.first(for_product(a)).relu(),
    lambda m, a, b: F.gelu(m.second(for_product(a))) + b,
    lambda m, a, b: (for_product(a) @ m.second.weight + m.first.bias).float(),
    lambda m, a, b: m.second(m.norm(a.float())),
    lambda m, a, b: m.eighth(a.float()),
    lambda m, a, b: m.batch_norm(a.float()),
    lambda m, a, b: a.softmax(1) * b,
    lambda m, a, b: m.dropout(a),
    lambda m, a, b: a + t.randn(ROWS, WIDTH, device=a.device),
    lambda m, a, b: sum(Gate.apply(a.tanh(), b, 0.5)),
    attend,
    accumulate,
    frozen,
]


class RandomProgram(t.nn.Module):
    """Each step reads two earlier values. Some run inside a region or a checkpoint."""

    def __init__(self, seed, device):
        super().__init__()
        t.manual_seed(seed)
        self.first, self.second = t.nn.Linear(WIDTH, WIDTH), t.nn.Linear(WIDTH, WIDTH)
        self.wide, self.dropout = t.nn.Linear(WIDTH, 3 * WIDTH), t.nn.Dropout(0.3)
        self.norm, self.batch_norm = t.nn.LayerNorm(WIDTH), t.nn.BatchNorm1d(WIDTH)
        self.eighth = t.float8.convert_to_float8_training(t.nn.Linear(WIDTH, WIDTH))
        self.register_buffer("tally", t.zeros(WIDTH))
        self.to(device)
        rng = random.Random(seed)
        self.plan = tuple(self._block(rng, device, 0) for _ in range(rng.randint(2, 9)))

    def _block(self, rng, device, depth):
        back = rng.choice([1, 1, 1, 2, 3]), rng.randint(1, 9)

        def pick(values):
            return [values[-1 - (each - 1) % len(values)] for each in back]

        kind = rng.choice(["step"] * 5 + ["region", "checkpoint"]) if depth < 2 else "step"
        if kind == "step":
            step = rng.choice(STEPS if depth else [*STEPS, count])
            return lambda values: step(self, *pick(values))
        inner = [self._block(rng, device, depth + 1) for _ in range(rng.randint(1, 4))]
        if kind == "checkpoint":
            return lambda values: checkpoint(lambda *given: run(inner, given)[-1], *pick(values))
        options = {"dtype": rng.choice([None, *LOW]), "enabled": rng.random() < 0.7}
        return lambda values: t.autocast(device, **options)(run)(inner, pick(values))[-1]

    def forward(self, x, y):
        values = run(self.plan, (x, y))
        return values[-1], values[len(values) // 2 + 1]


def run(blocks, inputs):
    values = list(inputs)
    for block in blocks:
        values.append(block(values))
    return values


def random_state(rng, device):
    """A function that enters one state, as often as it is called."""
    options = {
        "dtype": rng.choice([None, *LOW]),
        "enabled": rng.random() < 0.7,
        "cache_enabled": rng.random() < 0.8,
        "matmul": rng.choice(["fast", "exact"]),
    }
    pinned = rng.choice([None, None, None, "linear", "first"])
    training, has_grad = rng.random() < 0.8, rng.random() < 0.85

    @contextlib.contextmanager
    def enter(model):
        model.train(training)
        with contextlib.ExitStack() as stack:
            stack.enter_context(t.autocast(device, **options))
            stack.enter_context(t.set_grad_enabled(has_grad))
            if pinned:
                stack.enter_context(t.amp.override(getattr(model, pinned, pinned), "fp32"))
            yield

    return enter
