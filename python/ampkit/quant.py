"""Recipes, which train linear layers in 8 bits or fewer, and block-scaled tensors.

model = quant.convert(model, "int8")
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ampkit._conversion import LayerFilter, convert_linear_layers, sharing_members
from ampkit._core import c_string, check, ffi, lib, new_options, text
from ampkit._core.dtypes import dtype as DType
from ampkit._core.dtypes import dtype_code
from ampkit._tensor.base import handle_of, optional_handle, wrap
from ampkit._tensor.tensor import Tensor
from ampkit.nn import Linear, Module
from ampkit.nn.functional import _fused_loss

__all__ = [
    "RECIPES",
    "QuantizedTensor",
    "RecipeLinear",
    "convert",
    "linear",
    "linear_cross_entropy",
    "quantize",
]


def _recipe_names() -> tuple[str, ...]:
    names: list[str] = []
    while name := lib.amp_recipe_name(len(names)):
        names.append(text(name))
    return tuple(names)


RECIPES = _recipe_names()


def _checked(recipe: str) -> str:
    if recipe not in RECIPES:
        raise ValueError(f"{recipe!r} is no recipe; there are {', '.join(RECIPES)}")
    return recipe


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None, *, recipe: str) -> Tensor:
    """`nn.functional.linear`, with a recipe."""
    operands = handle_of(input), handle_of(weight), optional_handle(bias)
    return wrap(lib.amp_recipe_linear(*operands, c_string(recipe, "a recipe's name")))


def linear_cross_entropy(
    input: Tensor, linear_weight: Tensor, target: Tensor, *, recipe: str, **keywords: Any
) -> Tensor:
    """`nn.functional.linear_cross_entropy`, with its keywords, with an int8 recipe."""
    name = c_string(recipe, "a recipe's name")
    return _fused_loss(
        lambda *operands: lib.amp_recipe_linear_cross_entropy(*operands, name),
        input,
        linear_weight,
        target,
        **keywords,
    )


class RecipeLinear(Linear):
    """An `nn.Linear` whose matmuls follow a recipe. `convert` makes these."""

    def __init__(self, *args: Any, recipe: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.recipe = _checked(recipe)

    @classmethod
    def from_float(cls, mod: Linear, recipe: str) -> RecipeLinear:
        """A layer that shares the parameters of `mod`."""
        layer = sharing_members(cls, mod)
        layer.recipe = _checked(recipe)
        return layer

    def forward(self, input: Tensor, target: Tensor | None = None, **loss_options: Any) -> Tensor:
        """With a `target`, an int8 layer gives its `linear_cross_entropy`."""
        if target is None:
            return linear(input, self.weight, self.bias, recipe=self.recipe)
        return linear_cross_entropy(
            input, self.weight, target, linear_bias=self.bias, recipe=self.recipe, **loss_options
        )

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, recipe={self.recipe}"


def convert(module: Module, recipe: str, *, module_filter_fn: LayerFilter | None = None) -> Module:
    """Gives the recipe to each `nn.Linear` that the filter accepts, given the layer and its name.

    It works in place and returns `module`, unless that is itself a linear layer. Parameters are
    shared, so optimizers and checkpoints carry over.
    """
    return convert_linear_layers(
        module,
        module_filter_fn,
        _checked(recipe),
        lambda layer: RecipeLinear.from_float(layer, recipe),
        fuses_with_loss=recipe.startswith("int8"),
    )


@dataclass(frozen=True, eq=False)
class QuantizedTensor:
    """Codes, and a scale for each `block` of rows by columns. `cols` is the last dimension of the
    tensor, since 4-bit codes are two to a byte. Only NVFP4 has a `tensor_scale`."""

    format: str
    codes: Tensor
    scales: Tensor
    block: tuple[int, int]
    cols: int
    tensor_scale: Tensor | None = None

    def dequantize(self, dtype: DType | None = None) -> Tensor:
        """The elements, by default in float32."""
        name = ffi.new("char[]", c_string(self.format, "a format's name"))
        block_rows, block_cols = self.block
        fields = {
            "size": ffi.sizeof("amp_quantized"),
            "format": name,
            "codes": handle_of(self.codes),
            "scales": handle_of(self.scales),
            "tensor_scale": optional_handle(self.tensor_scale),
            "block_rows": block_rows,
            "block_cols": block_cols,
            "cols": self.cols,
        }
        return wrap(lib.amp_dequantize(ffi.new("amp_quantized *", fields), dtype_code(dtype)))


_SCALE_MODES = {
    "rceil": lib.AMP_SCALE_RCEIL,
    "floor": lib.AMP_SCALE_FLOOR,
    "ceil": lib.AMP_SCALE_CEIL,
    "even": lib.AMP_SCALE_EVEN,
}


def quantize(
    input: Tensor,
    format: str,
    *,
    dtype: DType | None = None,
    block: tuple[int, int] | None = None,
    scale_mode: str = "rceil",
    round_scales_to_power_of_2: bool = False,
) -> QuantizedTensor:
    """Quantizes to "float8", "mxfp8", "nvfp4" or "int8", with codes of `dtype`.

    A `block` of rows by columns shares a scale, and a side of 0 means all. `scale_mode` is for
    MXFP8, and `round_scales_to_power_of_2` for float8.
    """
    if scale_mode not in _SCALE_MODES:
        raise ValueError(f"scale_mode must be one of {', '.join(_SCALE_MODES)}, not {scale_mode!r}")
    name = ffi.new("char[]", c_string(format, "a format's name"))
    options = new_options(
        "amp_quantize_options",
        format=name,
        dtype=dtype_code(dtype),
        scale_mode=_SCALE_MODES[scale_mode],
        power_of_two_scales=bool(round_scales_to_power_of_2),
    )
    if block is not None:
        options.block_rows, options.block_cols = block
    made = ffi.new("amp_quantized *")
    check(lib.amp_quantize(handle_of(input), options, made, ffi.sizeof("amp_quantized")))
    return QuantizedTensor(
        format,
        wrap(made.codes),
        wrap(made.scales),
        (made.block_rows, made.block_cols),
        made.cols,
        None if lib.amp_is_none(made.tensor_scale) else wrap(made.tensor_scale),
    )
