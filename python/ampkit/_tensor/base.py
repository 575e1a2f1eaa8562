"""What ops need of a tensor: its handle and shape, and conversions to and from C."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias, overload

from ampkit._core import Handle, c_string, check, ffi, lib, own, text
from ampkit._core.devices import DeviceLike
from ampkit._core.devices import device as Device
from ampkit._core.dtypes import dtype as DType
from ampkit._core.dtypes import dtype_from_code
from ampkit._tensor import arrays

if TYPE_CHECKING:
    from typing_extensions import TypeIs

    from ampkit._tensor.random import Generator
    from ampkit._tensor.tensor import Tensor

Operand: TypeAlias = "Tensor | float"
Dims: TypeAlias = "int | Sequence[int]"

NONE: Handle = lib.amp_none()


class Size(tuple[int, ...]):
    """A tensor's shape."""

    __slots__ = ()

    def numel(self) -> int:
        """The product of the sizes."""
        return math.prod(self)

    @overload
    def __getitem__(self, index: SupportsIndex) -> int: ...
    @overload
    def __getitem__(self, index: slice) -> Size: ...
    def __getitem__(self, index: Any) -> Any:
        found = tuple.__getitem__(self, index)
        return Size(found) if type(found) is tuple else found

    def __add__(self, other: tuple[Any, ...]) -> Size:
        return Size(tuple(self) + other)

    def __repr__(self) -> str:
        return f"ampkit.Size({list(self)})"


class TensorBase:
    """A tensor's handle, and what is read straight from it."""

    _handle: Handle

    @property
    def shape(self) -> Size:
        """The size of each dimension."""
        return Size(ffi.unpack(lib.amp_tensor_shape(self._handle), self.ndim))

    @property
    def ndim(self) -> int:
        """The number of dimensions, at most 8."""
        return int(lib.amp_tensor_ndim(self._handle))

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return dtype_from_code(lib.amp_tensor_dtype(self._handle))

    @property
    def device(self) -> Device:
        """The device that holds the elements."""
        return Device(text(lib.amp_tensor_device(self._handle)))

    @property
    def is_cuda(self) -> bool:
        """Whether the device is of type `cuda`."""
        return self.device.type == "cuda"

    def dim(self) -> int:
        """The number of dimensions."""
        return self.ndim

    def size(self, dim: int | None = None) -> Any:
        """The shape, or the size of one dimension."""
        return self.shape if dim is None else self.shape[dim]

    def numel(self) -> int:
        """The number of elements."""
        return int(lib.amp_tensor_numel(self._handle))

    nelement = numel

    def element_size(self) -> int:
        """The bytes in one element."""
        return self.dtype.itemsize

    def is_floating_point(self) -> bool:
        """Whether the dtype is a floating-point one."""
        return self.dtype.is_floating_point

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a tensor with no dimensions has no length")
        return self.shape[0]


_tensor_class: type[Tensor]


def set_tensor_class(cls: type[Tensor]) -> None:
    """Registers the Tensor class. It is built from the ops, so they cannot import it."""
    global _tensor_class
    _tensor_class = cls


def is_tensor(obj: object) -> TypeIs[Tensor]:
    """Whether `obj` is an ampkit tensor."""
    return isinstance(obj, TensorBase)


def from_handle(handle: Handle) -> Tensor:
    tensor = object.__new__(_tensor_class)
    tensor._handle = handle
    return tensor


def wrap(pointer: Handle) -> Tensor:
    """A Tensor that takes over a new reference."""
    tensor = object.__new__(_tensor_class)
    tensor._handle = own(pointer)
    return tensor


def from_data(data: Any, dtype: DType | None, device: DeviceLike | None) -> Tensor:
    return from_handle(arrays.copy_in(data, dtype, device))


def handle_of(tensor: object) -> Handle:
    if not isinstance(tensor, TensorBase):
        kind = type(tensor)
        raise TypeError(f"expected an ampkit.Tensor, not {kind.__module__}.{kind.__name__}")
    return tensor._handle


def optional_handle(tensor: Tensor | None) -> Handle:
    return NONE if tensor is None else handle_of(tensor)


def operand_handle(value: object) -> Handle:
    """Like `handle_of`, but a plain number will do."""
    if isinstance(value, bool):
        return own(lib.amp_full(value, [], 0, lib.AMP_BOOL, b"cpu"))
    if isinstance(value, numbers.Integral):
        return own(lib.amp_scalar_int(int(value)))
    if isinstance(value, numbers.Real):
        return own(lib.amp_scalar(float(value)))
    return handle_of(value)


def new_list(named: Iterable[tuple[str, Tensor]]) -> Handle:
    handle = own(lib.amp_list_new())
    for name, tensor in named:
        check(lib.amp_list_append(handle, c_string(name, "a name"), handle_of(tensor)))
    return handle


def read_list(pointer: Handle) -> dict[str, Tensor]:
    """The entries of a new reference to a list."""
    handle = own(pointer)
    return {
        text(lib.amp_list_name(handle, i)): borrowed(lib.amp_list_tensor(handle, i))
        for i in range(lib.amp_list_count(handle))
    }


def borrowed(pointer: Handle) -> Tensor:
    return wrap(ffi.cast("amp_tensor *", lib.amp_retain(pointer)))


def as_dims(sizes: Sequence[Dims]) -> tuple[list[int], int]:
    """Sizes given one by one or as one sequence, as C takes them."""
    given: Sequence[Any] = sizes[0] if len(sizes) == 1 and isinstance(sizes[0], Sequence) else sizes
    return [operator.index(size) for size in given], len(given)


def generator_handle(generator: Generator | None) -> Handle:
    return lib.amp_default_generator() if generator is None else generator._handle
