"""utils.data against PyTorch's, and the small names that scripts use on the way to training."""

import collections
import io

import ampkit
import numpy as np
import pytest
import torch
from support import dtype_name, run_python

Pair = collections.namedtuple("Pair", "x y")


def plain(value):
    if isinstance(value, ampkit.Tensor | torch.Tensor):
        return dtype_name(value.dtype), value.tolist()
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value).__name__, [plain(each) for each in value]
    return value


def samples(t):
    return [
        (t.full((2,), i / 2), {"n": i, "name": f"#{i}"}, Pair(i / 3, i > 2), np.full(2, i), [i, 1])
        for i in range(7)
    ]


def stream(t):
    class Counting(t.utils.data.IterableDataset):
        def __iter__(self):
            assert t.utils.data.get_worker_info() is None
            return iter(range(5))

    return Counting()


LOADERS = {
    "nested": lambda t, d: d.DataLoader(samples(t), 3),
    "drop_last": lambda t, d: d.DataLoader(samples(t), 3, drop_last=True),
    "no batches": lambda t, d: d.DataLoader(samples(t), None),
    "tensors": lambda t, d: d.DataLoader(d.TensorDataset(t.arange(5), t.ones(5, 2)), 2),
    "subset": lambda t, d: d.DataLoader(d.Subset(samples(t), [4, 0, 4]), 2),
    "sampler": lambda t, d: d.DataLoader(samples(t), 2, sampler=[6, 1, 3]),
    "batch_sampler": lambda t, d: d.DataLoader(samples(t), batch_sampler=[[2], [0, 5]]),
    "collate_fn": lambda t, d: d.DataLoader(range(5), 2, collate_fn=sum),
    "stream": lambda t, d: d.DataLoader(stream(t), 2),
    "ranks": lambda t, d: [d.DistributedSampler(range(7), 3, rank, False) for rank in range(3)][2],
    "few": lambda t, d: d.DistributedSampler(range(2), 7, 5, False),
    "ranks drop": lambda t, d: d.DistributedSampler(range(8), 3, 1, False, drop_last=True),
    "fractions": lambda t, d: [len(part) for part in d.random_split(range(11), [0.3, 0.3, 0.4])],
}


@pytest.mark.parametrize("name", LOADERS)
def test_batches_are_pytorchs(name):
    ours, theirs = (LOADERS[name](t, t.utils.data) for t in (ampkit, torch))
    assert plain([*iter(ours)]) == plain([*iter(theirs)])
    assert name == "stream" or len(ours) == len(theirs)


def test_shuffling_is_seeded_and_takes_each_sample_once():
    data = ampkit.utils.data
    loader = data.DataLoader(range(50), 8, shuffle=True, num_workers=2, collate_fn=list)
    epochs = [[i for batch in loader for i in batch] for _ in range(2)]
    assert epochs[0] != epochs[1] and sorted(epochs[0]) == list(range(50))
    ampkit.manual_seed(0)
    assert next(iter(loader)) == epochs[0][:8]
    parts = data.random_split(range(50), [20, 30])
    assert sorted([*parts[0].indices, *parts[1].indices]) == list(range(50))
    ranks = [data.DistributedSampler(range(50), 2, rank) for rank in range(2)]
    first = list(ranks[0])
    assert sorted([*first, *ranks[1]]) == list(range(50))
    ranks[0].set_epoch(1)
    assert list(ranks[0]) != first


@pytest.mark.parametrize("t", [ampkit, torch], ids=["ampkit", "torch"])
def test_mistakes_with_loaders(t):
    data = t.utils.data
    with pytest.raises(ValueError):
        data.DataLoader(range(4), shuffle=True, sampler=[0])
    with pytest.raises(ValueError):
        data.DataLoader(stream(t), shuffle=True)
    with pytest.raises(ValueError):
        data.DataLoader(range(4)).batch_size = 2
    with pytest.raises(ValueError):
        data.random_split(range(4), [1, 2])
    with pytest.raises(RuntimeError):
        data.default_collate([[1], [1, 2]])


@pytest.mark.parametrize(
    ("place", "device"),
    [
        (lambda data, _: data, "cpu"),
        (lambda data, saved: data.xpu() if saved == "cuda:0" else None, "xpu:0"),
        (lambda *_: None, "cuda:0"),
        ({"cuda:0": "cpu"}, "cpu"),
        ({"xpu:0": "cpu"}, "cuda:0"),
    ],
)
def test_map_location(place, device):
    file = io.BytesIO()
    ampkit.save(ampkit.nn.Parameter(ampkit.ones(2, device="cuda")), file)
    file.seek(0)
    loaded = ampkit.load(file, map_location=place)
    assert (str(loaded.device), loaded.tolist(), loaded.requires_grad) == (device, [1, 1], True)


def test_the_accelerator_is_the_first_gpu_or_none():
    assert ampkit.accelerator.current_accelerator() == ampkit.device("cuda")
    assert ampkit.accelerator.is_available()
    assert ampkit.accelerator.device_count() == ampkit.cuda.device_count()
    code = """
        import os
        os.environ["AMPKIT_CUDA"] = os.environ["AMPKIT_OPENCL"] = "0"
        import ampkit as torch
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.benchmark = True
        torch.set_float32_matmul_precision("high")
        print(torch.accelerator.current_accelerator(), torch.backends.mps.is_available())
        print(torch.backends.cudnn.benchmark, torch.get_float32_matmul_precision())
    """
    assert run_python(code) == "None False\nTrue high\n"
