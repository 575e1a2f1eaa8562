"""A PyTorch name gives PyTorch's value, or raises."""

import inspect
import re

import ampkit
import differential
import pytest
from differential import DIFFERENT, QUICK, SAME, WE_RAISE
from differential_cases import GROUPS

# These compute nothing from tensors, and have tests of their own.
NOT_OPS = re.compile(
    r".*(autocast|grad_enabled|_grad$|seed|rng_state|_device|num_threads|backend|precision)"
    r"|(compile|inference_mode|load|save|backward|cuda|xpu|device|dtype)$"
)


@pytest.mark.parametrize("group", GROUPS)
def test_nothing_differs_without_an_error(group):
    found = differential.run(group, QUICK)
    assert found[DIFFERENT] == []
    expected = WE_RAISE if group == "refused" else SAME
    assert set(GROUPS[group]) - {code for code, _ in found[expected]} == set()


@pytest.mark.parametrize("owner", [ampkit, ampkit.Tensor, ampkit.nn.functional])
def test_every_op_has_a_case(owner):
    used = {name for lines in GROUPS.values() for name in re.findall(r"\w+", " ".join(lines))}
    public = getattr(owner, "__all__", [name for name in dir(owner) if name[0] != "_"])
    ops = {
        name
        for name in public
        if owner is ampkit.Tensor or inspect.isroutine(getattr(owner, name))
        if not NOT_OPS.match(name)
    }
    assert ops - used == set()
