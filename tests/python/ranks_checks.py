"""What test_distributed.py has every one of three ranks run. Starting them is slow, so it is one
script."""

import copy
import ctypes
import hashlib
import itertools
import tempfile
import warnings
from pathlib import Path

import ampkit
import ampkit.distributed as dist
import numpy as np
from ampkit import nn
from ampkit.nn.parallel import DistributedDataParallel

dist.init_process_group("mpi")
RANK, RANKS = dist.get_rank(), dist.get_world_size()


def assert_identical(module):
    for name, tensor in module.state_dict().items():
        dist.check_same(f"{name} {hashlib.sha1(tensor.double().numpy().tobytes()).hexdigest()}")


def raises(kind, text, call, *arguments):
    try:
        call(*arguments)
    except kind as error:
        return text in str(error)
    return False


def mlp(*middle):
    return nn.Sequential(nn.Linear(8, 16), *middle, nn.ReLU(), nn.Linear(16, 8))


def check_collectives():
    x = ampkit.tensor([RANK, 2.0])
    dist.all_reduce(x, dist.ReduceOp.AVG)
    assert x.tolist() == [1, 2]
    x = ampkit.tensor([RANK])
    dist.broadcast(x, 2)
    assert x.tolist() == [2] and dist.get_node_local_rank() == RANK
    assert raises(RuntimeError, "out of step", dist.broadcast, x, RANK)
    assert raises(ValueError, "[1, 2]", DistributedDataParallel, nn.Linear(1 + RANK, 1))


def check_accumulation_follows_the_whole_batch():
    ampkit.manual_seed(0)
    batch, alone = ampkit.randn(20, 8), mlp()
    model = DistributedDataParallel(copy.deepcopy(alone), bucket_cap_mb=1e-4)
    halves = [half[RANK::RANKS] for half in (batch[:10], batch[10:])]
    optimizers = [ampkit.optim.AdamW(each.parameters(), lr=0.01) for each in (alone, model)]
    for _ in range(20):
        nn.functional.mse_loss(alone(batch), batch).backward()
        with model.no_sync():
            (nn.functional.mse_loss(model(halves[0]), halves[0]) / 2).backward()
        (nn.functional.mse_loss(model(halves[1]), halves[1]) / 2).backward()
        for optimizer, net in zip(optimizers, (alone, model), strict=True):
            nn.utils.clip_grad_norm_(net.parameters(), 0.1)
            optimizer.step()
            optimizer.zero_grad()
    for ours, expected in zip(model.parameters(), alone.parameters(), strict=True):
        np.testing.assert_allclose(ours.detach().numpy(), expected.detach().numpy(), atol=1e-5)
    assert_identical(model)


def whole_batch_losses():
    """Each is a function of a model and the rows that it gets."""
    F = nn.functional
    x, y, share = (
        ampkit.randn(11, 8).double(),
        ampkit.randn(11, 8).double(),
        ampkit.rand(11, 8).double(),
    )
    labels = ampkit.tensor([1, -100, 7, 0, -100, -100, 3, 3, 5, -100, 2])

    def masked(net, rows):
        kept = share[rows] > 0.5
        return (net(x[rows]) * kept).sum() / kept.sum()

    def penalised(net, rows):
        penalty = next(net.parameters()).square().mean()
        return 0.5 * F.mse_loss(net(x[rows]), y[rows]).mean() + penalty

    def much_penalised(net, rows):
        weight = next(net.parameters())
        return F.mse_loss(net(x[rows]), y[rows]) + sum(weight.square().sum() / 9 for _ in range(20))

    return [
        much_penalised,
        lambda net, rows: -(0.5 * net(x[rows]).square().sum()) / len(x[rows]),
        lambda net, rows: (1 / len(x[rows])) * net(x[rows]).square().sum(),
        lambda net, rows: (net(x[rows]).square() / len(x[rows])).sum(),
        lambda net, rows: 0.25 * net(x[rows]).square().mean(0).sum(),
        lambda net, rows: F.mse_loss(net(x[rows]), y[rows], reduction="sum") / len(x[rows]),
        lambda net, rows: (
            F.cross_entropy(net(x[rows]), labels[rows], reduction="sum")
            / (labels[rows] != -100).sum()
        ),
        masked,
        penalised,
        lambda net, rows: (net(x[rows]) - y[rows]).abs().mean(1).mean(),
        lambda net, rows: net(x[rows]).square().sum() / len(x[rows]),
        lambda net, rows: F.cross_entropy(net(x[rows]), labels[rows]),
        lambda net, rows: F.cross_entropy(net(x[rows]), labels[rows], share[0]),
        lambda net, rows: F.binary_cross_entropy_with_logits(net(x[rows]), share[rows], share[0]),
        lambda net, rows: F.nll_loss(net(x[rows]).log_softmax(1), labels[rows]),
        lambda net, rows: F.linear_cross_entropy(net(x[rows]), y[:8], labels[rows]),
        lambda net, rows: F.binary_cross_entropy(net(x[rows]).sigmoid(), share[rows]),
        lambda net, rows: F.binary_cross_entropy_with_logits(net(x[rows]), share[rows]),
    ]


