"""Rows for convolution, pooling and batch normalisation; see op_table.py."""

from op_table import F, Positive, Row


def conv(name, x, weight, bias=True, **settings):
    inputs = [x, weight, weight[:1]] if bias else [x, weight]
    return Row(f"conv2d {name}", lambda t, *tensors: F(t).conv2d(*tensors, **settings), inputs)


def pool(op, name, x, *settings, **named):
    return Row(f"{op} {name}", lambda t, x: getattr(F(t), op)(x, *settings, **named), [x])


def normalise(name, x, channels_last=False):
    def call(t, x, weight, bias):
        x = x.transpose(1, 3).transpose(2, 3) if channels_last else x
        return F(t).batch_norm(x, None, None, weight, bias, training=True)

    channels = (x[-1 if channels_last else 1],)
    return Row(f"batch_norm {name}", call, [x, channels, channels])


CONVOLUTIONS = [
    conv("plain", (2, 3, 6, 7), (5, 3, 3, 3)),
    conv("one image", (3, 6, 7), (5, 3, 2, 3), bias=False, padding=1),
    conv("many pixels", (3, 17, 15, 14), (18, 17, 3, 3), padding=1),
    conv("one channel", (2, 1, 9, 9), (8, 1, 3, 3), padding=1),
    conv("1x1", (3, 20, 9, 11), (7, 20, 1, 1)),
    conv("1x1 stride", (2, 20, 4, 5), (7, 20, 1, 1), stride=2),
    conv("stride", (2, 3, 9, 11), (4, 3, 3, 4), stride=(2, 3), padding=(1, 2)),
    conv("dilation", (2, 3, 9, 11), (4, 3, 3, 2), dilation=(2, 3), stride=(2, 2), padding=3),
    conv("groups", (2, 6, 5, 5), (9, 2, 3, 3), groups=3, padding=1),
    conv("depthwise", (2, 11, 7, 6), (11, 1, 3, 3), groups=11, padding=1, stride=2),
    conv("depthwise doubled", (2, 3, 5, 5), (6, 1, 3, 3), groups=3),
    conv("same", (2, 3, 5, 6), (4, 3, 3, 5), padding="same", dilation=(2, 1)),
]

POOLS = [
    pool("max_pool2d", "plain", (2, 16, 6, 7), 2),
    pool("max_pool2d", "one image", (3, 7, 7), 3, 2, 1),
    pool("max_pool2d", "dilation", (2, 5, 9, 8), (3, 2), (1, 2), 1, 2, ceil_mode=True),
    pool("avg_pool2d", "plain", (2, 16, 6, 7), 2),
    pool("avg_pool2d", "padding counted", (2, 3, 8, 7), 3, 2, 1, ceil_mode=True),
    pool("avg_pool2d", "padding not counted", (2, 3, 8, 7), 3, 2, 1, True, False),
    pool("avg_pool2d", "divisor", (3, 5, 7), (2, 3), 1, divisor_override=4),
]

NORMS = [
    normalise("of images", (4, 5, 3, 3)),
    normalise("channels last", (4, 3, 3, 10), channels_last=True),
    normalise("of features", (16, 11)),
    Row(
        "batch_norm in evaluation",
        lambda t, x, mean, var, weight: F(t).batch_norm(x, mean.detach(), var.detach(), weight),
        [(3, 5, 4), (5,), Positive((5,)), (5,)],
    ),
]
