"""Runs the same code under ampkit and PyTorch, and sorts out what differs.

A case compares the result's dtype, shape, strides and values, what the code did to its operands,
what a write to the result does to them, and their gradients. As a program it prints the counts:

    python tests/python/differential.py [cases for each line of code]
"""

import collections
import copy
import functools
import io
import itertools
import math
import pickle
import random
import sys
import warnings

import ampkit
import numpy as np
import torch
from differential_cases import GROUPS, INDICES, LAYOUTS
from support import ROUNDOFF, dtype_name

SAME = "same"
CLOSER = "PyTorch is further off"
BOTH_RAISE = "both raise"
WE_RAISE = "only ampkit raises"
THEY_RAISE = "only PyTorch raises"
DIFFERENT = "different"
OUTCOMES = [SAME, CLOSER, BOTH_RAISE, WE_RAISE, THEY_RAISE, DIFFERENT]

QUICK = 64  # cases for each line of code

NARROW = ["int32", "int16", "int8", "uint8"]
DTYPES = [*ROUNDOFF, "int64", "bool", *NARROW]
# As in test_parity_ops.py: the roundings that an element may gather.
ROUNDINGS = {"float64": 64, "float32": 32, "bfloat16": 4, "float16": 4}
KINDS = ["plain", "ties", "extreme"]
NUMBERS = [True, 0, 1, 2, -3, 1024, 2**40 + 1, 2**62 + 1, 2.0, 0.1, -0.5, -1e-4, 7e4, -1e9, 1e-30]
NUMBERS += [1e100, math.inf, math.nan, np.float32(0.1), np.float64(2.5), np.int64(3), np.True_]
EXTREMES = {
    "float": [0, 1, -1, 1e-4, -100, 2**-20, 6e4, -3e4, 0.1, math.inf, -math.inf, math.nan],
    "int64": [0, 1, -1, 2, 257, 2049, 2**24 + 1, -123456789, 2**53 + 1, -(2**62), 3, 7],
}


def tensors(*shapes):
    return list(itertools.product(DTYPES, shapes, KINDS))


# A shape that ends in "t" is laid out transposed.
DOMAINS = {
    "x": tensors((3, 4), (3, 4, "t")),
    "y": tensors((3, 4), (4,), ()),
    "a": tensors((), (4,), (3, 4), (3, 4, "t"), (2, 1, 4), (2, 3, 4), (0,), (0, 4)),
    "n": [(name, (3, 4)) for name in [*DTYPES, "uint16", "uint32"] if name != "bfloat16"],
    "v": LAYOUTS,
    "w": LAYOUTS,
    "s": NUMBERS,
    "r": NUMBERS,
    "d": [0, 1, -1, 2, -3],
    "dims": [None, 0, -1, (0, 1), (-1, 0), ()],
    "k": [False, True],
    "dt": [*ROUNDOFF, *DTYPES],  # most code that has it is for floats
    "i": INDICES,
    "how": ["mean", "sum", "none"],
    "grad": [False, True],
}


class Operands:
    """Makes a case's tensors, the same for each library, and remembers them."""

    def __init__(self, t, chosen, exact):
        self.t, self.chosen, self.exact = t, chosen, exact
        self.rng = np.random.default_rng(chosen["seed"])
        self.leaves, self.given = [], []

    def dtype(self, name):
        wide = "float64" if name in ROUNDOFF else "int64" if name in NARROW else name
        return getattr(self.t, wide if self.exact else name)

    def draw(self, dtype, shape, kind):
        if dtype == "bool":
            return self.rng.random(shape) < 0.5
        if kind == "extreme":
            return self.rng.choice(EXTREMES["int64" if "int" in dtype else "float"], shape)
        if kind == "ties" or "int" in dtype:
            return self.rng.integers(-1, 3 if kind == "ties" else 9, shape)
        signs = self.rng.choice([-1, 1], shape)
        return self.rng.uniform(0.1, 0.9, shape) * (1 if kind == "probability" else 2 * signs)

    def tensor(self, dtype, shape, kind):
        transposed = shape[-1:] == ("t",)
        drawn = np.asarray(self.draw(dtype, shape[1::-1] if transposed else shape, kind))
        rounded = torch.tensor(drawn).to(getattr(torch, dtype))
        data = (rounded.double() if dtype in ROUNDOFF else rounded).numpy()
        made = self.t.tensor(data).to(self.dtype(dtype))
        if self.chosen["grad"] and dtype in ROUNDOFF and kind != "extreme":
            self.leaves.append(made.requires_grad_())
            made = made.clone()
        self.given.append(made.t() if transposed else made)
        return self.given[-1]

    def array(self, dtype, shape):
        self.given.append(self.draw(dtype, shape, "ties").astype(dtype))
        return self.given[-1]

    def names(self):
        t, chosen = self.t, self.chosen
        names = {
            **chosen,
            "t": t,
            "F": t.nn.functional,
            "np": np,
            "S": np.s_,
            "copy": copy,
            "pickle": pickle,
        }
        names["T"] = lambda *shape: self.tensor(chosen["dt"], shape, "plain")
        names["P"] = lambda *shape: self.tensor(chosen["dt"], shape, "probability")
        names["M"] = lambda *shape: self.tensor("bool", shape, "plain")
        names["L"] = lambda limit, *shape: t.tensor(
            np.asarray(self.rng.integers(limit, size=shape))
        )
        makers = {"x": self.tensor, "y": self.tensor, "a": self.tensor, "n": self.array}
        names |= {name: make(*chosen[name]) for name, make in makers.items() if name in chosen}
        if "dt" in chosen:
            names["dt"] = self.dtype(chosen["dt"])
        names["R"] = lambda *shape: self.tensor("float32", shape, "plain")
        names["save"] = functools.partial(saved_and_loaded, t)
        names |= {name: eval(chosen[name], names) for name in "ivw" if name in chosen}
        self.given += [names[name] for name in "vw" if name in chosen]
        return names


