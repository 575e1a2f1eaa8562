"""ampkit.compile: traces, graph breaks, skipping, and what a user can read."""

import copy
import dataclasses
import gc
import pickle
import re
import shutil
import subprocess
import threading
import weakref

import ampkit
import pytest
from ampkit import nn
from ampkit.nn import functional as F
from ampkit.utils.checkpoint import checkpoint
from support import bits, train


def mlp(*between):
    return nn.Sequential(nn.Linear(8, 16), nn.ReLU(), *between, nn.Linear(16, 4))


def data(rows=5):
    return ampkit.randn(rows, 8)


def reasons(compiled):
    return [trace.reason for trace in compiled.traces]


def replays(compiled):
    return [trace.replays for trace in compiled.traces]


def gradients(model, loss):
    model.zero_grad()
    loss.backward()
    return [bits(parameter.grad) for parameter in model.parameters()]


# ---- Traces ----


def test_other_ops_make_another_trace_that_says_why():
    model, x = mlp(nn.Dropout(0.5)), data()
    compiled = ampkit.compile(model)

    def under(device, dtype):
        with ampkit.autocast(device, dtype):
            return compiled(x)

    for _ in range(2):
        model.train()
        compiled(x)
        under("xpu", ampkit.float16)  # which changes no op
        model.eval()
        compiled(x)
        under("cpu", ampkit.bfloat16)
        under("cpu", ampkit.float16)
    assert reasons(compiled) == [
        "the first call",
        "its work differs after op 2",
        "autocast on cpu is on, was off",
        "the autocast dtype of cpu is float16, was bfloat16",
    ]
    assert replays(compiled) == [3, 1, 1, 1]


def test_each_guard_of_a_skipped_function_says_why_it_failed():
    model, x = mlp(nn.Dropout(0.0)), data()
    compiled = ampkit.compile(model, recompile_limit=32, assume_static=True)

    def after(change):
        with change:
            return compiled(x)

    bf16, fp16 = (ampkit.autocast("cpu", each) for each in (ampkit.bfloat16, ampkit.float16))
    calls = {
        "the first call": lambda: compiled(x),
        "the shape of input 0 is [3, 8], was [5, 8]": lambda: compiled(data(3)),
        "the strides of input 0 are [1, 3], were [8, 1]": lambda: compiled(ampkit.randn(8, 3).t()),
        "grad mode is off, was on": lambda: after(ampkit.no_grad()),
        "grad mode is on, was off": lambda: compiled(data().requires_grad_()),
        "autocast on xpu is on, was off": lambda: after(ampkit.autocast("xpu")),
        "autocast on cpu is on, was off": lambda: after(bf16),
        "the autocast dtype of cpu is float16, was bfloat16": lambda: after(fp16),
        "the matmul mode has changed": lambda: after(
            ampkit.autocast("cpu", ampkit.float16, matmul="exact")
        ),
    }
    for _ in range(2):
        for call in calls.values():
            call()
    assert reasons(compiled) == list(calls)
    assert replays(compiled) == [1] * len(calls)


def test_a_static_function_is_skipped_and_still_draws_and_trains():
    runs, models = [], [mlp(nn.BatchNorm1d(16), nn.Dropout(0.5))]
    models.append(copy.deepcopy(models[0]))

    def loss(model, x):
        runs.append(model)
        with ampkit.autocast("cpu"):
            return (model(x) * ampkit.ones(4) - x.detach()[:, :4]).pow(2).mean()

    found = []
    static = ampkit.compile(loss, fullgraph=True, assume_static=True)
    for function, model in zip((loss, static), models, strict=True):
        ampkit.manual_seed(1)
        optimizer = ampkit.optim.SGD(model.parameters(), lr=0.1)
        for _ in range(4):
            gradients(model, function(model, data()))
            optimizer.step()
        found.append(list(map(bits, model.state_dict().values())))
    assert found[0] == found[1]
    assert [runs.count(model) for model in models] == [4, 1]


def test_a_static_module_follows_its_own_training_mode():
    model, x = mlp(nn.Dropout(0.5)), data()
    compiled = ampkit.compile(model, assume_static=True)
    compiled(x)
    assert bits(compiled.eval()(x)) == bits(model(x))
    assert reasons(compiled)[1] == "the module's training mode has changed"


both_ways = pytest.mark.parametrize("static", [False, True])


