"""Layer and RMS norms, which are recognised by what they compute."""

import itertools
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ampkit._core import ffi, lib
from ampkit.torch._buffers import DTYPE_CODES, aligned, matrix, pointer
from ampkit.torch._kernel import Declined, hidden_from_compiler
from ampkit.torch._optimize import trial
from ampkit.torch._optimize.functions import (
    as_rows,
    call,
    dense_rows,
    differentiate,
    needs_composing,
    wants_gradient,
)
from ampkit.torch._optimize.replacement import (
    Replacement,
    low_dtype,
    require_parameters,
    require_rows,
)

_OPTIONS = ffi.typeof("amp_raw_norm_options *")
_OPTIONS_SIZE = ffi.sizeof("amp_raw_norm_options")
_MAX_EPS = 0.1
_ONE_OP = nn.LayerNorm.forward, nn.RMSNorm.forward


class _Form(NamedTuple):
    eps: float
    centered: bool
    dtype: torch.dtype  # the result's

    def options(self, weight: Tensor | None, bias: Tensor | None) -> Any:
        fields = _OPTIONS_SIZE, pointer(weight), pointer(bias), self.eps, self.centered
        return ffi.new(_OPTIONS, fields)


def _composed(form: _Form, x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    x = x.float()
    x = x - x.mean(-1, keepdim=True) if form.centered else x
    x = x * torch.rsqrt(x.square().mean(-1, keepdim=True) + form.eps)
    x = x if weight is None else x * weight
    return x if bias is None else x + bias


def _forward(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, form: _Form, statistics: Tensor | None
) -> Tensor:
    y, rows = x.new_empty(x.shape, dtype=form.dtype), as_rows(x)
    options = form.options(weight, bias)
    call(lib.amp_raw_norm, dense_rows(y), pointer(statistics), matrix(rows), options)
    return y


class _Norm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor | None, bias: Tensor | None, form: _Form
    ) -> Tensor:
        statistics = x.new_empty((2, x.shape[:-1].numel()), dtype=torch.float32)
        ctx.form = form
        ctx.save_for_backward(x, weight, bias, statistics)
        return _forward(x, weight, bias, form, statistics)

    @staticmethod
    @hidden_from_compiler
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, bias, statistics = ctx.saved_tensors
        if needs_composing(grad):
            return *differentiate(partial(_composed, ctx.form), (x, weight, bias), grad), None
        grad_x, rows, grad_rows = x.new_empty(x.shape), as_rows(x), as_rows(grad)
        of_weight, of_bias = (
            statistics.new_empty(x.shape[-1]) if is_needed else None
            for is_needed in ctx.needs_input_grad[1:3]
        )
        results = dense_rows(grad_x), pointer(of_weight), pointer(of_bias)
        inputs = matrix(grad_rows), pointer(statistics), matrix(rows)
        call(lib.amp_raw_norm_backward, *results, *inputs, ctx.form.options(weight, None))
        return grad_x, of_weight, of_bias, None


_apply: Any = _Norm.apply


def _upcast(parameter: Tensor | None) -> Tensor | None:
    return None if parameter is None else aligned(parameter.float().contiguous())


def _parameters(module: nn.Module) -> tuple[Any, Any]:
    """Pruning, parametrizations and FSDP turn them into plain attributes."""
    bias = getattr(module, "bias", None)
    return getattr(module, "weight", None), bias if isinstance(bias, Tensor) else None


def _shape(module: nn.Module) -> tuple[int, ...]:
    weight, _ = _parameters(module)
    return tuple(getattr(module, "normalized_shape", ()) if weight is None else weight.shape)


def _situation(x: Tensor, weight: Tensor | None) -> tuple[object, ...]:
    return torch.is_autocast_enabled("cpu"), x.dtype, None if weight is None else weight.dtype


