import copy
import operator
import pickle

import ampkit
import numpy as np
import pytest
import torch
from support import dtype_name, run_python

both = pytest.mark.parametrize("t", [ampkit, torch], ids=["ampkit", "torch"])

CREATIONS = [
    lambda t: t.tensor([[1, 2.5]]),
    lambda t: t.tensor(3),
    lambda t: t.tensor([True, False]),
    lambda t: t.tensor([]),
    lambda t: t.tensor(np.arange(6.0).reshape(2, 3).T),
    lambda t: t.tensor([0.1], dtype=t.float64),
    lambda t: t.tensor([2**60 + 1]),
    lambda t: t.Tensor([1, 2]),
    lambda t: t.zeros(2, 3),
    lambda t: t.ones((2,), dtype=t.bfloat16),
    lambda t: t.full((2,), 7),
    lambda t: t.full_like(t.ones(2), 7),
    lambda t: t.zeros_like(t.arange(3)),
    lambda t: t.arange(1, 2, 0.25),
    lambda t: t.randint(3, 4, (2,)),
    lambda t: t.randint(1, size=(2,)),
    lambda t: t.randint(np.int64(3), np.int64(4), (2,), dtype=t.float32),
    lambda t: t.full((1,), np.int64(3)),
    lambda t: t.Tensor(t.ones(2, 3).shape).zero_(),
    lambda t: t.Tensor(2, 3).zero_(),
    lambda t: t.where(t.arange(2) > 0, False, True),
    lambda t: t.ones(2).bfloat16() * True,
    lambda t: t.randperm(1),
    lambda t: t.arange(3) / 2,
    lambda t: np.float32(2) * t.ones(2),
]


@pytest.mark.parametrize("make", CREATIONS)
def test_creation_matches_pytorch(make):
    ours, theirs = make(ampkit), make(torch)
    assert (ours.shape, ours.tolist()) == (tuple(theirs.shape), theirs.tolist())
    assert dtype_name(ours.dtype) == dtype_name(theirs.dtype)


def test_repr():
    assert repr(ampkit.tensor([[1, 2], [3, 4]])) == "tensor([[1, 2],\n        [3, 4]])"
    low = ampkit.tensor([0.1], dtype=ampkit.bfloat16, device="cuda", requires_grad=True)
    assert (
        repr(low) == "tensor([0.1001], device='cuda:0', dtype=ampkit.bfloat16, requires_grad=True)"
    )
    assert repr(ampkit.zeros(0, 3)) == "tensor([], size=(0, 3))"
    assert len(repr(ampkit.zeros(1000, 1000))) < 400
    assert f"{ampkit.tensor(0.126):.2f}" == "0.13"


@both
def test_conversions_to_python(t):
    x = t.tensor([[1.5, 2], [3, 4]])
    assert (len(x), [row.tolist() for row in x]) == (2, [[1.5, 2], [3, 4]])
    assert (float(x[0, 0]), int(x[0, 0]), bool(x[0, 0]), [5, 6][t.tensor(1)]) == (1.5, 1, True, 6)
    assert x.to(t.float32) is x and x.contiguous() is x and x.cpu() is x
    with pytest.raises(RuntimeError):
        bool(x)
    with pytest.raises(IndexError):
        x[2]
    with pytest.raises(TypeError):
        x + "1"


@both
def test_assignment_to_parts(t):
    x = t.zeros(2, 3)
    x[0] = 1
    x[:, 1:] += t.tensor([10, 20])
    assert x.tolist() == [[1, 11, 21], [0, 10, 20]]


@both
def test_grad_modes(t):
    x = t.ones(1, requires_grad=True)

    @t.no_grad
    def unrecorded():
        with t.enable_grad():
            assert (x * 2).requires_grad
        return x * 2

    assert not unrecorded().requires_grad
    with t.set_grad_enabled(False):
        assert not t.is_grad_enabled()
    assert t.set_grad_enabled(False)(t.is_grad_enabled)() is False
    assert t.is_grad_enabled()


def test_random_state_can_be_saved_and_kept_apart():
    ampkit.manual_seed(-1)
    state = ampkit.get_rng_state()
    first = ampkit.randn(5).tolist()
    ampkit.set_rng_state(state)
    separate = ampkit.randn(5, generator=ampkit.Generator().manual_seed(2**64 - 1)).tolist()
    assert first == separate == ampkit.randn(5).tolist() != ampkit.randn(5).tolist()


@pytest.mark.parametrize("dtype", [ampkit.bfloat16, ampkit.float64, ampkit.int64, ampkit.bool])
def test_copies_are_whole_and_separate(dtype):
    x = (ampkit.randn(3, 2) * 9).to("cuda", dtype).t()
    for duplicate in (copy.deepcopy(x), pickle.loads(pickle.dumps(x))):
        assert (duplicate.tolist(), duplicate.dtype, duplicate.device) == (
            x.tolist(),
            dtype,
            x.device,
        )
        assert duplicate.zero_().tolist() != x.tolist()


