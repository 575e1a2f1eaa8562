"""Between tensors and other libraries' arrays: copies, and shared memory."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ampkit import _capsule
from ampkit._core import Handle, check, dtypes, ffi, lib, own, query
from ampkit._core.devices import DeviceLike, device_name
from ampkit._core.dtypes import dtype as DType
from ampkit._core.dtypes import dtype_code, dtype_named

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ampkit._tensor.tensor import Tensor

_DLPACK_CPU = (1, 0)


def _holdable(array: NDArray[Any]) -> tuple[NDArray[Any], DType]:
    """The array, dense and in a dtype that ampkit has."""
    dtype = dtype_named(array.dtype.name)
    if dtype is not None:
        return np.asarray(array, array.dtype.newbyteorder("="), order="C"), dtype
    if array.dtype.kind != "u":
        raise TypeError(f"a tensor cannot be made from data of type {array.dtype}")
    _check_fits(array, dtypes.int64)
    return np.asarray(array, np.int64, order="C"), dtypes.int64


def _float_types(data: Any) -> set[str]:
    """The names of the floating-point types in nested lists. Python's floats count as float32."""
    if not isinstance(data, Sequence):
        name = str(getattr(data, "dtype", "int" if isinstance(data, int) else "float32"))
        return {name.rpartition(".")[2]} if "float" in name else set()
    plain = set(map(type, data))
    if plain <= {float, int, bool}:
        return {"float32"} if float in plain else set()
    return set().union(*map(_float_types, data))


def _inferred(data: Any, found: DType) -> DType:
    """NumPy widens a list of floats to float64 more readily than PyTorch does."""
    if found is not dtypes.float64 or hasattr(data, "dtype"):
        return found
    names = _float_types(data)
    if not names and np.size(data):
        raise OverflowError("the data does not fit in int64")
    if names == {"float16"}:
        return dtypes.float16
    return found if "float64" in names else dtypes.float32


def _check_fits(array: NDArray[Any], dtype: DType) -> None:
    limits = dtypes.iinfo(dtype)
    if array.size and not limits.min <= array.min().item() <= array.max().item() < limits.max + 1:
        raise OverflowError(f"the data does not fit in {dtype._name}")


def copy_in(data: Any, dtype: DType | None, device: DeviceLike | None) -> Handle:
    """A new tensor with a copy of anything that NumPy takes."""
    array, own_dtype = _holdable(np.asarray(data))
    if dtype is None:
        dtype = _inferred(data, own_dtype)
    wraps = hasattr(data, "dtype") and not own_dtype.is_floating_point  # as a cast does
    if dtype_code(dtype) != own_dtype._code and dtype._is_integer and not wraps:
        _check_fits(array, dtype)
    address = ffi.cast("void *", array.ctypes.data)
    on_host = own(lib.amp_from_data(address, array.shape, array.ndim, own_dtype._code, b"cpu"))
    converted = own(lib.amp_cast(on_host, dtype_code(dtype)))
    return own(lib.amp_to_device(converted, device_name(device)))


def share_in(array: NDArray[Any], device: DeviceLike | None) -> Handle:
    """A tensor over the array, or on another device a copy.

    One in the other byte order is copied too, and a write to it is then an error.
    """
    if array.dtype.type.__module__ != "numpy" or not device_name(device).startswith(b"cpu"):
        return copy_in(array, None, device)
    if array.dtype == np.uint64:
        _check_fits(array, dtypes.int64)
        array = array.view(np.int64)
    try:
        return own(from_capsule(array))
    except (BufferError, RuntimeError, ValueError) as error:
        frozen = _holdable(array)[0].copy()
        if array.dtype.isnative and array.flags.writeable:  # a copy would miss later writes
            raise ValueError(f"the array cannot be shared; tensor() copies it ({error})") from None
    frozen.flags.writeable = False
    return own(from_capsule(frozen))


def copy_out(tensor: Tensor) -> NDArray[Any]:
    """A copy from any device. What NumPy has no type for comes as float32."""
    if tensor.dtype._is_packed:
        tensor = tensor.float()
    dtype = (
        tensor.dtype
        if hasattr(np, tensor.dtype._name) or tensor.dtype is dtypes.bool
        else dtypes.float32
    )
    array = np.empty(tensor.shape, dtype._name)
    address = ffi.cast("void *", array.ctypes.data)
    check(lib.amp_tensor_read(tensor._handle, address, dtype._code, array.size))
    return array