@dataclass
class Norm(Replacement):
    eps_name: str
    centered: bool
    adds_one: bool
    """To the weight, as Gemma's does."""
    dtypes: dict[tuple[object, ...], torch.dtype] = field(default_factory=dict)
    """The result's, in each `_situation` that the module accepts."""

    def __post_init__(self) -> None:
        self.kind = "LayerNorm" if self.centered else "RMSNorm"

    def compute(self, module: nn.Module, x: Tensor, dtype: torch.dtype) -> Tensor:
        weight, bias = map(_upcast, _parameters(module))
        if self.adds_one and weight is not None:
            weight = weight + 1
        form = _Form(getattr(module, self.eps_name), self.centered, dtype)
        if wants_gradient(x, weight, bias):
            # The module would keep a float32 copy, and so let its caller go on to change x.
            if x.dtype is not torch.float32 and type(module).forward is not nn.LayerNorm.forward:
                x = x.clone()
            result: Tensor = _apply(x, weight, bias, form)
            return result
        return _forward(x, weight, bias, form, None)

    def run(self, module: nn.Module, x: Tensor) -> Tensor:
        weight, bias = _parameters(module)
        require_rows(x)
        require_parameters(weight, bias)
        low_dtype(x if weight is None else weight)
        dtype, row = self.dtypes.get(_situation(x, weight)), x.shape[-1:]
        if dtype is None or row != _shape(module) or (bias is not None and bias.shape != row):
            raise Declined("its shapes or dtypes do not fit")
        return self.compute(module, x, dtype)


def _with_random_parameters(module: nn.Module, dtype: torch.dtype) -> nn.Module:
    copy = trial.stand_in(module)
    for name, own in module.named_parameters():
        copy._parameters[name] = nn.Parameter(trial.noise(*own.shape).to(dtype))
    return copy


def _matches(norm: Norm, module: nn.Module, width: int) -> bool:
    """On rows so small that eps counts and so large that a clamp would, in several ranks."""
    sizes = torch.tensor([[getattr(module, norm.eps_name) ** 0.5], [1], [1e4]], device="cpu")
    for batch in (2,), (), (4, 2):
        x = ((trial.noise(*batch, 3, width) + 0.5) * sizes.float()).requires_grad_()
        ours, theirs = norm.compute(module, x, x.dtype), trial.pure_outcome(module, x)
        if not trial.agree(ours, theirs, trial.FLOAT32_TOLERANCE):
            return False
        if not trial.gradients_agree(ours, theirs, [x, *module.parameters()]):
            return False
    return True


def _find_dtypes(module: nn.Module, width: int) -> dict[tuple[object, ...], torch.dtype]:
    found = {}
    for weight_dtype in DTYPE_CODES:
        copy = _with_random_parameters(module, weight_dtype)
        for is_autocast, dtype in itertools.product((False, True), DTYPE_CODES):
            x = trial.noise(1, width).to(dtype)
            with torch.no_grad(), torch.autocast("cpu", enabled=is_autocast):
                try:
                    result = trial.outcome(copy.forward, x)
                except Declined:
                    continue  # it will raise that for the user too
                if result.dtype in DTYPE_CODES:
                    found[_situation(x, _parameters(copy)[0])] = result.dtype
    return found


def recognise(module: nn.Module) -> Norm | None:
    """Any module with an eps, and with no state but a row of weights and one of biases."""
    names = {name for name, _ in module.named_parameters()}
    eps_names = [n for n, v in vars(module).items() if type(v) is float and 0 < v < _MAX_EPS]
    is_one_op = type(module).forward in _ONE_OP
    has_weight = names in ({"weight"}, {"weight", "bias"})
    if module._modules or module._buffers or not (has_weight or is_one_op) or not eps_names:
        return None
    if len(_shape(module)) != 1:
        return None
    (width,), copy = _shape(module), _with_random_parameters(module, torch.float32)
    for choice in itertools.product(eps_names, (False, True), (False, True)):
        norm = Norm(*choice)
        if _matches(norm, copy, width):
            norm.dtypes = _find_dtypes(module, width)
            return norm
    raise Declined(trial.DIFFERS)
