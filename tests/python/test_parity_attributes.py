"""Editing a module, a loss, an optimizer or a scheduler gives PyTorch's values, or an error.

The attributes to edit are read from PyTorch's objects, so those that ampkit lacks are tried too.
All is float64. `pytest -s` prints the counts.
"""

import collections
import copy
import inspect
import itertools

import ampkit
import numpy as np
import pytest
import torch
from support import dtype_name, values

pytestmark = pytest.mark.filterwarnings("ignore")

MEMBERS = ("_parameters", "_buffers", "_modules")


def drawn(t, shape, seed):
    """From 0.1 to 0.9, which suits weights, variances and probabilities alike."""
    return t.tensor(np.random.default_rng(seed).uniform(0.1, 0.9, tuple(shape)))


def flat(value):
    """Names, dtypes and numbers, in one list."""
    if isinstance(value, ampkit.Tensor | torch.Tensor):
        return [dtype_name(value.dtype), *value.shape, *values(value).ravel().tolist()]
    if isinstance(value, dict):
        return flat(list(value.items()))
    if isinstance(value, list | tuple):
        return [len(value), *(part for each in value for part in flat(each))]
    return [value]


def outcome(t, case):
    try:
        return flat(case(t))
    except Exception as error:
        return error


def count_outcomes(title, cases):
    """Each case is a name and a function of the library. Sums are short, so 1e-11 is ample."""
    counts, silent = collections.Counter(), []
    for name, case in cases:
        ours, theirs = outcome(ampkit, case), outcome(torch, case)
        required = "unedited" in name or "must work" in name
        if isinstance(theirs, Exception):
            counts["PyTorch refuses"] += 1
            assert not required, f"{name}: PyTorch gives {theirs!r}"
        elif isinstance(ours, Exception):
            counts["ampkit refuses"] += 1
            assert not required, f"{name}: {ours!r}"
        elif ours == pytest.approx(theirs, rel=1e-11, abs=1e-11, nan_ok=True):
            counts["same"] += 1
        else:
            silent.append(name)
    print(f"\n{title}: {dict(counts)}")
    assert not silent, "\n".join(silent)
    assert counts["same"] > 0


WORDS = {
    "reduction": ["sum", "none"],
    "approximate": ["tanh"],
    "padding_mode": ["reflect", "circular"],
    "padding": ["same", "valid"],
}


def alternatives(name, value):
    """Other values for an attribute. A set of one shape stands for a tensor."""
    if isinstance(value, torch.Tensor):
        return [{tuple(value.shape)}, None]
    if isinstance(value, bool):
        return [not value]
    if name == "p":  # the only rates at which the libraries drop the same units
        return [0.0, 1.0]
    if isinstance(value, int):
        others = [value + 1, value - 1, 0, 2, 0.25]
    elif isinstance(value, float):
        others = [0.0, 0.25, 0.5, {()}]
    elif isinstance(value, tuple | list) and all(isinstance(each, int | float) for each in value):
        others = [type(value)(each + 1 if isinstance(each, int) else each / 2 for each in value), 2]
    else:
        others = [True, 1, 0.25, {(4,)}] if value is None else []
    return [*others, *WORDS.get(name, []), None]


def made(t, value):
    return drawn(t, *value, seed=7) if isinstance(value, set) else copy.copy(value)


# ---- Modules and losses ----

ROWS, IMAGES, LABELS = (3, 4), (2, 4, 5, 5), [1, 2, 0]

# A class's arguments, and its inputs: shapes, or lists of integers.
MODULES = {
    "AvgPool2d": ((2, 2, 1), [IMAGES]),
    "BCELoss": ((), [ROWS, ROWS]),
    "BCEWithLogitsLoss": ((), [ROWS, ROWS]),
    "BatchNorm1d": ((4,), [ROWS]),
    "BatchNorm2d": ((4,), [IMAGES]),
    "BatchNorm3d": ((4,), [(2, 4, 2, 2, 2)]),
    "Conv2d": ((4, 4, 3, 1, 1), [IMAGES]),
    "CrossEntropyLoss": ((), [ROWS, LABELS]),
    "Dropout": ((1.0,), [ROWS]),
    "Embedding": ((4, 4), [[1, 2, 1, 0]]),
    "Flatten": ((), [IMAGES]),
    "GELU": ((), [ROWS]),
    "Identity": ((), [ROWS]),
    "LayerNorm": ((4,), [ROWS]),
    "Linear": ((4, 4), [ROWS]),
    "LinearCrossEntropyLoss": ((4, 4), [ROWS, LABELS]),
    "LogSoftmax": ((1,), [ROWS]),
    "MSELoss": ((), [ROWS, ROWS]),
    "MaxPool2d": ((2,), [IMAGES]),
    "NLLLoss": ((), [ROWS, LABELS]),
    "RMSNorm": ((4,), [ROWS]),
    "ReLU": ((), [ROWS]),
    "SiLU": ((), [ROWS]),
    "Sigmoid": ((), [ROWS]),
    "Softmax": ((1,), [ROWS]),
    "Tanh": ((), [ROWS]),
}
CONTAINERS = {"Module", "ModuleDict", "ModuleList", "Sequential"}