def _numpy_dtype(dtype: DType) -> np.dtype[Any]:
    if dtype is dtypes.bool or hasattr(np, dtype._name):
        return np.dtype(dtype._name)
    if dtype._is_packed:
        raise TypeError(f"NumPy has no {dtype._name}: call .float().numpy()")
    try:
        importlib.import_module("ml_dtypes")  # which teaches NumPy the name
        return np.dtype(dtype._name)
    except ImportError:
        raise TypeError(
            f"NumPy has no {dtype._name}: install ml_dtypes, or call .float().numpy()"
        ) from None


class _Loan:
    """Exposes a tensor's memory to NumPy, which a capsule keeps alive and marks as shared."""

    def __init__(self, tensor: Tensor, typestr: str) -> None:
        self._capsule = _capsule.pack(_address(tensor._handle), True)
        size = tensor.element_size()
        strides = ffi.unpack(lib.amp_tensor_strides(tensor._handle), tensor.ndim)
        self.__array_interface__ = {
            "version": 3,
            "shape": tuple(tensor.shape),
            "strides": tuple(stride * size for stride in strides),
            "typestr": typestr,
            "data": (
                _address(query(lib.amp_tensor_data, tensor._handle)),
                _capsule.is_read_only(self._capsule),
            ),
        }


def _address(pointer: Handle) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def share(tensor: Tensor) -> NDArray[Any]:
    if tensor.requires_grad and lib.amp_is_grad_enabled():
        raise RuntimeError("the tensor requires a gradient; use .detach().numpy()")
    if tensor.device.type != "cpu":
        raise TypeError(f"the tensor is on {tensor.device}; use .cpu().numpy()")
    dtype = _numpy_dtype(tensor.dtype)
    return np.asarray(_Loan(tensor, f"=u{dtype.itemsize}")).view(dtype)


def dlpack_device(tensor: Tensor) -> tuple[int, int]:
    if tensor.device.type != "cpu":
        raise BufferError(f"the tensor is on {tensor.device}, and only CPU memory is shared")
    return _DLPACK_CPU


def _has_negative_stride(tensor: Tensor) -> bool:
    strides = ffi.unpack(lib.amp_tensor_strides(tensor._handle), tensor.ndim)
    steps = zip(strides, tensor.shape, strict=True)
    return tensor.numel() > 0 and any(stride < 0 and size > 1 for stride, size in steps)


def to_capsule(
    tensor: Tensor,
    stream: object,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    """`__dlpack__`, as the array API standard has it."""
    if tensor.requires_grad:
        raise BufferError("the tensor requires a gradient; share tensor.detach()")
    if tuple(dl_device or dlpack_device(tensor)) != _DLPACK_CPU:
        raise BufferError(f"only CPU memory is shared, not DLPack device {dl_device}")
    if stream is not None:
        raise ValueError(f"CPU memory has no streams, so stream must be None, not {stream!r}")
    # PyTorch aborts on a negative stride, and there is no telling who the consumer is.
    on_cpu = tensor.device.type == "cpu"
    must_copy = not on_cpu or _has_negative_stride(tensor)
    if must_copy and copy is not None and not copy:
        cause = "has a negative stride" if on_cpu else f"is on {tensor.device}"
        raise BufferError(f"the tensor {cause}, so it cannot be exported with copy=False")
    copied = must_copy or bool(copy)
    exported = (tensor.clone() if on_cpu else tensor.cpu()) if copied else tensor
    versioned = max_version is not None and max_version[0] >= 1
    # Writes to a copy that stands in for shared memory would be lost.
    read_only = copied and on_cpu and not copy
    return _capsule.pack(_address(exported._handle), versioned, copied, read_only)


def from_capsule(source: Any) -> Handle:
    """A new reference to a tensor over the memory of `source`, or NULL."""
    capsule = source
    if hasattr(source, "__dlpack__"):
        try:
            capsule = source.__dlpack__(max_version=(1, 1))
        except TypeError:  # a producer from before DLPack 1.0
            capsule = source.__dlpack__()
    return ffi.cast("amp_tensor *", _capsule.unpack(capsule))
