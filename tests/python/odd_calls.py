"""Calls all of the public API with seeded, senseless arguments. Only exceptions may come of it."""

import contextlib
import inspect
import math
import random
import resource
import warnings

import ampkit
import numpy as np

# These change the process, or write files.
LEFT_OUT = {"set_num_threads", "set_default_device", "save", "load"}


def odd_values():
    leaf = ampkit.randn(2, 3, requires_grad=True)
    layer = ampkit.nn.Linear(3, 2)
    tensors = [
        leaf,
        leaf * 2,
        ampkit.ones(()),
        ampkit.ones(3),
        ampkit.ones(0, 3),
        ampkit.ones(3, 2).bfloat16().t(),
        ampkit.ones(1, 2, 3, 3),
        ampkit.ones([1] * 8),
        ampkit.ones(1).expand(2, 3),
        ampkit.tensor([1, -7]),
        ampkit.tensor([True, False]),
        ampkit.Tensor.__new__(ampkit.Tensor),
    ]
    numbers = [0, 1, -1, 2, 3, True, 2**62, -(2**63), 2**70, 0.5, math.nan, math.inf]
    others = [
        None,
        "",
        "cpu",
        "a\0",
        [],
        (2, 3),
        [leaf],
        [-1, 2**40],
        {},
        np.ones(2),
        slice(1),
        ...,
    ]
    objects = [
        layer,
        ampkit.optim.Adam(layer.parameters()),
        ampkit.GradScaler("cpu"),
        ampkit.Generator(),
    ]
    return [*tensors, *tensors, *numbers, *others, *objects, ampkit.bfloat16, ampkit.int64]


def callables():
    modules = [ampkit, ampkit.amp, ampkit.autograd, ampkit.nn, ampkit.nn.functional, ampkit.nn.init]
    for owner in [*modules, ampkit.nn.utils, ampkit.optim, ampkit.cpu, ampkit.Tensor]:
        inherited = vars(ampkit.Tensor.__base__) if owner is ampkit.Tensor else {}
        for name, member in sorted({**inherited, **vars(owner)}.items()):
            public = not name.startswith("_") or owner is ampkit.Tensor
            if public and name not in LEFT_OUT and callable(member):
                yield member
    for kind in (ampkit.GradScaler, ampkit.optim.Adam, ampkit.nn.Linear, ampkit.Generator):
        for name, _ in inspect.getmembers(kind, inspect.isfunction):
            yield lambda *arguments, kind=kind, name=name: getattr(
                next(value for value in odd_values() if isinstance(value, kind)), name
            )(*arguments[1:])


resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))
warnings.simplefilter("ignore")
rng = random.Random(0)
count = 0
for function in callables():
    ampkit.set_grad_enabled(True)
    pool = odd_values()
    for _ in range(150):
        arguments = rng.choices(pool, k=rng.randrange(1, 5))
        if rng.random() < 0.6:
            arguments[0] = rng.choice(pool[:11])
        with contextlib.suppress(Exception):
            result = function(*arguments)
            if isinstance(result, ampkit.nn.Module):
                result = result(rng.choice(pool))
            result.sum().backward()
        count += 1
print(count)