def filled(t, module):
    state = module.double().state_dict()
    for seed, tensor in enumerate(state.values()):
        if tensor.is_floating_point():
            tensor.copy_(drawn(t, tensor.shape, seed))
    return module


def observe(t, module, inputs):
    """Two calls' results, what became of their inputs, the gradients and the state."""
    seen = []
    for seed in (10, 20):
        given = [
            t.tensor(each) if isinstance(each, list) else drawn(t, each, seed + i)
            for i, each in enumerate(inputs)
        ]
        leaf = given[0]
        if leaf.is_floating_point():
            given[0] = leaf.requires_grad_() - (0 if "BCELoss" in type(module).__name__ else 0.5)
        output = module(*given)
        seen += [output.detach().clone(), given[0].detach().clone()]
        (output * drawn(t, output.shape, seed)).sum().backward()
        seen.append(leaf.grad)
    grads = {name: parameter.grad for name, parameter in module.named_parameters()}
    return seen, grads, dict(module.state_dict())


def assign(module, name, value):
    setattr(module, name, value)


def assign_member(module, name, value):
    next(vars(module)[kind] for kind in MEMBERS if name in vars(module)[kind])[name] = value


def assign_data(module, name, value):
    getattr(module, name).data = value


def delete(module, name, _):
    delattr(module, name)


def module_case(kind, training, how=None, name=None, value=None):
    def case(t):
        arguments, inputs = MODULES[kind]
        module = filled(t, getattr(t.nn, kind)(*arguments)).train(training)
        new = made(t, value)
        if name in module._parameters and isinstance(value, set):
            new = t.nn.Parameter(new)
        if how:
            how(module, name, new)
        return observe(t, module, inputs)

    edit = f"{how.__name__} {name} = {value}" if how else "unedited"
    return f"{kind}, training={training}: {edit}", case


def module_cases():
    for (kind, (arguments, _)), training in itertools.product(MODULES.items(), (True, False)):
        yield module_case(kind, training)
        theirs = getattr(torch.nn, kind)(*arguments)
        members = {**theirs._parameters, **theirs._buffers}
        for name, value in {**vars(theirs), **members}.items():
            if name.startswith("_"):
                continue
            ways = (assign, assign_member, assign_data) if name in members else (assign,)
            for how, other in itertools.product(ways, alternatives(name, value)):
                yield module_case(kind, training, how, name, other)
            yield module_case(kind, training, delete, name)


def test_the_table_has_every_module():
    classes = {name: getattr(ampkit.nn, name) for name in ampkit.nn.__all__}
    modules = {
        n for n, c in classes.items() if inspect.isclass(c) and issubclass(c, ampkit.nn.Module)
    }
    assert modules == {*MODULES, *CONTAINERS}


def test_modules_and_losses():
    count_outcomes("modules and losses", module_cases())


def make_tree(t):
    class Counted(t.nn.Module):
        calls = 0

        def get_extra_state(self):
            return {"calls": self.calls}

        def set_extra_state(self, state):
            self.calls = state["calls"]

    class Noting(t.nn.Module):
        def state_dict(self, **options):
            state = super().state_dict(**options)
            state[options["prefix"] + "note"] = t.ones(1)
            return state

    class Tree(t.nn.Module):
        Extra, Noted = Counted, Noting

        def __init__(self):
            super().__init__()
            self.fc = t.nn.Linear(4, 4)
            self.chain = t.nn.Sequential(t.nn.Linear(4, 4), t.nn.Tanh())
            self.stack = t.nn.ModuleList([t.nn.Linear(4, 4), t.nn.Sigmoid()])
            self.named = t.nn.ModuleDict({"a": t.nn.Linear(4, 4)})
            self.gain = t.nn.Parameter(t.ones(4))
            self.register_buffer("shift", t.ones(4))

        def forward(self, x):
            for layer in [self.fc, self.chain, *self.stack, *self.named.values()]:
                x = layer(x)
            return x * self.gain + self.shift

    return filled(t, Tree())


