"""The Tensor class."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias, overload

import numpy as np

from ampkit import (
    _arrays,
    _dtype,
    _indexing,
    _joining,
    _memory,
    _pickling,
    _pointwise,
    _printing,
    _reductions,
    _views,
)
from ampkit._composed import Composed
from ampkit._core import (
    Handle,
    c_string,
    check,
    ffi,
    lib,
    new_options,
    own,
    query,
    state_lock,
    text,
)
from ampkit._device import DeviceLike, device_name, device_of_type
from ampkit._device import device as Device
from ampkit._dtype import dtype as DType
from ampkit._dtype import dtype_code, dtype_from_code

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

    from ampkit._random import Generator

Operand: TypeAlias = "Tensor | float"
Dims: TypeAlias = "int | Sequence[int]"

NONE: Handle = lib.amp_none()


class Size(tuple[int, ...]):
    """A tensor's shape."""

    __slots__ = ()

    def numel(self) -> int:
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


def wrap(pointer: Handle) -> Tensor:
    """A Tensor that takes over a new reference."""
    tensor = object.__new__(Tensor)
    tensor._handle = own(pointer)
    return tensor


def from_data(data: Any, dtype: DType | None, device: DeviceLike | None) -> Tensor:
    tensor = object.__new__(Tensor)
    tensor._handle = _arrays.copy_in(data, dtype, device)
    return tensor


def handle_of(tensor: object) -> Handle:
    if not isinstance(tensor, Tensor):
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


def parse_target(
    arguments: Sequence[object], device: DeviceLike | None, dtype: DType | None
) -> tuple[DeviceLike | None, DType | None]:
    """The device and the dtype among the arguments of `to`."""
    for argument in arguments:
        if isinstance(argument, Tensor):
            device, dtype = argument.device, argument.dtype
        elif isinstance(argument, DType):
            dtype = argument
        elif isinstance(argument, Device | str):
            device = argument
        elif argument is not None:
            raise TypeError(f"to() takes a device, a dtype or a tensor, not {argument!r}")
    return device, dtype


