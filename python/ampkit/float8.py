"""Training linear layers in float8, under torchao's names.

config = Float8LinearConfig.from_recipe_name("rowwise")
model = convert_to_float8_training(model, config=config)
"""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Any

from ampkit._conversion import LayerFilter, convert_linear_layers, sharing_members
from ampkit._core import Handle, c_string, check, dtypes, ffi, lib, new_options
from ampkit._core.dtypes import dtype as DType
from ampkit._core.dtypes import dtype_code, dtype_from_code
from ampkit._tensor.base import handle_of, optional_handle, wrap
from ampkit._tensor.tensor import Tensor
from ampkit.nn import Linear, Module

__all__ = [
    "CastConfig",
    "Float8GemmConfig",
    "Float8Linear",
    "Float8LinearConfig",
    "Float8LinearRecipeName",
    "ScalingGranularity",
    "ScalingType",
    "cast",
    "convert_to_float8_training",
    "linear",
    "quantize",
    "scaled_matmul",
]


class _ConfigError(ValueError, AssertionError):
    """A ValueError, which code that was written for torchao catches too."""


def _check_config(status: int) -> None:
    try:
        check(status)
    except ValueError as error:
        raise _ConfigError(*error.args) from None


class ScalingType(enum.Enum):
    """Whether an operand is cast with a scale from its own values, or is not cast."""

    DYNAMIC = "dynamic"
    DISABLED = "disabled"


class ScalingGranularity(enum.Enum):
    """Whether an operand has one scale, or one for each row or column."""

    TENSORWISE = "tensorwise"
    AXISWISE = "axiswise"


class Float8LinearRecipeName(enum.Enum):
    """The recipes that `Float8LinearConfig.from_recipe_name` takes."""

    TENSORWISE = "tensorwise"
    ROWWISE = "rowwise"
    ROWWISE_WITH_GW_HP = "rowwise_with_gw_hp"


_SCALINGS = {
    (ScalingType.DISABLED, ScalingGranularity.TENSORWISE): lib.AMP_SCALING_DISABLED,
    (ScalingType.DYNAMIC, ScalingGranularity.TENSORWISE): lib.AMP_SCALING_TENSORWISE,
    (ScalingType.DYNAMIC, ScalingGranularity.AXISWISE): lib.AMP_SCALING_AXISWISE,
}

# Each tensor's two operands, as amp_float8_config names them.
_OPERANDS = {
    "input": "input_for_grad_weight",
    "weight": "weight_for_grad_input",
    "grad_output": "grad_output_for_grad_weight",
}
_SIX_OPERANDS = (*_OPERANDS, *_OPERANDS.values())


@dataclass(frozen=True)
class CastConfig:
    """How one operand goes to float8. The default dtype is e4m3fn, and e5m2 for a gradient."""

    scaling_type: ScalingType = ScalingType.DYNAMIC
    scaling_granularity: ScalingGranularity = ScalingGranularity.TENSORWISE
    target_dtype: DType | None = None

    def __post_init__(self) -> None:
        if (self.scaling_type, self.scaling_granularity) not in _SCALINGS:
            raise _ConfigError(
                f"{self.scaling_type!r} with {self.scaling_granularity!r} is no scaling: give a "
                "ScalingType and a ScalingGranularity, and AXISWISE only with DYNAMIC"
            )
        dtype = self.target_dtype
        if dtype is not None and not (isinstance(dtype, DType) and "float8" in dtype._name):
            raise _ConfigError(f"target_dtype must be one of ampkit's float8 types, not {dtype!r}")


def _read_operand(operand: Handle) -> CastConfig:
    scaling = next(pair for pair, code in _SCALINGS.items() if code == operand.scaling)
    return CastConfig(*scaling, dtype_from_code(operand.dtype))


@dataclass(frozen=True)
class Float8GemmConfig:
    """Accepted for torchao's sake. ampkit always sums in fp32."""

    use_fast_accum: bool = False


