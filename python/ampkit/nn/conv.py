"""The layers of convolutional networks."""

from typing import ClassVar

from ampkit._core import lib, own
from ampkit._core.devices import DeviceLike
from ampkit._core.dtypes import dtype as DType
from ampkit._core.fixed import Fixed
from ampkit._tensor.base import read_list
from ampkit._tensor.tensor import Tensor
from ampkit.nn import functional as F
from ampkit.nn._conv_functional import Size2, batch_norm_options, conv_options, pair
from ampkit.nn.layers import Norm, WeightedLayer, adopt_parameters
from ampkit.nn.module import Module
from ampkit.nn.parameter import Parameter


def _settings(layer: Module, *names: str) -> str:
    return ", ".join(f"{name}={getattr(layer, name)!r}" for name in names)


class Conv2d(WeightedLayer):
    """Applies `functional.conv2d` with a weight and a bias of its own. Padding is always zeros."""

    padding_mode = Fixed("zeros")

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size2,
        stride: Size2 = 1,
        padding: Size2 | str = 0,
        dilation: Size2 = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size = pair(kernel_size, "kernel_size")
        self.stride, self.dilation = pair(stride, "stride"), pair(dilation, "dilation")
        self.padding = padding if isinstance(padding, str) else pair(padding, "padding")
        self.padding_mode = padding_mode
        options = conv_options(stride, padding, dilation, groups)
        layer = lib.amp_nn_conv2d(in_channels, out_channels, *self.kernel_size, bool(bias), options)
        adopt_parameters(self, layer, device, dtype)
        if not bias:
            self.register_parameter("bias", None)

    def forward(self, input: Tensor) -> Tensor:
        return F.conv2d(
            input, self.weight, self.bias, self.stride, self.padding, self.dilation, self.groups
        )

    def extra_repr(self) -> str:
        settings = _settings(self, "kernel_size", "stride", "padding", "dilation", "groups")
        return f"{self.in_channels}, {self.out_channels}, {settings}, bias={self.bias is not None}"


class MaxPool2d(Module):
    """Applies `functional.max_pool2d`."""

    def __init__(
        self,
        kernel_size: Size2,
        stride: Size2 | None = None,
        padding: Size2 = 0,
        dilation: Size2 = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__()
        self.kernel_size, self.stride = kernel_size, stride or kernel_size
        self.padding, self.dilation = padding, dilation
        self.return_indices, self.ceil_mode = return_indices, ceil_mode

    def forward(self, input: Tensor) -> Tensor:
        window = self.kernel_size, self.stride, self.padding, self.dilation
        return F.max_pool2d(input, *window, self.ceil_mode, self.return_indices)

    def extra_repr(self) -> str:
        return _settings(self, "kernel_size", "stride", "padding", "dilation", "ceil_mode")


class AvgPool2d(Module):
    """Applies `functional.avg_pool2d`."""

    def __init__(
        self,
        kernel_size: Size2,
        stride: Size2 | None = None,
        padding: Size2 = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size, self.stride = kernel_size, stride or kernel_size
        self.padding, self.ceil_mode = padding, ceil_mode
        self.count_include_pad, self.divisor_override = count_include_pad, divisor_override

    def forward(self, input: Tensor) -> Tensor:
        window = self.kernel_size, self.stride, self.padding, self.ceil_mode
        return F.avg_pool2d(input, *window, self.count_include_pad, self.divisor_override)

    def extra_repr(self) -> str:
        return _settings(self, "kernel_size", "stride", "padding")


class _BatchNorm(Norm):
    _INPUT_DIMS: ClassVar[tuple[int, ...]]
    weight: Parameter | None
    bias: Parameter | None
    running_mean: Tensor | None
    running_var: Tensor | None
    num_batches_tracked: Tensor | None

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = bool(affine), bool(track_running_stats)
        options = batch_norm_options(
            momentum, eps, affine=self.affine, track_running_stats=self.track_running_stats
        )
        layer = own(lib.amp_nn_batch_norm(num_features, options))
        state = read_list(lib.amp_module_get_state(layer))
        for name in ("weight", "bias"):
            self.register_parameter(name, None)
        for name in ("running_mean", "running_var", "num_batches_tracked"):
            self.register_buffer(name, state.get(name))
        adopt_parameters(self, lib.amp_retain(layer), device, dtype)

    def reset_running_stats(self) -> None:
        """Sets the running mean and the count of batches to 0, and the variance to 1."""
        buffers = self.running_mean, self.running_var, self.num_batches_tracked
        for buffer, value in zip(buffers, (0, 1, 0), strict=True):
            if buffer is not None and self.track_running_stats:
                buffer.fill_(value)

    def reset_parameters(self) -> None:
        """Resets the running statistics, the weight and the bias."""
        self.reset_running_stats()
        if self.affine:
            super().reset_parameters()

    def forward(self, input: Tensor) -> Tensor:
        if input.ndim not in self._INPUT_DIMS:
            expected = " or ".join(f"{ndim}D" for ndim in self._INPUT_DIMS)
            raise ValueError(f"expected {expected} input (got {input.ndim}D input)")
        frozen = self.training and not self.track_running_stats
        return F.batch_norm(
            input,
            None if frozen else self.running_mean,
            None if frozen else self.running_var,
            self.weight,
            self.bias,
            self.training or self.running_mean is None,
            self.momentum,
            self.eps,
            num_batches_tracked=self.num_batches_tracked,
        )

    def extra_repr(self) -> str:
        settings = _settings(self, "eps", "momentum", "affine", "track_running_stats")
        return f"{self.num_features}, {settings}"


class BatchNorm1d(_BatchNorm):
    """Batch norm on `[batch, channels]` or `[batch, channels, length]`."""

    _INPUT_DIMS = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Batch norm on `[batch, channels, height, width]`."""

    _INPUT_DIMS = (4,)


class BatchNorm3d(_BatchNorm):
    """Batch norm on `[batch, channels, depth, height, width]`."""

    _INPUT_DIMS = (5,)
