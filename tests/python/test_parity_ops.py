"""Every op against PyTorch: result types under autocast, values and gradients.

The rows are all the lists in the files op_table*.py.
"""

import importlib
import zlib
from pathlib import Path

import ampkit
import numpy as np
import pytest
import torch
from op_table import Below, Positive, Probability
from support import ROUNDOFF, dtype_name, values

TABLES = [
    importlib.import_module(path.stem)
    for path in sorted(Path(__file__).parent.glob("op_table*.py"))
]
ROWS = [
    row
    for table in TABLES
    for rows in vars(table).values()
    if isinstance(rows, list)
    for row in rows
]
each_row = pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)

# The roundings that an element may gather, at the size of the largest. A sum in 16 bits is rounded
# once, and a wider one at each term. In float64 PyTorch's own count too.
ROUNDINGS = {"float64": 64, "float32": 32, "bfloat16": 4, "float16": 4}
TOLERANCES = {dtype: count * ROUNDOFF[dtype] for dtype, count in ROUNDINGS.items()}


def draw(rng, spec):
    """Floating-point values are exact in both 16-bit formats."""
    if isinstance(spec, Below):
        return rng.integers(spec.limit, size=spec.shape)
    if isinstance(spec, Probability):
        return rng.integers(1, 128, spec) / 128
    signs = 1 if isinstance(spec, Positive) else rng.choice([-1, 1], spec)
    return np.asarray(signs * rng.integers(32, 128, spec) / 64)


def run(t, row, dtype, low=None, device="cpu"):
    """The result and the inputs' gradients, for a loss that weighs the result unevenly."""
    rng = np.random.default_rng(zlib.crc32(row.name.encode()))
    inputs = [t.tensor(draw(rng, spec), device=device) for spec in row.inputs]
    inputs = [
        x.to(getattr(t, dtype)).requires_grad_() if x.is_floating_point() else x for x in inputs
    ]
    with t.autocast(device, getattr(t, low or "bfloat16"), enabled=low is not None):
        result = row.call(t, *inputs)
    if result.requires_grad:
        result.backward(t.tensor(draw(rng, tuple(result.shape)), device=device).to(result.dtype))
    return result, [x.grad for x in inputs]


def assert_same(ours, theirs, tolerance):
    assert tuple(ours.shape) == tuple(theirs.shape)
    expected = values(theirs)
    size = np.abs(expected[np.isfinite(expected)]).max(initial=1)
    np.testing.assert_allclose(values(ours), expected, rtol=0, atol=tolerance * size)


def compare(row, ours, theirs, tolerance):
    """Values are checked against PyTorch's in float64, since its other roundings depend on the
    CPU."""
    (result, grads), (expected, expected_grads) = ours, theirs
    exact, exact_grads = run(torch, row, "float64")
    assert result.requires_grad == expected.requires_grad
    assert_same(result, exact, tolerance if expected.is_floating_point() else 0)
    for grad, expected_grad, exact_grad in zip(grads, expected_grads, exact_grads, strict=True):
        assert (grad is None) == (expected_grad is None)
        if grad is not None:
            assert dtype_name(grad.dtype) == dtype_name(expected_grad.dtype)
            assert_same(grad, exact_grad, tolerance)


@each_row
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_without_autocast(row, dtype):
    ours, theirs = run(ampkit, row, dtype), run(torch, row, dtype)
    assert dtype_name(ours[0].dtype) == dtype_name(theirs[0].dtype)
    compare(row, ours, theirs, TOLERANCES[dtype])


@each_row
@pytest.mark.parametrize("low", ["bfloat16", "float16"])
@pytest.mark.parametrize("dtype", ["float64", "float32", "bfloat16", "float16"])
def test_under_autocast(row, dtype, low):
    if {dtype, low} == {"bfloat16", "float16"} and row.name.startswith(("cat", "stack")):
        dtype = low  # PyTorch's promotion fails on the other 16-bit type
    ours, theirs = run(ampkit, row, dtype, low), run(torch, row, dtype, low)
    expected = dtype_name(theirs[0].dtype)
    if row.upcasts_under_float16 and low == "float16" and dtype != "float64":
        assert expected == dtype
        expected = "float32"
    assert dtype_name(ours[0].dtype) == expected
    compare(
        row,
        ours,
        theirs,
        TOLERANCES[dtype] if dtype == "float64" else max(TOLERANCES[dtype], TOLERANCES[low]),
    )


@each_row
def test_on_a_back_end_with_no_fused_kernels(row):
    compare(
        row,
        run(ampkit, row, "float32", device="cuda"),
        run(torch, row, "float32"),
        TOLERANCES["float32"],
    )