def check_uneven_batches_give_the_whole_batchs_gradient():
    ampkit.manual_seed(0)
    own_rows = [slice(0, 1), slice(1, 4), slice(4, 11)][RANK]
    for loss, compiles in itertools.product(whole_batch_losses(), (False, True)):
        alone = mlp().double()
        model = DistributedDataParallel(copy.deepcopy(alone))
        loss(alone, slice(None)).backward()
        ampkit.compile(loss, disable=not compiles)(model, own_rows).backward()
        for ours, whole in zip(model.parameters(), alone.parameters(), strict=True):
            np.testing.assert_allclose(ours.grad.numpy(), whole.grad.numpy(), rtol=0, atol=1e-13)


def check_one_seed_gives_each_rank_its_own_dropout():
    DistributedDataParallel(nn.Linear(1, 1))
    ones = ampkit.ones(1, 64, 1)
    attend = nn.functional.scaled_dot_product_attention
    for drop in (nn.Dropout(), ampkit.compile(nn.Dropout()), lambda x: attend(x, x, x, None, 0.5)):
        drawn = []
        for _ in range(2):
            ampkit.manual_seed(5)
            drawn.append(drop(ones).tolist())
        assert drawn[0] == drawn[1]
        assert raises(ValueError, "", dist.check_same, str(drawn[0]))
        dist.check_same(str(ampkit.rand(3).tolist()))


def check_a_buffer_that_is_assigned_stays_shared():
    class Tracker(nn.Linear):
        def forward(self, x):
            self.level = 0.5 * self.level + x.sum(0)
            return super().forward(x)

    layer = Tracker(1, 1)
    layer.register_buffer("level", ampkit.zeros(1))
    model = DistributedDataParallel(layer).double()
    for _ in range(2):
        model(ampkit.full((1, 1), RANK + 1.0).double()).backward()
    assert layer.level.tolist() == [1.5]
    assert raises(RuntimeError, "reshaped", model, ampkit.ones(1, 2, 1).double())


def check_ranks_round_alike():
    ampkit.manual_seed(RANK)
    model = DistributedDataParallel(mlp(nn.LayerNorm(16), nn.Dropout()).bfloat16())
    optimizer = ampkit.optim.AdamW(model.parameters())
    for _ in range(10):
        model(ampkit.randn(4 + RANK, 8).bfloat16()).sum().backward()
        optimizer.step()
        optimizer.zero_grad()
    assert (model.module[1].weight != 1).any()
    assert_identical(model.float())


def train_identically(model, dtype):
    """With data and dropout of each rank's own, and an inf on one in the third step."""
    optimizer = ampkit.optim.AdamW(model.parameters(), lr=0.01)
    scaler = ampkit.GradScaler("cpu", init_scale=64)
    before = [parameter.detach().clone() for parameter in model.parameters()]
    for step in range(5):
        x = ampkit.randn(4 + RANK, 8)
        with ampkit.autocast("cpu", dtype=dtype, enabled=dtype is not None):
            loss = nn.functional.mse_loss(model(x), x)
        scaler.scale(loss * (ampkit.inf if (step, RANK) == (2, 1) else 1)).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad(set_to_none=step % 2 == 0)
        assert scaler.last_step_applied == (step != 2)
        assert_identical(model)
    assert scaler.get_scale() == 32
    assert not any(map(ampkit.equal, before[:1], model.parameters()))


