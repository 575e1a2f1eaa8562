"""A captured matmul as a call to each library, and the error of ampkit's result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from ampkit._core import Handle, check, ffi, lib
from capture import GRAD_WEIGHT, Matmul
from torch import Tensor

DTYPE_CODES = {torch.float32: lib.AMP_FLOAT32, torch.bfloat16: lib.AMP_BFLOAT16}
CHECKED_ROWS = 64


def _matrix(tensor: Tensor) -> Handle:
    batch_stride = tensor.stride(0) if tensor.dim() == 3 else 0
    data, dtype = ffi.cast("void *", tensor.data_ptr()), DTYPE_CODES[tensor.dtype]
    fields = data, dtype, *tensor.shape[-2:], *tensor.stride()[-2:], batch_stride
    return ffi.new("amp_matrix *", fields)


def _ampkit(
    matmul: Matmul,
    out: Tensor,
    mode: int = lib.AMP_MATMUL_FAST,
    autocast_dtype: int = lib.AMP_BFLOAT16,
) -> Callable[[], object]:
    options = ffi.new("amp_raw_matmul_options *")
    lib.amp_raw_matmul_options_init(options, ffi.sizeof(options[0]))
    options.batch = len(out) if out.dim() == 3 else 1
    options.mode, options.role = mode, matmul.role
    options.autocast_dtype = autocast_dtype
    options.addend = bias = ffi.NULL if matmul.bias is None else _matrix(matmul.bias.expand_as(out))
    c, a, b = (_matrix(each)[0] for each in (out, matmul.a, matmul.b))

    def call() -> object:
        check(lib.amp_raw_matmul(c, a, b, options))
        return out, matmul, bias  # naming them keeps their memory alive

    return call


def _ampkit_fp32(matmul: Matmul, out: Tensor) -> Callable[[], object]:
    wide = replace(matmul, a=matmul.a.float(), b=matmul.b.float())
    return _ampkit(wide, out, autocast_dtype=lib.AMP_DTYPE_DEFAULT)


def with_fp32_weight(matmul: Matmul) -> Matmul:
    """As the plug-in passes a linear layer's, for ampkit to round as it reads."""
    return matmul if matmul.role == GRAD_WEIGHT else replace(matmul, b=matmul.b.float())


def _pytorch(matmul: Matmul, out: Tensor) -> Callable[[], object]:
    a, b = matmul.a.to(out.dtype), matmul.b.to(out.dtype)
    if matmul.bias is None:
        return partial(torch.bmm if a.dim() == 3 else torch.mm, a, b, out=out)
    bias = matmul.bias.to(out.dtype)
    return partial(torch.baddbmm if a.dim() == 3 else torch.addmm, bias, a, b, out=out)


SIDES: dict[str, Callable[[Matmul, Tensor], Callable[[], object]]] = {
    "fp32": _pytorch,
    "bf16": _pytorch,
    "ampkit": _ampkit,
    "ampkit int8": partial(_ampkit, mode=lib.AMP_MATMUL_INT8),
    "ampkit exact": partial(_ampkit, mode=lib.AMP_MATMUL_EXACT),
    "ampkit fp32": _ampkit_fp32,
}


def _result_shape(matmul: Matmul) -> tuple[int, ...]:
    return *matmul.a.shape[:-1], matmul.b.shape[-1]


def calls(side: str, matmuls: list[Matmul]) -> list[Callable[[], object]]:
    """`side` is one of SIDES. Results of one shape share memory."""
    results: dict[object, Tensor] = {}

    def call(matmul: Matmul) -> Callable[[], object]:
        upcasts = side in ("ampkit", "ampkit int8") and matmul.role == GRAD_WEIGHT
        is_wide = side.endswith("fp32") or upcasts
        shape, dtype = _result_shape(matmul), torch.float32 if is_wide else torch.bfloat16
        if (shape, dtype) not in results:
            results[shape, dtype] = torch.zeros(shape, dtype=dtype)
        return SIDES[side](matmul, results[shape, dtype])

    return [call(matmul) for matmul in matmuls]


def _worst(error: Tensor, size: Tensor) -> Tensor:
    return torch.where(error == 0, 0, error / size).max()


def _sampled_rows(side: str, matmul: Matmul) -> tuple[Tensor, Tensor, Tensor]:
    """Some rows of an fp32 result with no bias; and in float64, the same rows of `a`, and `b`."""
    out = torch.empty(_result_shape(matmul))
    SIDES[side](replace(matmul, bias=None), out)()
    rows = torch.randperm(out.shape[-2], generator=torch.Generator().manual_seed(0))[:CHECKED_ROWS]
    return out[..., rows, :], matmul.a[..., rows, :].double(), matmul.b.double()


def int8_error(matmul: Matmul) -> float:
    """The root mean square of sampled rows' errors, each over its row's norm."""
    out, a, b = _sampled_rows("ampkit int8", matmul)
    exact = a @ b
    errors, sizes = (each.square().sum(-1) for each in (out - exact, exact))
    return float(torch.where(errors == 0, 0, errors / sizes).mean().sqrt())


def errors(matmul: Matmul) -> Tensor:
    """The worst element's and the worst row's, among sampled rows of an fp32 result.

    An element's error is over the sum of its products' magnitudes. A row's is its norm over the
    root of the sum of the row's squared products.
    """
    out, a, b = _sampled_rows("ampkit", matmul)
    error = (out - a @ b).abs()
    row_sizes = (a.square() @ b.square().sum(-1, keepdim=True)).sqrt()
    row_errors = error.square().sum(-1, keepdim=True).sqrt()
    return torch.stack([_worst(error, a.abs() @ b.abs()), _worst(row_errors, row_sizes)])