@both
def test_weights_can_be_swapped_through_data(t):
    weight, average = t.nn.Parameter(t.ones(1, 1)), t.full((1, 1), 5.0)
    with t.autocast("cpu", cache_enabled=t is ampkit):
        assert (weight @ weight).item() == 1
        backup, weight.data = weight.data, average
        assert (weight @ weight).item() == 25
    weight.data = backup
    assert (weight.item(), average.item()) == (1, 5)
    weight.data = weight.data.half()
    assert weight.dtype == t.float16 and weight.requires_grad


def test_randint_reaches_every_value_of_a_wide_range():
    draws = ampkit.randint(2**40, (4096,), generator=ampkit.Generator()).numpy()
    assert 2**39 < draws.max() < 2**40
    assert len(set(draws % 64)) == 64


@both
def test_whole_tensors_compare(t):
    x = t.tensor([1, t.inf, t.nan])
    assert t.equal(x[:2], x[:2].clone()) and not t.equal(x, x) and not x[:1].equal(x[0])
    assert t.allclose(x, x * 1.000001, equal_nan=True) and not t.allclose(x, x)
    assert not x[:1].allclose(x[:1] * 1.0001) and not t.allclose(x[:1], x[1:2])
    assert t.ones(0).all() and not t.ones(0).any()


@both
def test_inference_mode_records_nothing(t):
    with t.inference_mode():
        assert not t.is_grad_enabled()
    assert t.inference_mode(lambda: t.is_grad_enabled())() is False


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float32", "float64"])
def test_limits_are_pytorchs(name):
    ours, theirs = (t.finfo(getattr(t, name)) for t in (ampkit, torch))
    assert vars(ours) == {field: getattr(theirs, field) for field in vars(ours)}


@both
def test_composed_ops_refuse_what_does_not_fit(t):
    with pytest.raises(IndexError):
        t.nn.functional.nll_loss(t.ones(1, 2), t.tensor([2]))
    with pytest.raises(RuntimeError):
        t.arange(3).clamp_(0.5)
    with pytest.raises((OverflowError, RuntimeError, ValueError)):
        t.tensor([2**63, -1])
    with pytest.raises(RuntimeError):
        t.ones(2, 2).repeat(2)


def test_processes_differ_until_they_are_seeded():
    code = "import ampkit as t; print(t.rand(4).tolist()); t.manual_seed(1); print(t.rand(4))"
    first, second = (run_python(code).splitlines() for _ in range(2))
    assert first[0] != second[0] and first[1] == second[1]


def test_alpha_scales_in_the_type_of_the_result():
    assert ampkit.zeros(1).add_(ampkit.tensor([100.0]).half(), alpha=1024).item() == 102400
    tiny = ampkit.zeros(1).sub(ampkit.tensor([2.0**-14]).half(), alpha=2.0**-14)
    assert tiny.item() == -(2.0**-28)


@both
def test_a_fill_keeps_other_integers_and_refuses_to_overflow(t):
    mask = t.tensor([False, True])
    assert t.tensor([123456789, 5]).masked_fill(mask, -1e9).tolist() == [123456789, -(10**9)]
    for fill in (lambda x: x.half().masked_fill(mask, -1e9), lambda x: x.long().fill_(t.nan)):
        with pytest.raises(RuntimeError):
            fill(t.ones(2))


@pytest.mark.parametrize("name", ["eq", "ne", "lt", "le", "gt", "ge"])
def test_comparisons_with_an_array_are_numpys(name):
    compare = getattr(operator, name)
    ours, other = np.array([1, 2, 2**24 + 1]), np.array([2, 2, 2**24], np.float32)
    assert compare(ampkit.tensor(ours), other).tolist() == compare(ours, other).tolist()
    assert compare(other, ampkit.tensor(ours)).tolist() == compare(other, ours).tolist()
    for foreign in (torch.ones(3), 1j, np.True_):
        with pytest.raises(TypeError):
            compare(ampkit.ones(3), foreign)


def test_a_view_that_had_to_copy_never_parts_from_its_original():
    x = ampkit.arange(6).view(2, 3).t()
    flat = x.view(-1)
    assert flat.tolist() == [0, 3, 1, 4, 2, 5] and not flat.numpy().flags.writeable
    with pytest.raises(RuntimeError, match="would not reach"):
        flat[1:].zero_()
    x.zero_()
    for use in (flat.tolist, flat.numpy, flat.sum):
        with pytest.raises(RuntimeError, match="has changed"):
            use()
    orphan = ampkit.zeros(2, 3).t().view(-1)
    assert orphan.add_(1).tolist() == [1] * 6


def test_keywords_fill_an_option_struct():
    core = ampkit._core
    options = core.options_from("amp_function", name="caf\xe9" * 9, user_data=None)
    others = [core.ffi.new("char[]", b"x" * 45) for _ in range(99)]  # would reuse a freed string
    assert others and core.text(options.name) == "caf\xe9" * 9 and not options.user_data
    with pytest.raises(TypeError, match="unexpected keyword argument 'size'"):
        core.options_from("amp_function", size=8)