def saved_and_loaded(t, value):
    t.save(value, file := io.BytesIO())
    file.seek(0)
    return t.load(file)


def is_tensor(value):
    return isinstance(value, ampkit.Tensor | torch.Tensor)


def has_gradient(tensor):
    """After some in-place ops PyTorch claims one for integers."""
    return tensor.requires_grad and tensor.is_floating_point()


def strides(tensor):
    """Those that lead anywhere."""
    pairs = zip(tensor.shape, tensor.stride(), strict=True)
    return [stride for size, stride in pairs if size > 1 and tensor.numel() > 0]


def described(value):
    """A list of (facts that must be equal, the dtype's name, the values)."""
    if is_tensor(value):
        name, plain = dtype_name(value.dtype), value.detach()
        array = np.array((plain.double() if name in ROUNDOFF else plain).tolist())
        return [((name, tuple(value.shape), strides(value), has_gradient(value)), name, array)]
    if isinstance(value, list | tuple):
        return [(len(value), "", np.array(0)), *itertools.chain(*map(described, value))]
    return [(type(value), "", np.array(0 if value is None else value))]


def gradients(operands, result):
    outputs = result if isinstance(result, tuple | list) else [result]
    outputs = [each for each in outputs if is_tensor(each) and has_gradient(each)]
    if not outputs:
        return []
    weights = [operands.rng.integers(1, 5, tuple(each.shape)) / 2 for each in outputs]
    pairs = zip(outputs, map(operands.t.tensor, map(np.asarray, weights)), strict=True)
    sum((each.double() * weight).sum() for each, weight in pairs).backward()
    return [
        operands.t.zeros_like(leaf) if leaf.grad is None else leaf.grad for leaf in operands.leaves
    ]


def after_a_write(operands, result):
    for each in result if isinstance(result, tuple | list) else [result]:
        if is_tensor(each):
            each.detach().fill_(1)
    return operands.given


@functools.cache
def compiled(code):
    try:
        return compile(f"out = ({code})", code, "exec")
    except SyntaxError:
        return compile(code, code, "exec")


def observe(t, code, chosen, exact=False):
    """What is seen at each stage, up to the first that raises."""
    operands, seen = Operands(t, chosen, exact), {}
    torch.set_default_dtype(torch.float64 if exact else torch.float32)
    try:
        names = operands.names()
        exec(compiled(code), names)
        result = names.get("out")
        seen["values"] = described([result, operands.given])
        last = gradients if chosen["grad"] else after_a_write
        seen[last.__name__] = described(last(operands, result))
    except Exception as error:
        seen["error"] = error
    torch.set_default_dtype(torch.float32)
    return seen


def distance(a, b):
    """0 between two NaNs, and infinite between NaN and a number."""
    gap = np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, np.abs(a - b))
    return np.where(np.isnan(gap), np.inf, gap)


def allowed_error(values, dtype, share, by_largest):
    sizes = np.where(np.isfinite(values), np.abs(values), 0)
    limits = torch.finfo(getattr(torch, dtype))
    return share * np.maximum(sizes.max(initial=1) if by_largest else sizes, limits.tiny)


