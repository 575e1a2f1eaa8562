"""AdamW for PyTorch on amp_raw_adamw, with 32-bit or 8-bit moments. It needs no `enable()`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor
from torch.optim.adamw import adamw as pytorch_adamw
from torch.optim.optimizer import ParamsT

from ampkit._core import Handle, check, ffi, lib, new_options
from ampkit.torch._buffers import DTYPE_CODES, follow_thread_count, pointer

__all__ = ["AdamW"]

Group: TypeAlias = dict[str, Any]
State: TypeAlias = dict[str, Any]

_SCALES = "block_scales"
# For each `state_bits`, the state's tensors in the order of an amp_raw_adamw_parameter.
_SLOTS = {
    32: {"exp_avg": torch.float32, "exp_avg_sq": torch.float32},
    8: {"exp_avg_codes": torch.int8, "exp_avg_sq_codes": torch.uint8, _SCALES: torch.float32},
}
_OWN_OPTIONS = ("state_bits", "max_grad_norm", "stochastic_rounding", "rounding_seed")


class _Update(NamedTuple):
    parameter: Tensor
    grad: Tensor
    state: State
    group: Group


def _check_group(group: Group) -> None:
    if group["state_bits"] not in _SLOTS:
        raise ValueError(f"state_bits must be 32 or 8, not {group['state_bits']!r}")
    if not 0 <= group["max_grad_norm"] < torch.inf:
        raise ValueError(f"max_grad_norm must be finite and from 0, not {group['max_grad_norm']}")
    if group["differentiable"]:
        raise NotImplementedError("ampkit's AdamW is not differentiable")
    if group["amsgrad"] and group["state_bits"] == 8:
        raise NotImplementedError("state_bits=8 has no amsgrad")


def _kernel_takes(tensor: Tensor) -> bool:
    is_plain = type(tensor) in (Tensor, torch.nn.Parameter) or type(tensor.data) is Tensor
    return is_plain and tensor.is_cpu and tensor.dtype in DTYPE_CODES


def _shape_of_scales(parameter: Tensor) -> tuple[int, ...]:
    return -(-parameter.numel() // lib.AMP_ADAMW_BLOCK), lib.AMP_ADAMW_BLOCK_SCALES


def _check_width(state: State, state_bits: int) -> None:
    for bits, slots in _SLOTS.items():
        if bits != state_bits and not slots.keys().isdisjoint(state):
            raise ValueError(
                f"the state has {bits}-bit moments, and state_bits is {state_bits}; "
                f"go on with state_bits={bits}, or start with no state"
            )


def _settled_slots(
    state: State, parameter: Tensor, state_bits: int, dense: Callable[[Tensor], Tensor]
) -> list[Tensor]:
    """Makes the state, or brings it to the form that the kernel reads."""
    is_new, slots, own_shape = "step" not in state, [], parameter.shape
    for name, dtype in _SLOTS[state_bits].items():
        shape = _shape_of_scales(parameter) if name == _SCALES else own_shape
        held = torch.zeros(shape, dtype=dtype, device="cpu") if is_new else state[name]
        has_dtype = held.dtype is dtype
        if held.shape != shape or (state_bits == 8 and not has_dtype):
            raise ValueError(
                f"the state's {name} is {held.dtype} {list(held.shape)}, "
                f"and its parameter needs {dtype} {list(shape)}"
            )
        held = held if has_dtype and held.is_cpu else held.to("cpu", dtype)
        state[name] = held = dense(held)
        slots.append(held)
    if is_new:
        state["step"] = torch.zeros((), dtype=torch.float32, device="cpu")
    return slots


def _channels_last(tensor: Tensor) -> Tensor:
    return tensor.contiguous(memory_format=torch.channels_last)


def _c_group(group: Group) -> Handle:
    beta1, beta2 = group["betas"]
    return new_options(
        "amp_raw_adamw_group",
        lr=float(group["lr"]),
        weight_decay=float(group["weight_decay"]),
        beta1=float(beta1),
        beta2=float(beta2),
        eps=float(group["eps"]),
        maximize=bool(group["maximize"]),
        stochastic_rounding=bool(group["stochastic_rounding"]),
        rounding_seed=group["rounding_seed"],
    )


def _dense_arrays(update: _Update) -> list[Tensor]:
    """The weight and the gradient, or dense copies of them, and then the state."""
    parameter, bits = update.parameter, update.group["state_bits"]
    # Blocks of codes always follow the row-major order, so that a state fits any layout.
    keeps_layout = bits == 32 and parameter.dim() == 4 and not parameter.is_contiguous()
    dense: Callable[[Tensor], Tensor] = _channels_last if keeps_layout else Tensor.contiguous
    slots = _settled_slots(update.state, parameter, bits, dense)
    return [dense(parameter), dense(update.grad), *slots]


def _c_parameter(c_group: Handle, steps: Tensor, arrays: list[Tensor]) -> tuple[object, ...]:
    """An amp_raw_adamw_parameter. cffi fills a struct fastest from a tuple of its fields."""
    weight, grad, *slots = arrays
    return (
        c_group,
        weight.numel(),
        int(steps.item()),
        pointer(weight),
        pointer(grad),
        DTYPE_CODES[weight.dtype],
        DTYPE_CODES[grad.dtype],
        *map(pointer, slots),
    )


def _step_in_kernel(updates: list[_Update], loss_scale: float, max_grad_norm: float) -> None:
    groups = {id(each.group): each.group for each in updates}
    c_groups = {key: _c_group(group) for key, group in groups.items()}
    arrays = list(map(_dense_arrays, updates))
    fields = [
        _c_parameter(c_groups[id(each.group)], each.state["step"], dense)
        for each, dense in zip(updates, arrays, strict=True)
    ]
    options = new_options(
        "amp_raw_adamw_options", loss_scale=loss_scale, max_grad_norm=max_grad_norm
    )
    follow_thread_count()
    check(lib.amp_raw_adamw(ffi.new("amp_raw_adamw_parameter[]", fields), len(fields), options))

    changes_grads, written = loss_scale != 1 or max_grad_norm, []
    for each, (weight, grad, *slots) in zip(updates, arrays, strict=True):
        written += [_copied_back(each.parameter, weight), *slots]
        if changes_grads:
            written.append(_copied_back(each.grad, grad))
    torch.autograd.graph.increment_version(written)
    torch._foreach_add_([each.state["step"] for each in updates], 1)


def _copied_back(tensor: Tensor, dense: Tensor) -> Tensor:
    return tensor if dense is tensor else tensor.copy_(dense)


def _unscale_and_clip(updates: list[_Update], loss_scale: float, max_grad_norm: float) -> None:
    if loss_scale != 1:
        for each in updates:
            each.grad.mul_(1 / loss_scale)
    if max_grad_norm:
        torch.nn.utils.clip_grad_norm_([each.parameter for each in updates], max_grad_norm)


def _step_in_pytorch(parameter: Tensor, grad: Tensor, state: State, group: Group) -> None:
    names = ["exp_avg", "exp_avg_sq", *(["max_exp_avg_sq"] if group["amsgrad"] else [])]
    for name in names:
        state[name] = state[name].to(parameter) if name in state else torch.zeros_like(parameter)
    on_device = group["fused"] or group["capturable"]
    step = state.get("step", torch.zeros((), dtype=torch.float32, device="cpu"))
    state["step"] = step.to(parameter.device if on_device else "cpu")
    beta1, beta2 = group["betas"]
    passed_on = ("lr", "weight_decay", "eps", "amsgrad", "maximize", "foreach", "fused")
    pytorch_adamw(
        [parameter],
        [grad],
        [state["exp_avg"]],
        [state["exp_avg_sq"]],
        [state[name] for name in names[2:]],
        [state["step"]],
        has_complex=parameter.is_complex(),
        capturable=group["capturable"],
        beta1=beta1,
        beta2=beta2,
        **{name: group[name] for name in passed_on},
    )


@dataclass
class _Uncast:
    """Hides a tensor from `load_state_dict`, which would cast it to its parameter's dtype."""

    tensor: Tensor