@both_ways
def test_parameters_are_inputs(static):
    model, x = mlp(), data()
    compiled = ampkit.compile(model, assume_static=static)
    optimizer = ampkit.optim.SGD(compiled.parameters(), lr=0.1)
    with ampkit.autocast("cpu"):  # one region, whose cache must not go stale either
        for step in range(4):
            assert bits(compiled(x)) == bits(model(x))
            compiled(x).sum().backward()
            optimizer.step()
            if step == 2:
                model[0].weight.data = ampkit.randn(16, 8)
    assert len(compiled.traces) == 1
    model.double()
    assert compiled(x.double()).dtype is ampkit.float64


def test_an_argument_is_not_mistaken_for_the_global_that_it_first_was():
    first, second = data(), data()
    compiled = ampkit.compile(lambda x: x - first)
    compiled(first)
    assert bits(compiled(second)) == bits(second - first)


@both_ways
def test_slices_of_one_data_set_share_a_trace(static):
    rows = data(20)
    compiled = ampkit.compile(lambda x: x[1:].exp(), assume_static=static)
    for start in range(0, 20, 5):
        assert bits(compiled(rows[start : start + 5])) == bits(rows[start + 1 : start + 5].exp())
    assert replays(compiled) == [3]


@both_ways
def test_overrides_are_followed(static):
    model, x = mlp(), data()
    compiled = ampkit.compile(model, assume_static=static)
    with ampkit.autocast("cpu"):
        for _ in range(2):
            assert compiled(x).dtype is ampkit.bfloat16
            for target in ("linear", model[2], compiled):
                with ampkit.amp.override(target, "fp32"):
                    assert compiled(x).dtype is ampkit.float32
    assert set(reasons(compiled)[1:]) == {"the overrides have changed"}
    assert replays(compiled) == ([1] * 4 if static else [1, 3, 1])


def test_other_arguments_are_guarded_and_results_keep_their_structure():
    @dataclasses.dataclass
    class Pair:
        x: ampkit.Tensor
        scale: float

    @ampkit.compile(fullgraph=True, assume_static=True)
    def function(pair, *, extra):
        return {"pair": Pair(pair.x * pair.scale, 1.5), "rest": [extra[0], (None, pair.x.shape)]}

    x = data()
    for scale in (2, 2, 2.0, -0.0, 0.0, 0.0):
        result = function(Pair(x, scale), extra=[x + 1])
        assert bits(result["pair"].x) == bits(x * scale)
        assert bits(result["rest"][0]) == bits(x + 1)
        assert (result["pair"].scale, result["rest"][1]) == (1.5, (None, (5, 8)))
    assert replays(function) == [1, 0, 0, 1]


@both_ways
def test_past_the_limit_calls_run_eagerly_with_one_warning(static):
    compiled = ampkit.compile(F.relu, assume_static=static)
    with pytest.warns(UserWarning, match="limit of 8 traces, and the shape of input 0") as caught:
        for rows in [*range(1, 12), 1]:
            x = data(rows)
            assert bits(compiled(x)) == bits(x.relu())
    assert len(caught) == 1
    assert replays(compiled) == [1] + [0] * 7


# ---- Backward ----


def test_two_replays_before_one_backward():
    model, batches = mlp(nn.Tanh()), [data(), data()]
    compiled = ampkit.compile(model)
    with ampkit.autocast("cpu"):
        compiled(data())
        ours, theirs = [compiled(x) for x in batches], [model(x) for x in batches]
    assert replays(compiled) == [2]
    assert list(map(bits, ours)) == list(map(bits, theirs))
    assert gradients(model, (ours[0] * ours[1]).sum()) == gradients(
        model, (theirs[0] * theirs[1]).sum()
    )
    assert list(map(bits, ours)) == list(map(bits, theirs))


def test_backward_keeps_its_rules():
    model, x = mlp(), data()
    compiled = ampkit.compile(model)
    compiled(x)
    loss = compiled(x).sum()
    loss.backward(retain_graph=True)
    once = bits(model[0].weight.grad)
    assert gradients(model, loss)[0] == once
    with pytest.raises(RuntimeError, match="retain_graph"):
        loss.backward()
    loss = compiled(x).sum()
    x.add_(1)
    with pytest.raises(RuntimeError, match="changed in place"):
        loss.backward()