def check_every_precision_with_batch_norm_and_dropout():
    ampkit.manual_seed(RANK)
    for dtype in None, ampkit.bfloat16, ampkit.float16:
        net = mlp(nn.BatchNorm1d(16), nn.Dropout())
        train_identically(DistributedDataParallel(net, exchange_dtype=dtype), dtype)


def check_float8():
    net = ampkit.float8.convert_to_float8_training(mlp())
    train_identically(DistributedDataParallel(net), ampkit.bfloat16)


def check_a_compiled_model_inside_and_around_the_wrapper():
    net = mlp(nn.BatchNorm1d(16), nn.Dropout())
    train_identically(DistributedDataParallel(ampkit.compile(net, fullgraph=True)), ampkit.bfloat16)
    net = mlp(nn.BatchNorm1d(16), nn.Dropout())
    train_identically(ampkit.compile(DistributedDataParallel(net), fullgraph=True), ampkit.float16)


def check_a_sharded_optimizer_follows_a_whole_one():
    for reduce_scatter in False, True:
        ampkit.manual_seed(0)
        batch, alone = ampkit.randn(9, 8), mlp()
        model = DistributedDataParallel(copy.deepcopy(alone))
        whole, sharded = (ampkit.optim.SGD(net.parameters(), 0.1, 0.9) for net in (alone, model))
        for step in range(6):
            for net, optimizer, rows in (alone, whole, batch), (model, sharded, batch[RANK::RANKS]):
                nn.functional.mse_loss(net(rows), rows).backward()
                optimizer.step()
                optimizer.zero_grad(set_to_none=False)
            if step == 1:
                assert sharded.state  # which is now Python's to edit
                dist.shard_optimizer(sharded, model, reduce_scatter=reduce_scatter)
            if step == 3:
                sharded.load_state_dict(whole.state_dict())
        assert raises(RuntimeError, "is sharded", sharded.state_dict)
        assert raises(RuntimeError, "is sharded", getattr, sharded, "state")
        assert_identical(model)
        with tempfile.TemporaryDirectory() as folder:
            path, expected = Path(folder, "run"), whole.state_dict()["state"][0]["momentum_buffer"]
            ampkit.training_state.save(path, model.module, sharded)
            assert path.exists() == (RANK == 0)
            if RANK == 0:
                ampkit.training_state.load(path, alone, whole)
                saved = whole.state_dict()["state"][0]["momentum_buffer"]
                np.testing.assert_allclose(saved.numpy(), expected.numpy(), atol=1e-6)


def check_a_collective_is_never_left_out_of_a_graph():
    @ampkit.compile(assume_static=True)
    def meet(x):
        dist.barrier()
        return x + 1

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        meet(ampkit.ones(1))
    assert "communicates with the other ranks" in str(caught[0].message)
    if RANK == 0:
        meet(ampkit.ones(1))
    else:
        dist.barrier()


def check_a_communicator_of_the_callers():
    class SelfCommunicator:
        """As mpi4py's COMM_SELF, from the library that ampkit has loaded."""

        def py2f(self):
            with Path("/proc/self/maps").open() as maps:
                mpi = ctypes.CDLL(next(line for line in maps if "/libmpi.so" in line).split()[-1])
            return mpi.MPI_Comm_c2f(mpi.ompi_mpi_comm_self)

    group = dist.from_mpi(SelfCommunicator())
    assert (dist.get_rank(group), dist.get_world_size(group)) == (0, 1)
    model = DistributedDataParallel(nn.Linear(1, 1), process_group=group)
    model(ampkit.tensor([float(RANK)])).backward()
    assert model.module.weight.grad.item() == RANK


checks = [check for name, check in list(globals().items()) if name.startswith("check_")]
for check in checks:
    check()
if RANK == 0:
    print(f"{len(checks)} checks passed on {RANKS} ranks")