@dataclass(frozen=True)
class Float8LinearConfig:
    """A layer's six casts. One that is None follows the same tensor's other.

    `emulate` asks for the exact matmul mode. `keep_input_in_float8` saves the input for backward
    in float8. The gemm configurations, `pad_inner_dim`, `enable_fsdp_float8_all_gather` and
    `force_recompute_fp8_weight_in_bwd` are accepted for torchao's sake, and change nothing.
    """

    cast_config_input: CastConfig = CastConfig()
    cast_config_input_for_grad_weight: CastConfig | None = None
    cast_config_weight: CastConfig = CastConfig()
    cast_config_weight_for_grad_input: CastConfig | None = None
    cast_config_grad_output: CastConfig = CastConfig()
    cast_config_grad_output_for_grad_weight: CastConfig | None = None
    gemm_config_output: Float8GemmConfig = Float8GemmConfig(use_fast_accum=True)
    gemm_config_grad_input: Float8GemmConfig = Float8GemmConfig()
    gemm_config_grad_weight: Float8GemmConfig = Float8GemmConfig()
    enable_fsdp_float8_all_gather: bool = False
    pad_inner_dim: bool = False
    emulate: bool = False
    force_recompute_fp8_weight_in_bwd: bool = False
    round_scales_to_power_of_2: bool = False
    keep_input_in_float8: bool = False

    def __post_init__(self) -> None:
        for first, second in _OPERANDS.items():
            if self._cast_for(second) is None:
                object.__setattr__(self, f"cast_config_{second}", self._cast_for(first))
        config = self._for_c()
        _check_config(lib.amp_float8_config_check(config))
        for name in _SIX_OPERANDS:  # with the default dtypes filled in
            object.__setattr__(self, f"cast_config_{name}", _read_operand(getattr(config, name)))

    def _cast_for(self, operand: str) -> Any:
        return getattr(self, f"cast_config_{operand}")

    def _for_c(self) -> Handle:
        config = new_options(
            "amp_float8_config",
            matmul=lib.AMP_MATMUL_EXACT if self.emulate else lib.AMP_MATMUL_DEFAULT,
            power_of_two_scales=bool(self.round_scales_to_power_of_2),
            keep_input_in_float8=bool(self.keep_input_in_float8),
        )
        for name in _SIX_OPERANDS:
            how, operand = self._cast_for(name), getattr(config, name)
            if not isinstance(how, CastConfig):
                raise TypeError(f"cast_config_{name} must be a CastConfig, not {how!r}")
            operand.scaling = _SCALINGS[how.scaling_type, how.scaling_granularity]
            if how.target_dtype is not None:
                operand.dtype = dtype_code(how.target_dtype)
        return config

    @staticmethod
    def from_recipe_name(recipe_name: Float8LinearRecipeName | str) -> Float8LinearConfig:
        """To change a recipe, use `dataclasses.replace`."""
        name = recipe_name.value if isinstance(recipe_name, enum.Enum) else recipe_name
        config = new_options("amp_float8_config")
        _check_config(lib.amp_float8_config_set_recipe(config, c_string(name, "a recipe's name")))
        casts: dict[str, Any] = {
            f"cast_config_{operand}": _read_operand(getattr(config, operand))
            for operand in _SIX_OPERANDS
        }
        return Float8LinearConfig(**casts, round_scales_to_power_of_2=config.power_of_two_scales)


def _casts_of(config: Float8LinearConfig) -> list[object]:
    return [*map(config._cast_for, _SIX_OPERANDS), config.round_scales_to_power_of_2]


def _or_default(config: Float8LinearConfig | None) -> Float8LinearConfig:
    if not isinstance(config, Float8LinearConfig | None):
        raise TypeError(
            f"config must be a Float8LinearConfig, such as from_recipe_name gives, not {config!r}"
        )
    return config or Float8LinearConfig()


def linear(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    config: Float8LinearConfig | None = None,
) -> Tensor:
    """`nn.functional.linear`, with its three matmuls in float8."""
    operands = handle_of(input), handle_of(weight), optional_handle(bias)
    return wrap(lib.amp_float8_linear(*operands, _or_default(config)._for_c()))


class Float8Linear(Linear):
    """An `nn.Linear` whose three matmuls have float8 operands."""

    def __init__(self, *args: Any, config: Float8LinearConfig | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.config = _or_default(config)

    @classmethod
    def from_float(cls, mod: Linear, config: Float8LinearConfig | None = None) -> Float8Linear:
        """A layer that shares the parameters of `mod`."""
        layer = sharing_members(cls, mod)
        layer.config = _or_default(config)
        return layer

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias, self.config)

    def extra_repr(self) -> str:
        casts = _casts_of(self.config)
        names = (each.value for each in Float8LinearRecipeName)
        same = (n for n in names if _casts_of(Float8LinearConfig.from_recipe_name(n)) == casts)
        return f"{super().extra_repr()}, recipe={next(same, 'custom')}"


def convert_to_float8_training(
    module: Module,
    *,
    module_filter_fn: LayerFilter | None = None,
    config: Float8LinearConfig | None = None,
) -> Module:
    """Replaces each `nn.Linear` that the filter accepts, given the layer and its qualified name.

    It works in place and returns `module`, unless that is itself a linear layer. Parameters are
    shared, so optimizers and checkpoints carry over.
    """
    config = _or_default(config)
    return convert_linear_layers(
        module,
        module_filter_fn,
        "float8",
        lambda layer: Float8Linear.from_float(layer, config),
        fuses_with_loss=False,
    )


def cast(input: Tensor, dtype: DType, *, saturate: bool) -> Tensor:
    """`input.to(dtype)`, with overflow to the largest value, or else to inf or NaN."""
    return wrap(lib.amp_float8_cast(handle_of(input), dtype_code(dtype), bool(saturate)))


def quantize(
    input: Tensor,
    dtype: DType = dtypes.float8_e4m3fn,
    *,
    block: tuple[int, int] = (0, 0),
    round_scales_to_power_of_2: bool = False,
) -> tuple[Tensor, Tensor]:
    """The dynamic cast. Returns `values` and `scales`, and `input` is near their quotient.

    A `block` of rows by columns shares a scale, and 0 means all: (1, 0) is a row, (0, 1) a column.
    """
    block_rows, block_cols = block
    options = new_options(
        "amp_float8_quantize_options",
        block_rows=block_rows,
        block_cols=block_cols,
        dtype=dtype_code(dtype),
        power_of_two_scales=bool(round_scales_to_power_of_2),
    )
    scales = ffi.new("amp_tensor **")
    values = wrap(lib.amp_float8_quantize(handle_of(input), options, scales))
    return values, wrap(scales[0])


def scaled_matmul(
    a: Tensor, a_scales: Tensor, b: Tensor, b_scales: Tensor, out_dtype: DType | None = None
) -> Tensor:
    """`(a / a_scales) @ (b / b_scales)` for what `quantize` gives, by default in float32."""
    operands = map(handle_of, (a, a_scales, b, b_scales))
    return wrap(lib.amp_scaled_matmul(*operands, dtype_code(out_dtype)))
