"""PyTorch's tensors as the buffers of raw.h."""

import torch
from torch import Tensor

from ampkit import _torch_matmul
from ampkit._core import Handle, check, ffi, lib
from ampkit.torch._kernel import Declined

DTYPE_CODES: dict[torch.dtype, int] = {
    torch.bfloat16: lib.AMP_BFLOAT16,
    torch.float16: lib.AMP_FLOAT16,
    torch.float32: lib.AMP_FLOAT32,
}
FORWARD: int = lib.AMP_MATMUL_FORWARD
GRAD_INPUT: int = lib.AMP_MATMUL_GRAD_INPUT
GRAD_WEIGHT: int = lib.AMP_MATMUL_GRAD_WEIGHT

_POINTER = ffi.typeof("void *")
_MAX_THREADS = 1024
_our_threads, _their_threads = lib.amp_get_num_threads, torch.get_num_threads
_multiply = _torch_matmul.matmul

_torch_matmul.dtypes.update(
    (dtype, (code, torch.empty(0, dtype=dtype, device="cpu").new_empty))
    for dtype, code in DTYPE_CODES.items()
)


def aligned(tensor: Tensor) -> Tensor:
    """A tensor over a file or a byte string may start at any address."""
    return tensor.clone() if tensor.data_ptr() % tensor.element_size() else tensor


def pointer(tensor: Tensor | None) -> Handle:
    return ffi.NULL if tensor is None else ffi.cast(_POINTER, tensor.data_ptr())


def strided(tensor: Tensor) -> tuple[object, ...]:
    """An amp_heads or an amp_images. cffi fills a struct fastest from a tuple of its fields."""
    return pointer(tensor), DTYPE_CODES[tensor.dtype], tensor.shape, tensor.stride()


def matrix(tensor: Tensor) -> tuple[object, ...]:
    """Likewise, an amp_matrix."""
    return pointer(tensor), DTYPE_CODES[tensor.dtype], *tensor.shape, *tensor.stride(), 0


def follow_thread_count() -> None:
    # With one OpenMP runtime in the process the two already agree, and nothing is set.
    threads = _their_threads()
    if _our_threads() != threads:
        check(lib.amp_set_num_threads(min(threads, _MAX_THREADS)))


def _dense_copy(tensor: Tensor) -> Tensor:
    return tensor.clone(memory_format=torch.contiguous_format)


def matmul(
    a: Tensor,
    b: Tensor,
    dtype: torch.dtype,
    mode: int,
    role: int = FORWARD,
    addend: Tensor | None = None,
    out: Tensor | torch.dtype | None = None,
    alpha: complex = 1,
    beta: complex = 1,
    transpose_b: bool = False,
) -> Tensor:
    """alpha * a @ b + beta * addend, on plain tensors and with no autograd.

    `a` is [..., m, k], and `b` is [k, n] or has a's batch. Where they are float32 they are rounded
    to the 16-bit `dtype` as they are read. `out` is a tensor that overlaps neither, and may be the
    addend; or the dtype of a new one, by default `dtype`. Raises `Declined` if they do not fit.
    """
    follow_thread_count()
    if out is None:
        out = dtype
    result = _multiply(a, b, addend, out, role, dtype, mode, alpha, beta, transpose_b)
    if result is None:
        # Copies are aligned, and their batches have one stride.
        a, b = _dense_copy(a), _dense_copy(b)
        if addend is not None and addend is not out:
            addend = _dense_copy(addend)
        result = _multiply(a, b, addend, out, role, dtype, mode, alpha, beta, transpose_b)
    if result is None:
        raise Declined("its shapes, dtypes or strides do not fit ampkit's matmul")
    return result