class Tensor(Composed):
    """An array on a device, with PyTorch's methods. `Tensor(data)` and `(*sizes)` are float32."""

    _handle: Handle
    __array_ufunc__ = None  # so that `np.float32(2) * tensor` comes to __rmul__

    def __init__(self, data: ArrayLike = (), *sizes: int) -> None:
        if isinstance(data, Tensor) and not sizes:
            self._handle = data.reshape(data.shape)._handle
            return
        if isinstance(data, np.ndarray) and data.dtype == np.float32 and not sizes:
            self._handle = _arrays.share_in(data, None)
            return
        if sizes or isinstance(data, numbers.Integral | Size):
            data = np.zeros(as_dims([data, *sizes])[0], np.float32)  # type: ignore[list-item]
        self._handle = _arrays.copy_in(data, _dtype.float32, None)

    # Properties

    @property
    def shape(self) -> Size:
        return Size(ffi.unpack(lib.amp_tensor_shape(self._handle), self.ndim))

    @property
    def ndim(self) -> int:
        return int(lib.amp_tensor_ndim(self._handle))

    @property
    def dtype(self) -> DType:
        return dtype_from_code(lib.amp_tensor_dtype(self._handle))

    @property
    def device(self) -> Device:
        return Device(text(lib.amp_tensor_device(self._handle)))

    @property
    def is_cuda(self) -> bool:
        return self.device.type == "cuda"

    def dim(self) -> int:
        return self.ndim

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def stride(self, dim: int | None = None) -> Any:
        strides = tuple(_memory.placement(self).strides[0 : self.ndim])
        return strides if dim is None else strides[dim]

    def numel(self) -> int:
        return int(lib.amp_tensor_numel(self._handle))

    nelement = numel

    def element_size(self) -> int:
        return self.dtype.itemsize

    def is_floating_point(self) -> bool:
        return self.dtype.is_floating_point

    def is_contiguous(self) -> bool:
        return bool(_memory.placement(self).is_contiguous)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a tensor with no dimensions has no length")
        return self.shape[0]

    # Gradients

    @property
    def requires_grad(self) -> bool:
        return bool(lib.amp_requires_grad(self._handle))

    @requires_grad.setter
    def requires_grad(self, value: bool) -> None:
        check(lib.amp_set_requires_grad(self._handle, value))

    def requires_grad_(self, requires_grad: bool = True) -> Tensor:
        self.requires_grad = requires_grad
        return self

    @property
    def is_leaf(self) -> bool:
        return bool(lib.amp_is_leaf(self._handle))

    @property
    def grad(self) -> Tensor | None:
        with state_lock:
            pointer = lib.amp_get_grad(self._handle)
        return None if pointer == NONE else wrap(pointer)

    @grad.setter
    def grad(self, value: Tensor | None) -> None:
        self._change(lib.amp_set_grad, optional_handle(value))

    @property
    def data(self) -> Tensor:
        """As `detach()`. Assigning to it swaps the memory for another of the same shape."""
        return self.detach()

    @data.setter
    def data(self, value: Tensor) -> None:
        self._change(lib.amp_set_data, handle_of(value))

    def detach(self) -> Tensor:
        return wrap(lib.amp_detach(self._handle))

    def backward(
        self,
        gradient: Tensor | None = None,
        retain_graph: bool | None = None,
        create_graph: bool = False,
    ) -> None:
        options = new_options(
            "amp_backward_options",
            gradient=optional_handle(gradient),
            retain_graph=bool(retain_graph),
            create_graph=bool(create_graph),
        )
        self._change(lib.amp_backward_with, options)

    # Arithmetic

    __add__ = __radd__ = _pointwise.operator(lib.amp_add)
    __mul__ = __rmul__ = _pointwise.operator(lib.amp_mul)
    __sub__ = _pointwise.operator(lib.amp_sub)
    __rsub__ = _pointwise.operator(lib.amp_sub, swapped=True)
    __truediv__ = _pointwise.operator(lib.amp_div)
    __rtruediv__ = _pointwise.operator(lib.amp_div, swapped=True)
    __pow__ = _pointwise.operator(lib.amp_pow)
    __rpow__ = _pointwise.reflected_pow

    add = _pointwise.add
    sub = _pointwise.sub
    mul = _pointwise.binary(lib.amp_mul)
    div = _pointwise.binary(lib.amp_div)
    pow = _pointwise.pow
    neg = __neg__ = _pointwise.unary(lib.amp_neg)
    abs = __abs__ = _pointwise.unary(lib.amp_abs)
    exp = _pointwise.unary(lib.amp_exp)
    log = _pointwise.unary(lib.amp_log)
    sqrt = _pointwise.unary(lib.amp_sqrt)
    sin = _pointwise.unary(lib.amp_sin)
    cos = _pointwise.unary(lib.amp_cos)
    tanh = _pointwise.unary(lib.amp_tanh)
    sigmoid = _pointwise.unary(lib.amp_sigmoid)
    relu = _pointwise.unary(lib.amp_relu)

    def matmul(self, other: Tensor) -> Tensor:
        return wrap(lib.amp_matmul(handle_of(self), handle_of(other)))

    def mm(self, mat2: Tensor) -> Tensor:
        if any(lib.amp_tensor_ndim(handle_of(each)) != 2 for each in (self, mat2)):
            raise RuntimeError(f"mm takes two matrices, not {self.shape} and {mat2.shape}")
        return self.matmul(mat2)

    def outer(self, vec2: Tensor) -> Tensor:
        return wrap(lib.amp_outer(handle_of(self), handle_of(vec2)))

    def bmm(self, mat2: Tensor) -> Tensor:
        return wrap(lib.amp_bmm(handle_of(self), handle_of(mat2)))

    __matmul__ = matmul

    # Comparing and choosing

    __eq__ = _pointwise.comparison(lib.amp_eq)  # type: ignore[assignment]
    __ne__ = _pointwise.comparison(lib.amp_ne)  # type: ignore[assignment]
    __lt__ = _pointwise.comparison(lib.amp_lt)
    __le__ = _pointwise.comparison(lib.amp_le)
    __gt__ = _pointwise.comparison(lib.amp_gt)
    __ge__ = _pointwise.comparison(lib.amp_ge)
    __hash__ = object.__hash__  # by identity, though == compares elements
    __invert__ = _pointwise.invert
    __and__ = _pointwise.both
    __or__ = _pointwise.either

    eq = _pointwise.binary(lib.amp_eq)
    ne = _pointwise.binary(lib.amp_ne)
    lt = _pointwise.binary(lib.amp_lt)
    le = _pointwise.binary(lib.amp_le)
    gt = _pointwise.binary(lib.amp_gt)
    ge = _pointwise.binary(lib.amp_ge)
    maximum = _pointwise.binary(lib.amp_maximum)
    minimum = _pointwise.binary(lib.amp_minimum)
    where = _pointwise.where_method
    masked_fill = _pointwise.masked_fill

    # Reductions

    sum = _reductions.sum
    mean = _reductions.mean
    max = _reductions.max
    amax = _reductions.amax
    argmax = _reductions.argmax
    topk = _reductions.topk
    softmax = _reductions.softmax
    log_softmax = _reductions.log_softmax

    # Views

    reshape = _views.reshape
    view = _views.view
    expand = _views.expand
    permute = _views.permute
    narrow = _views.narrow
    transpose = _views.transpose
    t = _views.t
    flatten = _views.flatten
    squeeze = _views.squeeze
    unsqueeze = _views.unsqueeze
    T = property(t)
    split = _joining.split
    chunk = _joining.chunk
    unbind = _joining.unbind
    gather = _indexing.gather
    __getitem__ = _indexing.get
    __setitem__ = _indexing.put

    def __iter__(self) -> Iterator[Tensor]:
        return (self[i] for i in range(len(self)))

    # In place

    def _change(self, function: Handle, *arguments: object) -> Tensor:
        with state_lock:
            check(function(self._handle, *arguments))
        return self

    def _write(self, function: Handle, *arguments: object, source: Handle = NONE) -> Tensor:
        """Plain data has no history to guard, so a loader's thread need not wait for backward."""
        if lib.amp_requires_grad(self._handle) or lib.amp_requires_grad(source):
            return self._change(function, *arguments)
        check(function(self._handle, *arguments))
        return self

    def _assign(self, function: Handle, source: Handle, *rest: object) -> Tensor:
        return self._write(function, source, *rest, source=source)

    def add_(self, other: Operand, *, alpha: float = 1) -> Tensor:
        if alpha == 1:
            return self._assign(lib.amp_add_inplace, operand_handle(other))
        return self._assign(lib.amp_add_scaled_inplace, operand_handle(other), alpha)

    def sub_(self, other: Operand, *, alpha: float = 1) -> Tensor:
        if alpha == 1:
            return self._assign(lib.amp_sub_inplace, operand_handle(other))
        return self._assign(lib.amp_add_scaled_inplace, operand_handle(other), -alpha)

    def mul_(self, other: Operand) -> Tensor:
        return self._assign(lib.amp_mul_inplace, operand_handle(other))

    def div_(self, other: Operand) -> Tensor:
        return self._assign(lib.amp_div_inplace, operand_handle(other))

    __iadd__, __isub__, __imul__, __itruediv__ = add_, sub_, mul_, div_
    __iand__ = _pointwise.in_place(_pointwise.both)
    __ior__ = _pointwise.in_place(_pointwise.either)
    pow_ = __ipow__ = _pointwise.in_place(_pointwise.pow)

    def copy_(self, src: Operand) -> Tensor:
        return self._assign(lib.amp_copy, operand_handle(src))

    def fill_(self, value: Operand) -> Tensor:
        return self.copy_(value)

    def zero_(self) -> Tensor:
        return self._write(lib.amp_fill, 0)

    def uniform_(
        self, a: float = 0, b: float = 1, /, *, generator: Generator | None = None
    ) -> Tensor:
        return self._write(lib.amp_fill_uniform, a, b, generator_handle(generator))

    def normal_(
        self, mean: float = 0, std: float = 1, *, generator: Generator | None = None
    ) -> Tensor:
        return self._write(lib.amp_fill_normal, mean, std, generator_handle(generator))

    def multinomial(
        self, num_samples: int, replacement: bool = False, *, generator: Generator | None = None
    ) -> Tensor:
        source = generator_handle(generator)
        return wrap(lib.amp_multinomial(handle_of(self), num_samples, bool(replacement), source))

    # Copies

    def _self_or(self, pointer: Handle) -> Tensor:
        result = wrap(pointer)
        return self if pointer == self._handle else result

    def clone(self) -> Tensor:
        return wrap(lib.amp_nominal_clone(handle_of(self), ffi.NULL))

    def contiguous(self) -> Tensor:
        return self._self_or(lib.amp_nominal_contiguous(self._handle))

    def to(
        self,
        *target: DeviceLike | DType | Tensor | None,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
        non_blocking: bool = False,
        copy: bool = False,
        rounding: Literal["nearest", "stochastic"] = "nearest",
        generator: Generator | None = None,
    ) -> Tensor:
        """Stochastic rounding, to a 16-bit or float8 dtype, draws from `generator`."""
        device, dtype = parse_target(target, device, dtype)
        result = self
        if rounding == "stochastic":
            code, source = dtype_code(dtype or self.dtype), generator_handle(generator)
            result = wrap(lib.amp_cast_stochastic(self._handle, code, source))
        elif rounding != "nearest":
            raise ValueError(f'rounding must be "nearest" or "stochastic", not {rounding!r}')
        elif dtype is not None:
            result = self._self_or(lib.amp_cast(self._handle, dtype_code(dtype)))
        if device is not None:
            result = result._moved(device_name(device))
        return self.clone() if copy and result is self else result

    def _moved(self, name: bytes) -> Tensor:
        if self.is_contiguous():
            return self._self_or(lib.amp_to_device(self._handle, name))
        is_there = wrap(lib.amp_empty([0], 1, lib.AMP_BOOL, name)).device == self.device
        return self if is_there else wrap(lib.amp_nominal_clone(self._handle, name))

    def cpu(self) -> Tensor:
        return self.to("cpu")

    def cuda(self, device: DeviceLike | int | None = None, non_blocking: bool = False) -> Tensor:
        return self.to(device_of_type("cuda", device))

    def xpu(self, device: DeviceLike | int | None = None, non_blocking: bool = False) -> Tensor:
        return self.to(device_of_type("xpu", device))

    # Leaving ampkit

    def item(self) -> Any:
        if self.is_floating_point() or self.numel() != 1:
            return query(lib.amp_item, self._handle)
        return _arrays.copy_out(self).item()

    def tolist(self) -> Any:
        return _arrays.copy_out(self).tolist()

    def numpy(self, *, force: bool = False) -> NDArray[Any]:
        """An array over the same memory. bfloat16 needs the ml_dtypes package."""
        return _arrays.share(self.detach().cpu() if force else self)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        array = self.numpy()
        return np.asarray(array, dtype) if not copy else np.array(array, dtype)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        return _arrays.to_capsule(self, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _arrays.dlpack_device(self)

    def __bool__(self) -> bool:
        return bool(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __index__(self) -> int:
        if self.is_floating_point() or self.numel() != 1:
            raise TypeError("only an integer tensor of one element can be an index")
        return int(self)

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if self.ndim == 0 else object.__format__(self, spec)

    def __repr__(self) -> str:
        return _printing.describe(self)

    def __copy__(self) -> Tensor:
        """A leaf over the same memory."""
        shallow = object.__new__(type(self))
        vars(shallow).update(vars(self), _handle=self.detach()._handle)
        return shallow.requires_grad_(self.requires_grad)

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        twin = memo[id(self)] = object.__new__(type(self))
        twin._handle = self._deep_data(memo)
        twin.requires_grad = self.requires_grad
        others = {name: value for name, value in vars(self).items() if name != "_handle"}
        vars(twin).update(deepcopy(others, memo))
        if type(self) is Tensor and (grad := self.grad) is not None:  # a parameter's stays behind
            twin.grad = deepcopy(grad, memo)
        return twin

    def _deep_data(self, memo: dict[int, Any]) -> Handle:
        """Each memory is copied once, so that views stay views."""
        memory, place = memo.setdefault(id(_memory), _memory.Memories()).locate(self)
        if id(memory) not in memo:
            memo[id(memory)] = memory.clone()
        return _memory.place_in(memo[id(memory)], place)

    def __reduce__(self) -> tuple[Any, ...]:
        return _pickling.reduce(self)


def generator_handle(generator: Generator | None) -> Handle:
    return lib.amp_default_generator() if generator is None else generator._handle