def test_a_gradient_penalty_differentiates_through_a_replay():
    model, x = mlp(nn.Tanh(), nn.Dropout(0.25)), data().requires_grad_()
    compiled = ampkit.compile(model)
    compiled(x)
    found = []
    for function in (model, compiled):
        ampkit.manual_seed(1)
        (derivative,) = ampkit.autograd.grad(function(x).pow(2).sum(), x, create_graph=True)
        model.zero_grad()
        derivative.pow(2).sum().backward()
        found.append(bits(model[0].weight.grad))
    assert replays(compiled) == [1]
    assert found[0] == found[1]


def test_results_send_gradients_back_separately_and_in_eager_order():
    def function(x):
        return (x.exp() * x + x.tanh()).sum(), x.sigmoid().sum()

    found = []
    for each in (function, *[ampkit.compile(function)] * 2):
        ampkit.manual_seed(1)
        x = data(50).requires_grad_()
        before = x.pow(3).sum()
        first, second = each(x)
        (before + first + (x * x).sum()).backward()
        second.backward()
        found.append(bits(x.grad))
    assert found[0] == found[1] == found[2]


def test_a_checkpoint_inside_keeps_as_little_as_eager_code_does():
    model, x = mlp(*(nn.Sequential(nn.Linear(16, 16), nn.GELU()) for _ in range(4))), data(256)
    compiled = ampkit.compile(lambda x: checkpoint(model, x).sum())
    held = []
    for _ in range(2):
        before = ampkit.cpu.memory_allocated()
        loss = compiled(x)
        held.append(ampkit.cpu.memory_allocated() - before)
        assert gradients(model, loss) == gradients(model, model(x).sum())
        model.zero_grad()
        del loss
    assert held == [4, 4]


def test_a_compiled_function_inside_a_checkpoint():
    model, x = mlp(nn.Dropout(0.5)), data()
    compiled = ampkit.compile(model)

    def step(function):
        ampkit.manual_seed(1)
        return gradients(model, checkpoint(lambda x: function(x) * function(x), x).sum())

    for _ in range(2):
        assert step(compiled) == step(model)
    assert len(compiled.traces) + sum(replays(compiled)) == 8  # with the second runs


# ---- Custom functions ----


class Clip(ampkit.autograd.Function):
    """It reads values and keeps one in its context, as opaque code may."""

    @staticmethod
    @ampkit.amp.custom_fwd(device_type="cpu", cast_inputs=ampkit.float32)
    def forward(ctx, x):
        ctx.largest = x.abs().max().item()
        return x / ctx.largest

    @staticmethod
    @ampkit.amp.custom_bwd(device_type="cpu")
    def backward(ctx, grad):
        return grad / ctx.largest


def test_a_custom_function_is_called_afresh_by_each_replay():
    model, batches = mlp(), [data(), data() * 9]
    function = ampkit.autocast("cpu")(lambda x: Clip.apply(model(x)).pow(2).sum())
    compiled = ampkit.compile(function, fullgraph=True)
    compiled(data())
    assert gradients(model, sum(map(compiled, batches))) == gradients(
        model, sum(map(function, batches))
    )
    assert replays(compiled) == [2]


