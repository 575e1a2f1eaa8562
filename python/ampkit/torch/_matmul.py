"""PyTorch's matrix products on amp_raw_matmul, which reads and writes the tensors' own memory.

A kernel returns None for a call that it does not take, a wrong one above all. PyTorch's kernel
then gets the call, and so raises PyTorch's error.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import torch
from torch import Tensor

from ampkit._core import check, ffi, lib

# An amp_matrix, field by field: cffi fills a struct from a tuple faster than from anything else.
Matrix: TypeAlias = tuple[object, int, int, int, int, int, int]

DTYPE_CODES = {torch.bfloat16: lib.AMP_BFLOAT16, torch.float16: lib.AMP_FLOAT16}
_POINTER = ffi.typeof("void *")
_MATRIX = ffi.typeof("amp_matrix *")
_OPTIONS = ffi.typeof("amp_raw_matmul_options *")
_OPTIONS_SIZE = ffi.sizeof("amp_raw_matmul_options")
_MAX_THREADS = 1024
_PRODUCT_NODES = {"MmBackward0", "AddmmBackward0", "BmmBackward0", "BaddbmmBackward0"}


def _matrix(tensor: Tensor) -> Matrix:
    """Describes a column, a matrix or a batch of matrices."""
    data, dtype = ffi.cast(_POINTER, tensor.data_ptr()), DTYPE_CODES[tensor.dtype]
    shape, strides = tensor.shape, tensor.stride()
    if len(shape) == 2:
        return data, dtype, shape[0], shape[1], strides[0], strides[1], 0
    if len(shape) == 3:
        return data, dtype, shape[1], shape[2], strides[1], strides[2], strides[0]
    return data, dtype, shape[0], 1, strides[0], 1, 0


def _result_shape(rank: int, a: Tensor, b: Tensor) -> tuple[int, ...] | None:
    """None unless `a` and `b` can be multiplied into a result of that rank."""
    if rank == 1:
        fits = a.dim() == 2 and b.shape == a.shape[1:]
        return tuple(a.shape[:1]) if fits else None
    fits = a.dim() == b.dim() == rank and b.shape[:-1] == (*a.shape[:-2], a.shape[-1])
    return (*a.shape[:-1], b.shape[-1]) if fits else None


def _can_write(out: Tensor, shape: tuple[int, ...], *inputs: Tensor) -> bool:
    memory = out.untyped_storage().data_ptr()
    return out.shape == shape and all(
        tensor.dtype is out.dtype and tensor.untyped_storage().data_ptr() != memory
        for tensor in inputs
    )


def _role(a: Tensor) -> int:
    """A gradient's role for the matmuls of PyTorch's own derivatives, and else forward.

    A checkpoint reruns forward code from inside such a node, with its saved-tensor hooks on.
    """
    node = torch._C._current_autograd_node()
    is_gradient = (
        node is not None
        and not torch.is_grad_enabled()
        and node.name() in _PRODUCT_NODES
        and torch._C._autograd._top_saved_tensors_default_hooks(False) is None
    )
    if not is_gradient:
        return int(lib.AMP_MATMUL_FORWARD)
    # A weight's gradient sums over tokens, so its first factor is a transpose.
    return int(lib.AMP_MATMUL_GRAD_INPUT if a.stride(-1) == 1 else lib.AMP_MATMUL_GRAD_WEIGHT)


def follow_thread_count() -> None:
    # With one OpenMP runtime in the process the two already agree, and nothing is set.
    threads = torch.get_num_threads()
    if lib.amp_get_num_threads() != threads:
        check(lib.amp_set_num_threads(min(threads, _MAX_THREADS)))


def multiply(
    rank: int,
    mode: int,
    a: Tensor,
    b: Tensor,
    out: Tensor | None = None,
    addend: Tensor | None = None,
    beta: complex = 0,
    alpha: complex = 1,
) -> Tensor | None:
    """alpha * a @ b + beta * addend, whose result is a vector, a matrix or a batch by `rank`."""
    shape = _result_shape(rank, a, b)
    if shape is None or b.dtype is not a.dtype:
        return None
    addend_matrix = ffi.NULL
    if addend is not None:
        try:
            addend_matrix = ffi.new(_MATRIX, _matrix(addend.expand(shape)))
        except RuntimeError:
            return None
    if out is None:
        out = a.new_empty(shape)
    elif not _can_write(out, shape, a, b):
        return None
    batch = shape[0] if rank == 3 else 1
    options = ffi.new(
        _OPTIONS, (_OPTIONS_SIZE, batch, alpha, beta, addend_matrix, mode, 0, _role(a))
    )
    follow_thread_count()
    status = lib.amp_raw_matmul(_matrix(out), _matrix(a), _matrix(b), options)
    if status == lib.AMP_ERR_ARGUMENT:  # such as an `out` whose elements overlap
        lib.amp_error_clear()
        return None
    check(status)
    return out


def _add_product(
    rank: int,
    mode: int,
    addend: Tensor,
    a: Tensor,
    b: Tensor,
    *,
    beta: complex = 1,
    alpha: complex = 1,
    out: Tensor | None = None,
) -> Tensor | None:
    if addend.dtype is not a.dtype or isinstance(alpha * beta, complex):
        return None
    if out is not None and out is not addend and not _can_write(out, out.shape, addend):
        return None
    return multiply(rank, mode, a, b, out, addend, beta, alpha)


def _add_product_in_place(
    rank: int, mode: int, addend: Tensor, a: Tensor, b: Tensor, **factors: complex
) -> Tensor | None:
    return _add_product(rank, mode, addend, a, b, out=addend, **factors)


KERNELS: dict[str, Callable[..., Tensor | None]] = {
    op: partial(kernel, rank)
    for rank, plain, adding in ((1, "mv", "addmv"), (2, "mm", "addmm"), (3, "bmm", "baddbmm"))
    for op, kernel in (
        (plain, multiply),
        (f"{plain}.out", multiply),
        (adding, _add_product),
        (f"{adding}.out", _add_product),
        (f"{adding}_", _add_product_in_place),
    )
}