# Statements on the tree `m`, with a new layer, parameter and tensor at hand.
TREE_EDITS = """
m._modules["fc"] = layer
m._modules.update(fc=layer)
m._modules = {**m._modules, "fc": layer}
m.chain._modules["1"] = layer
m.chain._modules.pop("0")
m.chain._modules = dict(reversed(m.chain._modules.items()))
m.named._modules["a"] = layer; assert m.named.a is layer
m.chain[-1] = layer
m.chain.append(layer)
m.stack[0] = layer
m.stack.extend([layer, layer])
m.named["b"] = layer
setattr(m.stack, "1", layer)
m._parameters["gain"] = parameter
m._parameters["gain"] = tensor
m._parameters["more"] = parameter; m.gain = m.more
m._buffers["shift"] = tensor
m.shift = parameter
m._parameters.pop("gain"); m.gain = tensor
del m._buffers["shift"]; m.shift = 2
del m.gain; m.register_buffer("gain", tensor)
m._non_persistent_buffers_set.add("shift")
m.register_buffer("shift", tensor, False); del m.shift; m._buffers["shift"] = tensor
vars(m)["gain"] = tensor
m.fc.forward = layer.forward
m.fc.weight = m.chain[0].weight
m.fc.weight = m.chain[0].weight; m.float().double()
m.fc.weight = m.chain[0].weight; m = copy.deepcopy(m)
s = m.state_dict(); m.fc.bias = m.gain; m.load_state_dict(copy.deepcopy(dict(reversed(s.items()))))
m.fc.bias = m.gain; m.shift += len(m.load_state_dict({"gain": tensor}, False).missing_keys)
m.shift = tensor; m.float().double(); m.gain.data = tensor
m.state_dict()["fc.bias"].zero_()
m.fc.requires_grad_(False)
m.more = m.Noted()
m.more = m.Extra(); m.load_state_dict({**m.state_dict(), "more._extra_state": {"calls": 3}})
m = copy.copy(m); m._modules["fc"] = layer

m._modules.clear()
m.fc = None
m.gain = tensor
m.shift = layer
del m.chain[0]
del m.stack[0]
del m.named["a"]
m.chain.insert(0, layer)
m.stack.insert(0, layer)
m.stack += [layer]
m.chain += t.nn.Sequential(layer)
m.chain = m.chain + m.chain
m.chain = m.chain[1:]
m.named.update({"b": layer})
m.named["training"] = layer
m.fc._forward_hooks[0] = lambda module, inputs, output: 2 * output
m.fc._forward_pre_hooks[0] = lambda module, inputs: 2 * inputs[0]
m.fc._forward_hooks = {0: lambda module, inputs, output: 2 * output}
m.fc._forward_pre_hooks = {0: lambda module, inputs: 2 * inputs[0]}
m.fc.register_forward_hook(lambda module, inputs, output: 2 * output)
m.load_state_dict(m.state_dict(), assign=True)
"""


def statement_cases(edits, run):
    """ampkit may refuse only those after the blank line."""
    for label, lines in zip(("must work: ", ""), edits.strip().split("\n\n"), strict=True):
        for line in lines.splitlines():
            yield label + line, lambda t, line=line: run(t, line)


def edit_tree(t, statement):
    names = {"t": t, "copy": copy, "m": make_tree(t), "layer": filled(t, t.nn.Linear(4, 4))}
    names.update(tensor=drawn(t, [4], 5), parameter=t.nn.Parameter(drawn(t, [4], 6)))
    names["layer"].bias.data += 1
    exec(statement, names)
    return observe(t, names["m"], [ROWS])


def test_members_of_modules():
    count_outcomes("members", statement_cases(TREE_EDITS, edit_tree))


# ---- Optimizers, schedulers and the scaler ----

OPTIMIZERS = {
    "SGD": {"lr": 0.1, "momentum": 0.9, "weight_decay": 0.1},
    "Adam": {"lr": 0.1, "weight_decay": 0.1},
    "AdamW": {"lr": 0.1},
}

# Statements halfway through a run. `held` and `group` were taken before its first step.
OPTIMIZER_EDITS = """
o.state.clear()
held.clear()
o.state = collections.defaultdict(dict)
del o.state[w]
o.state[w] = {}
o.state[w].clear()
o.state[w], o.state[v] = o.state[v], o.state[w]
o.state[w] = copy.deepcopy(o.state[v])
o.state[w][moment].zero_()
held[w][moment] *= 2
o.state[w][moment] = tensor
o.state[w][moment].data = tensor
o.state[w].update({k: 2 * each for k, each in o.state[w].items()})
o.state[w]["mine"] = tensor; o.load_state_dict(o.state_dict()); w.data += o.state[w]["mine"]
w.data += len(o.state) + len(o.state[w]) + o.state[w][moment]
state = copy.deepcopy(o.state_dict()); state["state"].pop(0); o.load_state_dict(state)
o.state.pop(v); o.load_state_dict(copy.deepcopy(o.state_dict()))
group["lr"] = 0.5
o.param_groups[0] = {**group, "lr": 0.5}
o.param_groups = [{**group, "lr": 0.5}]
o.defaults["lr"] = 0.5; o.add_param_group({"params": late})
new = {"params": [late]}; o.add_param_group(new); new["lr"] = 0.5
o.lr = 0.5
o.step = lambda: None
w.requires_grad_(False)

o.state[w]["step"] += 3
o.state[w]["step"] = t.tensor(0.0)
o.state[w]["step"] = 7
o.state[w][moment] = None
del o.state[w][moment]
o.state[w][moment] = t.ones(2)
o.param_groups.clear()
o.param_groups.append({**group, "params": [late]})
group["params"].append(late)
group["params"].pop()
group["params"].reverse()
group["params"] = [late]
o.register_step_pre_hook(lambda *_: w.grad.zero_() is None or None)
"""