def test_a_custom_function_may_change_its_shape():
    class Positives(ampkit.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x[: int((x > 0).sum())].clone()

    compiled = ampkit.compile(lambda x: Positives.apply(x) + 1)
    assert compiled(ampkit.tensor([1.0, -1.0])).tolist() == [2]
    assert compiled(ampkit.tensor([1.0, 3.0])).tolist() == [2, 4]


# ---- Graph breaks, and what cannot be skipped ----


class Largest(ampkit.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.clone(), x.max().item()


def hidden_input(x):
    doubled = x * 2

    class Add(ampkit.autograd.Function):
        @staticmethod
        def forward(ctx, y):
            return y + doubled

    return Add.apply(x + 1)


def inner_gradient(x):
    x.requires_grad_()
    x.pow(2).sum().backward()
    return x.grad


def survives_a_bad_index(x):
    try:
        return F.embedding((x > 0).long() * 7, x)
    except IndexError:
        return x + 1


class Remembers(nn.Module):
    def forward(self, x):
        self.last = x + 1
        return x * 2


KEPT = []
SCALER = ampkit.GradScaler("cpu")
BREAKS = {
    "with item": lambda x: x * x.sum().item(),
    "after op 2 \\(.*\\)": lambda x: x + 1 if x.sum() > 0 else x - 1,
    "with tensor_read": lambda x: x * x.tolist()[0][0],
    "with to_dlpack": lambda x: x * float(x.numpy()[0, 0]),
}
NOT_SKIPPED = {
    "requires_grad": inner_gradient,
    "uses a scaler": lambda x: SCALER.scale(x.sum()),
    "as randperm does": lambda x: x[ampkit.randperm(5)],
    "seeds a generator": lambda x: (ampkit.manual_seed(3), x + ampkit.rand(1))[1],
    "keeps a tensor": lambda x: (KEPT.append(x.exp().detach()), x + 1)[1],
    "that it does not return": Remembers(),
    "calls a custom function": lambda x: x * Largest.apply(x)[1],
    "a custom function": hidden_input,
    "after an op has failed": survives_a_bad_index,
    "in place": lambda x: ampkit.zeros(8).add_(x[0]),
    "that no op made": lambda x: ampkit.ones(3),
    "has a checkpoint": lambda x: checkpoint(F.relu, x),
}


def assert_gives_eager_results(compiled, function):
    for seed in range(3):
        results = []
        for each in (compiled, function):
            ampkit.manual_seed(seed)
            results.append(bits(each(data())))
        assert results[0] == results[1]


def assert_warns_once_or_fails(function, cause, **options):
    with pytest.raises((RuntimeError, BufferError), match=f"fullgraph.*{cause}"):
        (strict := ampkit.compile(function, fullgraph=True, **options))(data())
    assert strict.traces == []
    compiled = ampkit.compile(function, **options)
    with pytest.warns(UserWarning, match=cause) as caught:
        assert_gives_eager_results(compiled, function)
    assert len(caught) == 1
    assert re.search(cause, compiled.traces[0].obstacle)


@both_ways
@pytest.mark.parametrize(("cause", "function"), BREAKS.items(), ids=BREAKS)
def test_reading_a_value_is_a_graph_break(cause, function, static):
    assert_warns_once_or_fails(function, cause, assume_static=static)


@pytest.mark.parametrize(("cause", "function"), NOT_SKIPPED.items(), ids=NOT_SKIPPED)
def test_work_besides_ops_is_no_break_and_is_never_skipped(cause, function):
    assert_gives_eager_results(ampkit.compile(function, fullgraph=True), function)
    assert_warns_once_or_fails(function, cause, assume_static=True)


def test_the_warning_names_the_line_that_read_a_value():
    def function(x):
        return x * x.sum().item()

    with pytest.warns(UserWarning, match='"function" has a graph break') as caught:
        ampkit.compile(function)(data())
    assert (caught[0].filename, caught[0].lineno) == (
        __file__,
        function.__code__.co_firstlineno + 1,
    )


def test_changes_to_arguments_reach_the_caller():
    weight = ampkit.ones(8, requires_grad=True)
    in_place = ampkit.compile(lambda x: x.mul_(2), fullgraph=True)
    x = ampkit.ones(8)
    for _ in range(3):
        in_place(x)
    assert x.tolist() == [8] * 8

    ampkit.compile(lambda x: x.mul_(weight))(x)
    x.sum().backward()
    assert weight.grad.tolist() == [8] * 8

    history = [x]
    ampkit.compile(lambda seen: seen.append(seen[0] + 1))(history)
    assert history[0] is x
    assert len(history) == 2


def test_writing_to_an_argument_that_is_another_too():
    def function(a, b):
        a += 1
        return a * b

    compiled = ampkit.compile(function)
    compiled(data(), data())
    x = ampkit.ones(5, 8)
    assert compiled(x, x[:]).sum().item() == 160
    assert [compiled(x, x)[0, 0].item() for _ in range(2)] == [9, 16]


def test_an_error_while_tracing_leaves_the_state_and_caches_nothing():
    fails = [True]

    @ampkit.compile
    def function(x):
        if fails[0]:
            ampkit.autocast("cpu", ampkit.float16).__enter__()
            ampkit.set_autocast_enabled("xpu", True)
            ampkit.set_grad_enabled(False)
            raise KeyError("no such layer")
        return x + 1

    with pytest.raises(KeyError, match="no such layer"):
        function(data())
    assert ampkit.is_grad_enabled()
    assert not ampkit.is_autocast_enabled("xpu")
    assert ampkit.get_autocast_dtype("cpu") is ampkit.bfloat16
    assert function.traces == []
    fails[0] = False
    function(data())
    assert reasons(function) == ["the first call"]


def test_bad_arguments():
    with pytest.raises(TypeError, match="not int"):
        ampkit.compile(3)
    with pytest.raises(ValueError, match="from 1 to 1024"):
        ampkit.compile(F.relu, recompile_limit=0)


# ---- Living with the rest ----


def test_a_compiled_module_stands_for_the_original():
    model, x = mlp(nn.Dropout(0.5)), data()
    compiled = ampkit.compile(model).eval()
    assert not model[2].training
    assert list(compiled.state_dict()) == list(model.state_dict())
    assert list(nn.Sequential(compiled).parameters()) == list(model.parameters())
    compiled(x)
    for clone in (copy.deepcopy(compiled), pickle.loads(pickle.dumps(compiled))):
        assert clone.traces == []
        assert bits(clone(x)) == bits(model(x))


def test_a_compiled_method_in_a_cycle_is_collected():
    model = mlp()
    model.forward = ampkit.compile(model.forward)
    model(data())
    model(data())
    assert replays(model.forward) == [1]
    dead = weakref.ref(model)
    del model
    gc.collect()
    assert dead() is None


def test_compiled_functions_nest():
    inner = ampkit.compile(mlp(nn.Dropout(0.5)))
    outer = ampkit.compile(lambda x: inner(x) + 1, fullgraph=True)
    x = data()
    outer(x)
    inner.eval()
    assert bits(outer(x)) == bits(outer(x)) == bits(inner._orig_mod(x) + 1)
    assert (replays(outer), inner.traces) == ([0, 1], [])


def test_threads_share_one_function_under_their_own_autocast():
    model, x = mlp().requires_grad_(False), data()
    compiled, wrong = ampkit.compile(model), []

    def work(dtype):
        with ampkit.autocast("cpu", dtype):
            wrong.extend(dtype for _ in range(50) if bits(compiled(x)) != bits(model(x)))

    threads = [
        threading.Thread(target=work, args=[each]) for each in [ampkit.bfloat16, ampkit.half] * 2
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong
    assert len(compiled.traces) <= 2


def test_a_monitor_sees_inside_a_compiled_module():
    model = mlp()
    compiled = ampkit.compile(model)
    compiled(data())
    monitor = ampkit.monitor.Monitor(model)
    with monitor:
        compiled(data() * float("nan")).sum().backward()
    assert monitor.findings
    assert replays(compiled) == [0]


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_reads_the_picture_whatever_the_name():
    compiled = ampkit.compile(mlp(), name='a "b" \\ <c> &d; é', optimize=False)
    with ampkit.autocast("cpu"):
        compiled(data())
    source = compiled.traces[0].dot()
    drawn = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, text=True)
    assert (drawn.returncode, drawn.stderr) == (0, "")
    assert "a &quot;b&quot; \\ &lt;c&gt; &amp;d; é" in drawn.stdout
    assert source.count('label="cast') == drawn.stdout.count("<ellipse") >= 5


@pytest.mark.parametrize(
    "flags",
    [
        "--model recipe --width 32 --precision fp16",
        "--model recipe --width 32 --layers 5 --precision fp8 --checkpoint-activations",
        "--model gpt --layers 2 --width 32 --heads 2 --context 16",
        "--model gpt --layers 2 --width 32 --heads 2 --context 16 --checkpoint-activations",
    ],
)
def test_the_program_trains_alike_in_no_more_memory(flags):
    eager, compiled = (train(*flags.split(), "--steps", 4, *more) for more in ([], ["--compile"]))
    assert compiled["losses"] == eager["losses"]
    assert compiled["peak_tensor_mb"] <= eager["peak_tensor_mb"]


@pytest.mark.parametrize("grad", [False, True])
def test_a_weight_that_is_packed_once_gives_eager_bits_after_its_region_has_ended(grad):
    layer, x = nn.Linear(128, 128), ampkit.randn(128, 128)

    def function(x):
        for _ in range(2):
            with ampkit.autocast("cpu"):
                for _ in range(3):
                    x = F.gelu(layer(x))
        return x

    compiled = ampkit.compile(function, fullgraph=True)
    with ampkit.set_grad_enabled(grad):
        assert bits(compiled(x)) == bits(compiled(x)) == bits(function(x))
        with ampkit.autocast("cpu"):
            assert bits(compiled(x)) == bits(compiled(x)) == bits(function(x))
