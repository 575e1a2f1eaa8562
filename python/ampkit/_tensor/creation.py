"""Making tensors."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from ampkit._core import dtypes, lib
from ampkit._core.devices import DeviceLike, device_name
from ampkit._core.dtypes import dtype as DType
from ampkit._core.dtypes import dtype_code, dtype_named
from ampkit._tensor import arrays, storage
from ampkit._tensor.base import Dims, as_dims, from_data, from_handle, generator_handle, wrap
from ampkit._tensor.tensor import Tensor

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Unpack

    from ampkit._tensor.random import Generator


__all__ = [
    "arange",
    "as_tensor",
    "empty",
    "empty_like",
    "eye",
    "from_dlpack",
    "from_numpy",
    "full",
    "full_like",
    "ones",
    "ones_like",
    "rand",
    "rand_like",
    "randint",
    "randn",
    "randn_like",
    "randperm",
    "tensor",
    "zeros",
    "zeros_like",
]


class FactoryKwargs(TypedDict, total=False):
    """The keywords that all factory functions take."""

    dtype: DType | None
    device: DeviceLike | None
    requires_grad: bool


def tensor(
    data: Any,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A copy of `data`. Python's floats give float32, and its integers int64."""
    if isinstance(data, Tensor):
        return data.detach().to(device, dtype, copy=True).requires_grad_(requires_grad)
    return from_data(data, dtype, device).requires_grad_(requires_grad)


def as_tensor(data: Any, dtype: DType | None = None, device: DeviceLike | None = None) -> Tensor:
    """Shares the memory of a tensor or an array, unless `dtype` or `device` calls for a copy."""
    if isinstance(data, Tensor):
        return data.to(device, dtype)
    if isinstance(data, np.ndarray) and dtype in (None, dtype_named(data.dtype.name)):
        return from_handle(arrays.share_in(data, device))
    return tensor(data, dtype=dtype, device=device)


def from_dlpack(ext_tensor: Any) -> Tensor:
    """A tensor over the CPU memory of another library's array, with no copy."""
    return wrap(arrays.from_capsule(ext_tensor))


def from_numpy(ndarray: NDArray[Any]) -> Tensor:
    """A tensor over the array's memory, with no copy."""
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"expected a NumPy array, not {type(ndarray).__name__}")
    return from_dlpack(ndarray)


def _blank(
    size: Sequence[Dims], dtype: DType | None = None, device: DeviceLike | None = None
) -> Tensor:
    return wrap(lib.amp_empty(*as_dims(size), dtype_code(dtype), device_name(device)))


def _make(size: Sequence[Dims], kwargs: FactoryKwargs) -> tuple[Tensor, bool]:
    rest: dict[str, Any] = dict(kwargs)
    requires_grad = rest.pop("requires_grad", False)
    return _blank(size, **rest), requires_grad


def empty(*size: Dims, **kwargs: Unpack[FactoryKwargs]) -> Tensor:
    """A tensor whose elements are not set. It takes `dtype`, `device` and `requires_grad`."""
    made, requires_grad = _make(size, kwargs)
    return made.requires_grad_(requires_grad)


def full(size: Sequence[int], fill_value: float, **kwargs: Unpack[FactoryKwargs]) -> Tensor:
    """As `empty`, with `fill_value` everywhere."""
    if isinstance(fill_value, Tensor):
        fill_value = fill_value.item()
    if kwargs.get("dtype") is None and isinstance(fill_value, numbers.Integral):
        kwargs["dtype"] = dtypes.bool if isinstance(fill_value, bool) else dtypes.int64
    made, requires_grad = _make([size], kwargs)
    return made.fill_(fill_value).requires_grad_(requires_grad)


def zeros(*size: Dims, **kwargs: Unpack[FactoryKwargs]) -> Tensor:
    """As `empty`, filled with zeros."""
    return full(as_dims(size)[0], 0.0, **kwargs)


def ones(*size: Dims, **kwargs: Unpack[FactoryKwargs]) -> Tensor:
    """As `empty`, filled with ones."""
    return full(as_dims(size)[0], 1.0, **kwargs)