def run_optimizer(t, kind, edit, scaled=False, make_scheduler=None):
    w, v, late = weights = [t.nn.Parameter(drawn(t, [4], seed)) for seed in range(3)]
    group = {"params": [w, v]}
    optimizer = getattr(t.optim, kind)([group], **OPTIMIZERS[kind])
    scaler = t.GradScaler("cpu", 4.0, growth_interval=3, enabled=scaled)
    scheduler = make_scheduler and make_scheduler(t.optim.lr_scheduler, optimizer)
    names = {"t": t, "copy": copy, "collections": collections, "w": w, "v": v, "late": late}
    names.update(o=optimizer, group=group, scaler=scaler, scheduler=scheduler)
    names.update(moment="momentum_buffer" if kind == "SGD" else "exp_avg", tensor=drawn(t, [4], 9))
    if isinstance(edit, str) and "held" in edit:
        names["held"] = optimizer.state
    for step in range(7):
        if step == 2:
            exec(edit, names) if isinstance(edit, str) else edit(t, names)
        for weight in weights:
            weight.grad = None
        scaler.scale(((w * v + late) ** 2 * drawn(t, [4], step)).sum()).backward()
        scaler.step(optimizer)
        scaler.update()
        if scheduler:
            scheduler.step()
    return weights, names["tensor"], scaler.get_scale()


def optimizer_cases():
    for kind, scaled in itertools.product(OPTIMIZERS, (False, True)):

        def run(t, edit, kind=kind, scaled=scaled):
            return run_optimizer(t, kind, edit, scaled)

        cases = [
            ("unedited", lambda t, run=run: run(t, "")),
            *statement_cases(OPTIMIZER_EDITS, run),
        ]
        group = getattr(torch.optim, kind)([torch.ones(1)], **OPTIMIZERS[kind]).param_groups[0]
        for name in group.keys() - {"params"}:
            for value in alternatives(name, group[name]):

                def edit(t, names, name=name, value=value):
                    names["group"][name] = made(t, value)

                cases.append((f"{name} = {value}", lambda t, run=run, edit=edit: run(t, edit)))
        yield from ((f"{kind}, scaled={scaled}: {name}", case) for name, case in cases)


def test_optimizers():
    count_outcomes("optimizers", optimizer_cases())


SCHEDULERS = {
    "CosineAnnealingLR": lambda s, o: s.CosineAnnealingLR(o, 5, 0.01),
    "ExponentialLR": lambda s, o: s.ExponentialLR(o, 0.9),
    "LambdaLR": lambda s, o: s.LambdaLR(o, lambda n: 1 / (n + 2)),
    "LinearLR": lambda s, o: s.LinearLR(o, 0.5, 1.0, 4),
    "MultiStepLR": lambda s, o: s.MultiStepLR(o, [3, 5]),
    "SequentialLR": lambda s, o: s.SequentialLR(o, [s.LinearLR(o), s.StepLR(o, 1, 0.5)], [4]),
    "StepLR": lambda s, o: s.StepLR(o, 2, 0.5),
}


def attribute_cases(owner, attributes, **options):
    yield f"{owner}: unedited", lambda t: run_optimizer(t, "SGD", "", **options)
    for name, current in attributes.items():
        for value in alternatives(name, current):

            def edit(t, names, name=name, value=value):
                setattr(names[owner], name, made(t, value))

            yield f"{name} = {value}", lambda t, edit=edit: run_optimizer(t, "SGD", edit, **options)


def scheduler_cases():
    for kind, make in SCHEDULERS.items():
        theirs = make(torch.optim.lr_scheduler, torch.optim.SGD([torch.ones(1)], 0.1))
        public = {name: value for name, value in vars(theirs).items() if name[0] != "_"}
        cases = attribute_cases("scheduler", public, make_scheduler=make)
        yield from ((f"{kind}: {name}", case) for name, case in cases)


def test_schedulers():
    assert {*SCHEDULERS, "LRScheduler"} == set(ampkit.optim.lr_scheduler.__all__)
    count_outcomes("schedulers", scheduler_cases())


def test_the_scaler():
    count_outcomes(
        "the scaler", attribute_cases("scaler", vars(torch.GradScaler("cpu")), scaled=True)
    )