def is_undefined_cast(mine, other, dtype):
    """C++ leaves int(inf) and int(NaN) open. x86 gives the lowest int64 or int32; Arm and ampkit
    give 0 or the highest int64. A narrow type keeps the low bits."""
    x86 = {"int64": -(2**63), "int32": -(2**31)}.get(dtype, 0)
    return (other == x86) & np.isin(mine, np.array([0, 2**63 - 1]).astype(dtype))


def compare_stage(ours, theirs, exact, by_largest):
    """`exact` gives PyTorch's float64 and int64 values, which settle a difference in rounding."""
    if [facts for facts, _, _ in ours] != [facts for facts, _, _ in theirs]:
        return DIFFERENT
    outcome = SAME
    for at, ((_, dtype, mine), (_, _, other)) in enumerate(zip(ours, theirs, strict=True)):
        if np.array_equal(mine, other, equal_nan=True):
            continue
        if dtype not in ROUNDOFF:
            if "int" in dtype:
                excused = is_undefined_cast(mine, other, dtype)[mine != other].all()
            else:  # PyTorch wraps a number to a narrow type before it compares: uint8 1 < -1
                excused = len(exact()) == len(ours) and np.array_equal(mine, exact()[at][2])
            if not excused:
                return DIFFERENT
            outcome = CLOSER
            continue
        share = by_largest or ROUNDINGS[dtype] * ROUNDOFF[dtype]
        near = distance(mine, other) <= allowed_error(other, dtype, share, by_largest)
        if near.all():
            continue
        if len(exact()) != len(ours):
            return DIFFERENT
        true = torch.tensor(exact()[at][2]).to(getattr(torch, dtype)).double().numpy()
        error = distance(mine, true)
        right = error <= allowed_error(true, dtype, share, by_largest)
        if not (near | right | (error < distance(other, true))).all():
            return DIFFERENT
        outcome = CLOSER
    return outcome


def compare(code, chosen, sums):
    ours, theirs = (observe(t, code, chosen) for t in (ampkit, torch))
    exact = functools.cache(lambda: observe(torch, code, chosen, exact=True))
    stages = [stage for stage in ours if stage in theirs and stage != "error"]
    outcomes = []
    for stage in stages:
        # A sum is as coarse as the coarsest type that went into it.
        dtypes = {dtype for _, dtype, _ in theirs["values"]} & ROUNDOFF.keys()
        coarsest = max((ROUNDINGS[each] * ROUNDOFF[each] for each in dtypes), default=0)
        by_largest = coarsest if sums or stage == "gradients" else 0
        reference = lambda stage=stage: exact().get(stage, [])  # noqa: E731
        outcomes.append(compare_stage(ours[stage], theirs[stage], reference, by_largest))
    if DIFFERENT in outcomes:
        return DIFFERENT
    if len(ours.keys() - {"error"}) != len(theirs.keys() - {"error"}):
        return WE_RAISE if theirs.keys() - ours.keys() - {"error"} else THEY_RAISE
    if not stages:
        return BOTH_RAISE
    return CLOSER if CLOSER in outcomes else SAME


def choices(code, limit):
    """Up to `limit` combinations of its names' values, with each about as often."""
    used = {*compiled(code).co_names, "grad"}
    used |= {"dt"} if used & {"T", "P"} else set()
    domains = {name: values for name, values in DOMAINS.items() if name in used}
    rng = random.Random(code)
    if math.prod(map(len, domains.values())) <= limit:
        rows = list(itertools.product(*domains.values()))
    else:
        columns = [values * -(-limit // len(values)) for values in domains.values()]
        rows = list(zip(*(rng.sample(column, limit) for column in columns), strict=True))
    return [dict(zip(domains, row, strict=True), seed=rng.getrandbits(32)) for row in rows]


def run(group, limit):
    """Each outcome's cases."""
    found = collections.defaultdict(list)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        for code in GROUPS[group]:
            many = 8 * limit if "i" in compiled(code).co_names else limit
            for chosen in choices(code, many):
                found[compare(code, chosen, group in ("sums", "sharing"))].append((code, chosen))
    return found


def main(limit=QUICK):
    print("| Group | Lines |", " | ".join(OUTCOMES), "|")
    for group, lines in GROUPS.items():
        found = run(group, int(limit))
        counts = " | ".join(str(len(found[outcome])) for outcome in OUTCOMES)
        print(f"| {group} | {len(lines)} | {counts} |")
        for case in found[DIFFERENT]:
            print(*case, file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
