"""The Tensor class."""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ampkit._core import (
    Handle,
    check,
    dtypes,
    ffi,
    lib,
    new_options,
    query,
    state_lock,
)
from ampkit._core.devices import DeviceLike, device_name, device_of_type
from ampkit._core.devices import device as Device
from ampkit._core.dtypes import dtype as DType
from ampkit._core.dtypes import dtype_code
from ampkit._ops import concat, indexing, pointwise, reductions, views
from ampkit._ops.composed import Composed
from ampkit._tensor import arrays, pickling, printing, storage
from ampkit._tensor.base import (
    NONE,
    Operand,
    Size,
    TensorBase,
    as_dims,
    generator_handle,
    handle_of,
    operand_handle,
    optional_handle,
    set_tensor_class,
    wrap,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

    from ampkit._tensor.random import Generator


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


class Tensor(Composed, TensorBase):
    """An array on a device, with PyTorch's methods. `Tensor(data)` and `(*sizes)` are float32."""

    __array_ufunc__ = None  # so that `np.float32(2) * tensor` comes to __rmul__

    def __init__(self, data: ArrayLike = (), *sizes: int) -> None:
        if isinstance(data, Tensor) and not sizes:
            self._handle = data.reshape(data.shape)._handle
            return
        if isinstance(data, np.ndarray) and data.dtype == np.float32 and not sizes:
            self._handle = arrays.share_in(data, None)
            return
        if sizes or isinstance(data, numbers.Integral | Size):
            data = np.zeros(as_dims([data, *sizes])[0], np.float32)  # type: ignore[list-item]
        self._handle = arrays.copy_in(data, dtypes.float32, None)

    # Layout

    def stride(self, dim: int | None = None) -> Any:
        """The strides in elements, or one of them, as PyTorch would have them."""
        strides = tuple(storage.torch_layout(self).strides[0 : self.ndim])
        return strides if dim is None else strides[dim]

    def is_contiguous(self) -> bool:
        """Whether the strides, as `stride` gives them, are dense and row-major."""
        return bool(storage.torch_layout(self).is_contiguous)

    # Gradients

    @property
    def requires_grad(self) -> bool:
        """Whether gradients flow to or through this tensor."""
        return bool(lib.amp_requires_grad(self._handle))

    @requires_grad.setter
    def requires_grad(self, value: bool) -> None:
        check(lib.amp_set_requires_grad(self._handle, value))

    def requires_grad_(self, requires_grad: bool = True) -> Tensor:
        """Sets `requires_grad`, and returns the tensor."""
        self.requires_grad = requires_grad
        return self

    @property
    def is_leaf(self) -> bool:
        """Whether no recorded op produced this tensor."""
        return bool(lib.amp_is_leaf(self._handle))

    @property
    def grad(self) -> Tensor | None:
        """A leaf's accumulated gradient, or None. It shares the memory of what is assigned."""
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
        """A view that gradients do not flow through."""
        return wrap(lib.amp_detach(self._handle))

    def backward(
        self,
        gradient: Tensor | None = None,
        retain_graph: bool | None = None,
        create_graph: bool = False,
    ) -> None:
        """Adds this tensor's gradient to each leaf's `grad`.

        For `create_graph`, use `autograd.grad`.
        """
        options = new_options(
            "amp_backward_options",
            gradient=optional_handle(gradient),
            retain_graph=bool(retain_graph),
            create_graph=bool(create_graph),
        )
        self._change(lib.amp_backward_with, options)

    # Arithmetic

    __add__ = __radd__ = pointwise.operator(lib.amp_add)
    __mul__ = __rmul__ = pointwise.operator(lib.amp_mul)
    __sub__ = pointwise.operator(lib.amp_sub)
    __rsub__ = pointwise.operator(lib.amp_sub, swapped=True)
    __truediv__ = pointwise.operator(lib.amp_div)
    __rtruediv__ = pointwise.operator(lib.amp_div, swapped=True)
    __pow__ = pointwise.operator(lib.amp_pow)
    __rpow__ = pointwise.reflected_pow

    add = pointwise.add
    sub = pointwise.sub
    mul = pointwise.binary(lib.amp_mul, "The elementwise product.")
    div = pointwise.binary(lib.amp_div, "The elementwise quotient. Integers give float32.")
    pow = pointwise.pow
    neg = __neg__ = pointwise.unary(lib.amp_neg, "Each element negated.")
    abs = __abs__ = pointwise.unary(lib.amp_abs, "Each element's absolute value.")
    exp = pointwise.unary(lib.amp_exp, "e to the power of each element.")
    log = pointwise.unary(lib.amp_log, "Each element's natural logarithm.")
    sqrt = pointwise.unary(lib.amp_sqrt, "Each element's square root.")
    sin = pointwise.unary(lib.amp_sin, "Each element's sine.")
    cos = pointwise.unary(lib.amp_cos, "Each element's cosine.")
    tanh = pointwise.unary(lib.amp_tanh, "Each element's hyperbolic tangent.")
    sigmoid = pointwise.unary(lib.amp_sigmoid, "`1 / (1 + exp(-x))` for each element.")
    relu = pointwise.unary(lib.amp_relu, "`max(x, 0)` for each element.")

    def matmul(self, other: Tensor) -> Tensor:
        """The matmul of vectors, matrices, or stacks of matrices that broadcast."""
        return wrap(lib.amp_matmul(handle_of(self), handle_of(other)))

    def mm(self, mat2: Tensor) -> Tensor:
        """The matmul of two matrices."""
        if any(lib.amp_tensor_ndim(handle_of(each)) != 2 for each in (self, mat2)):
            raise RuntimeError(f"mm takes two matrices, not {self.shape} and {mat2.shape}")
        return self.matmul(mat2)

    def outer(self, vec2: Tensor) -> Tensor:
        """The outer product of two vectors."""
        return wrap(lib.amp_outer(handle_of(self), handle_of(vec2)))

    def bmm(self, mat2: Tensor) -> Tensor:
        """The matmul of `[batch, m, k]` and `[batch, k, n]`."""
        return wrap(lib.amp_bmm(handle_of(self), handle_of(mat2)))

    __matmul__ = matmul

    # Comparing and choosing

    __eq__ = pointwise.comparison(lib.amp_eq)  # type: ignore[assignment]
    __ne__ = pointwise.comparison(lib.amp_ne)  # type: ignore[assignment]
    __lt__ = pointwise.comparison(lib.amp_lt)
    __le__ = pointwise.comparison(lib.amp_le)
    __gt__ = pointwise.comparison(lib.amp_gt)
    __ge__ = pointwise.comparison(lib.amp_ge)
    __hash__ = object.__hash__  # by identity, though == compares elements
    __invert__ = pointwise.invert
    __and__ = pointwise.both
    __or__ = pointwise.either

    eq = pointwise.binary(lib.amp_eq, "Elementwise `==`, as bool.")
    ne = pointwise.binary(lib.amp_ne, "Elementwise `!=`, as bool.")
    lt = pointwise.binary(lib.amp_lt, "Elementwise `<`, as bool.")
    le = pointwise.binary(lib.amp_le, "Elementwise `<=`, as bool.")
    gt = pointwise.binary(lib.amp_gt, "Elementwise `>`, as bool.")
    ge = pointwise.binary(lib.amp_ge, "Elementwise `>=`, as bool.")
    maximum = pointwise.binary(lib.amp_maximum, "The elementwise maximum. Ties share the gradient.")
    minimum = pointwise.binary(lib.amp_minimum, "The elementwise minimum. Ties share the gradient.")
    where = pointwise.where_method
    masked_fill = pointwise.masked_fill

    # Reductions

    sum = reductions.sum
    mean = reductions.mean
    max = reductions.max
    amax = reductions.amax
    argmax = reductions.argmax
    topk = reductions.topk
    softmax = reductions.softmax
    log_softmax = reductions.log_softmax

    # Views

    reshape = views.reshape
    view = views.view
    expand = views.expand
    permute = views.permute
    narrow = views.narrow
    transpose = views.transpose
    t = views.t
    flatten = views.flatten
    squeeze = views.squeeze
    unsqueeze = views.unsqueeze
    T = property(t)
    split = concat.split
    chunk = concat.chunk
    unbind = concat.unbind
    gather = indexing.gather
    __getitem__ = indexing.get
    __setitem__ = indexing.put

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
        """Adds `alpha * other` in place."""
        if alpha == 1:
            return self._assign(lib.amp_add_inplace, operand_handle(other))
        return self._assign(lib.amp_add_scaled_inplace, operand_handle(other), alpha)

    def sub_(self, other: Operand, *, alpha: float = 1) -> Tensor:
        """Subtracts `alpha * other` in place."""
        if alpha == 1:
            return self._assign(lib.amp_sub_inplace, operand_handle(other))
        return self._assign(lib.amp_add_scaled_inplace, operand_handle(other), -alpha)

    def mul_(self, other: Operand) -> Tensor:
        """Multiplies by `other` in place."""
        return self._assign(lib.amp_mul_inplace, operand_handle(other))

    def div_(self, other: Operand) -> Tensor:
        """Divides by `other` in place."""
        return self._assign(lib.amp_div_inplace, operand_handle(other))

    __iadd__, __isub__, __imul__, __itruediv__ = add_, sub_, mul_, div_
    __iand__ = pointwise.in_place(pointwise.both)
    __ior__ = pointwise.in_place(pointwise.either)
    pow_ = __ipow__ = pointwise.in_place(pointwise.pow)

    def copy_(self, src: Operand) -> Tensor:
        """Overwrites the elements with `src`, which is broadcast, from any dtype and device."""
        return self._assign(lib.amp_copy, operand_handle(src))

    def fill_(self, value: Operand) -> Tensor:
        """Sets every element to `value`, which must fit the dtype."""
        return self.copy_(value)

    def zero_(self) -> Tensor:
        """Sets every element to 0."""
        return self._write(lib.amp_fill, 0)

    def uniform_(
        self, a: float = 0, b: float = 1, /, *, generator: Generator | None = None
    ) -> Tensor:
        """Fills the tensor from the uniform distribution between `a` and `b`."""
        return self._write(lib.amp_fill_uniform, a, b, generator_handle(generator))

    def normal_(
        self, mean: float = 0, std: float = 1, *, generator: Generator | None = None
    ) -> Tensor:
        """Fills the tensor from a normal distribution."""
        return self._write(lib.amp_fill_normal, mean, std, generator_handle(generator))

    def multinomial(
        self, num_samples: int, replacement: bool = False, *, generator: Generator | None = None
    ) -> Tensor:
        """Draws `num_samples` indices from each row, in proportion to its values."""
        source = generator_handle(generator)
        return wrap(lib.amp_multinomial(handle_of(self), num_samples, bool(replacement), source))

    # Copies

    def _self_or(self, pointer: Handle) -> Tensor:
        result = wrap(pointer)
        return self if pointer == self._handle else result

    def clone(self) -> Tensor:
        """A copy with the same order of dimensions. Gradients flow through it."""
        return wrap(lib.amp_torch_clone(handle_of(self), ffi.NULL))

    def contiguous(self) -> Tensor:
        """The tensor itself if it is contiguous, and else a row-major copy."""
        return self._self_or(lib.amp_torch_contiguous(self._handle))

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
        """The tensor on another device or in another dtype; itself if nothing changes.

        Stochastic rounding, to a 16-bit or float8 dtype, draws from `generator`.
        """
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
        return self if is_there else wrap(lib.amp_torch_clone(self._handle, name))

    def cpu(self) -> Tensor:
        """`to("cpu")`."""
        return self.to("cpu")

    def cuda(self, device: DeviceLike | int | None = None, non_blocking: bool = False) -> Tensor:
        """`to` a device of type `cuda`."""
        return self.to(device_of_type("cuda", device))

    def xpu(self, device: DeviceLike | int | None = None, non_blocking: bool = False) -> Tensor:
        """`to` a device of type `xpu`."""
        return self.to(device_of_type("xpu", device))

    # Leaving ampkit

    def item(self) -> Any:
        """The only element, as a Python number. It waits for the device."""
        if self.is_floating_point() or self.numel() != 1:
            return query(lib.amp_item, self._handle)
        return arrays.copy_out(self).item()

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return arrays.copy_out(self).tolist()

    def numpy(self, *, force: bool = False) -> NDArray[Any]:
        """An array over the same memory. bfloat16 needs the ml_dtypes package."""
        return arrays.share(self.detach().cpu() if force else self)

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
        return arrays.to_capsule(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return arrays.dlpack_device(self)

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
        return printing.describe(self)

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
        """Each storage is copied once, so that views stay views."""
        memory, place = memo.setdefault(id(storage), storage.Storages()).locate(self)
        if id(memory) not in memo:
            memo[id(memory)] = memory.clone()
        return storage.from_storage(memo[id(memory)], place)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickling.reduce(self)


set_tensor_class(Tensor)