def eye(
    n: int,
    m: int | None = None,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A matrix with ones on its diagonal and zeros elsewhere."""
    made = wrap(lib.amp_eye(n, n if m is None else m, dtype_code(dtype), device_name(device)))
    return made.requires_grad_(requires_grad)


def rand(
    *size: Dims, generator: Generator | None = None, **kwargs: Unpack[FactoryKwargs]
) -> Tensor:
    """As `empty`, filled uniformly from [0, 1)."""
    made, requires_grad = _make(size, kwargs)
    return made.uniform_(generator=generator).requires_grad_(requires_grad)


def randn(
    *size: Dims, generator: Generator | None = None, **kwargs: Unpack[FactoryKwargs]
) -> Tensor:
    """As `empty`, filled from the standard normal distribution."""
    made, requires_grad = _make(size, kwargs)
    return made.normal_(generator=generator).requires_grad_(requires_grad)


def randint(
    low: int,
    high: int | Sequence[int] | None = None,
    size: Sequence[int] | None = None,
    *,
    generator: Generator | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
) -> Tensor:
    """`randint(high, size)` or `randint(low, high, size)`, for up to 2**48 different values."""
    if isinstance(high, Sequence) and size is None:
        high, size = None, high
    bounds: tuple[Any, Any] = (0, low) if high is None else (low, high)
    low, high = map(operator.index, bounds)
    if size is None or not 0 < high - low <= 2**48:
        raise ValueError("randint needs a size, and from 1 to 2**48 values between low and high")
    if dtype is not None and dtype._is_integer:
        limits = dtypes.iinfo(dtype)
        if low < limits.min or high - 1 > limits.max:
            raise ValueError(f"randint: {dtype} does not hold all from {low} to {high - 1}")
    # A draw has 24 bits, which would favour some values of a wide range.
    coarse = rand(size, generator=generator, dtype=dtypes.float64, device="cpu")
    fine = rand(size, generator=generator, dtype=dtypes.float64, device="cpu")
    offsets = ((coarse + fine * 2.0**-24) * (high - low)).long()
    return (offsets + low).to(device_name(device).decode(), dtype)


def randperm(
    n: int, *, generator: Generator | None = None, device: DeviceLike | None = None
) -> Tensor:
    """The int64 numbers from 0 to `n - 1`, in random order."""
    return wrap(lib.amp_randperm(n, generator_handle(generator))).to(device_name(device).decode())


def arange(
    start: float, end: float | None = None, step: float = 1, **kwargs: Unpack[FactoryKwargs]
) -> Tensor:
    """The numbers from `start` up to but not including `end`, `step` apart."""
    bounds = (0, start, step) if end is None else (start, end, step)
    start, end, step = (np.asarray(bound).item() for bound in bounds)
    if all(isinstance(bound, int) for bound in (start, end, step)):
        return tensor(np.arange(start, end, step), **kwargs)
    kwargs["dtype"] = dtype = kwargs.get("dtype") or dtypes.float32
    if not dtype.is_floating_point and any(bound % 1 for bound in (start, end, step)):
        raise ValueError(f"arange: {dtype} needs whole numbers, not {bounds}")
    return tensor(start + np.arange(math.ceil((end - start) / step)) * float(step), **kwargs)


def _like(model: Tensor, kwargs: FactoryKwargs, fill: Callable[[Tensor], Tensor]) -> Tensor:
    """With the model's dimensions in the same order in memory."""
    device, dtype = kwargs.get("device") or model.device, kwargs.get("dtype") or model.dtype
    made, requires_grad = _make([model.shape], {**kwargs, "device": device, "dtype": dtype})
    if not model.is_contiguous():
        strides = model.detach().clone().stride()
        made._handle = storage.from_storage(made.view(-1), (made.shape, strides, 0))
    return fill(made).requires_grad_(requires_grad)


def empty_like(input: Tensor, **kwargs: Unpack[FactoryKwargs]) -> Tensor:
    """As `empty`, with the shape, and by default the dtype and device, of `input`."""
    return _like(input, kwargs, lambda made: made)


def full_like(input: Tensor, fill_value: float, **kwargs: Unpack[FactoryKwargs]) -> Tensor:
    """As `empty_like`, with `fill_value` everywhere."""
    value = fill_value.item() if isinstance(fill_value, Tensor) else fill_value
    return _like(input, kwargs, lambda made: made.fill_(value))


def zeros_like(input: Tensor, **kwargs: Unpack[FactoryKwargs]) -> Tensor:
    """As `empty_like`, filled with zeros."""
    return full_like(input, 0, **kwargs)


def ones_like(input: Tensor, **kwargs: Unpack[FactoryKwargs]) -> Tensor:
    """As `empty_like`, filled with ones."""
    return full_like(input, 1, **kwargs)


def rand_like(input: Tensor, **kwargs: Unpack[FactoryKwargs]) -> Tensor:
    """As `empty_like`, filled uniformly from [0, 1)."""
    return _like(input, kwargs, Tensor.uniform_)


def randn_like(input: Tensor, **kwargs: Unpack[FactoryKwargs]) -> Tensor:
    """As `empty_like`, filled from the standard normal distribution."""
    return _like(input, kwargs, Tensor.normal_)