class AdamW(torch.optim.AdamW):
    """PyTorch's AdamW, as one pass over each parameter that also unscales and clips.

    The moments are float32, or 8-bit codes with `state_bits=8`. With a `max_grad_norm` above 0, a
    step clips as `clip_grad_norm_` does. 16-bit parameters are rounded stochastically, with noise
    that follows from `rounding_seed` and the step, unless `stochastic_rounding` is off.

    PyTorch's own code steps what the kernel does not take: other devices and dtypes, tensor
    subclasses, and `amsgrad`. With `state_bits=8` those are errors.
    """

    _step_supports_amp_scaling = True  # so GradScaler sets `grad_scale` and `found_inf`

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float | Tensor, float | Tensor] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        state_bits: int = 32,
        max_grad_norm: float = 0,
        stochastic_rounding: bool = True,
        rounding_seed: int = 0,
    ) -> None:
        super().__init__(
            params,
            lr,
            betas,
            eps,
            weight_decay,
            amsgrad,
            maximize=maximize,
            foreach=foreach,
            capturable=capturable,
            differentiable=differentiable,
            fused=fused,
        )
        values = state_bits, max_grad_norm, stochastic_rounding, rounding_seed
        own = dict(zip(_OWN_OPTIONS, values, strict=True))
        self.defaults.update(own)
        for group in self.param_groups:
            group.update(own | group)
            _check_group(group)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Unscales, clips and updates each parameter that has a gradient."""
        with torch.enable_grad():
            loss = None if closure is None else closure()
        if not getattr(self, "found_inf", None):
            scale = getattr(self, "grad_scale", None)
            with torch.no_grad():
                self._update(1 if scale is None else float(scale))
        return loss

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def _update(self, loss_scale: float) -> None:
        limits = {group["max_grad_norm"] for group in self.param_groups}
        if len(limits) > 1:
            raise ValueError(f"all groups must have one max_grad_norm, not {sorted(limits)}")
        limit = limits.pop()
        for_kernel, for_pytorch = self._divide_parameters()
        if for_pytorch:  # the norm is of all gradients together
            _unscale_and_clip(for_kernel + for_pytorch, loss_scale, limit)
            loss_scale, limit = 1, 0
        if for_kernel:
            _step_in_kernel(for_kernel, loss_scale, limit)
        for each in for_pytorch:
            _step_in_pytorch(*each)

    def _divide_parameters(self) -> tuple[list[_Update], list[_Update]]:
        for_kernel, for_pytorch = [], []
        for group in self.param_groups:
            _check_group(group)
            for parameter in group["params"]:
                if (grad := parameter.grad) is None:
                    continue
                if grad.layout is not torch.strided:
                    raise RuntimeError("AdamW does not support sparse gradients")
                update = _Update(parameter, grad, self.state[parameter], group)
                _check_width(update.state, group["state_bits"])
                if _kernel_takes(parameter) and _kernel_takes(grad) and not group["amsgrad"]:
                    for_kernel.append(update)
                elif group["state_bits"] == 32:
                    for_pytorch.append(update)
                else:
                    raise NotImplementedError(
                        "state_bits=8 needs plain float32, bfloat16 or float16 tensors on the CPU, "
                        f"not a {parameter.dtype} {type(parameter).__name__} on {parameter.device}"
                    )
        return for_kernel, for_pytorch

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Copies the state, with its own dtypes. Its moments must have `state_bits`."""
        with (
            self.register_load_state_dict_pre_hook(_hide_from_casts),
            self.register_load_state_dict_post_hook(_reveal, prepend=True),
        ):
            super().load_state_dict(state_dict)


def _hide_from_casts(optimizer: torch.optim.Optimizer, saved: dict[str, Any]) -> dict[str, Any]:
    groups, state = list(saved["param_groups"]), dict(saved["state"])
    for number, (ours, theirs) in enumerate(zip(optimizer.param_groups, groups, strict=False)):
        # PyTorch's own AdamW saves none of these options.
        groups[number] = {name: ours[name] for name in _OWN_OPTIONS} | theirs
        groups[number]["state_bits"] = bits = ours["state_bits"]
        for key in state.keys() & theirs["params"]:
            _check_width(state[key], bits)
            state[key] = {
                name: _Uncast(value) if name in _SLOTS[bits] else _copied(value)
                for name, value in state[key].items()
            }
    return saved | {"param_groups": groups, "state": state}


def _copied(value: object) -> object:
    return value.clone() if isinstance(value, Tensor) else value


def _reveal(optimizer: torch.optim.Optimizer) -> None:
    for group in optimizer.param_groups:
        for parameter in group["params"]:
            state = optimizer.state.get(parameter, {})
            for name, value in state.items():
                if isinstance(value, _Uncast):
                    state[name] = value.tensor.to(parameter.device, copy=True)
