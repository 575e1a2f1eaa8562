"""Ops as functions: `ampkit.sum(x)` beside `x.sum()`."""

from ampkit._tensor import Tensor

add = Tensor.add
argmax = Tensor.argmax
clone = Tensor.clone
div = Tensor.div
flatten = Tensor.flatten
is_floating_point = Tensor.is_floating_point
matmul = Tensor.matmul
mean = Tensor.mean
mm = Tensor.mm
mul = Tensor.mul
narrow = Tensor.narrow
neg = Tensor.neg
numel = Tensor.numel
relu = Tensor.relu
reshape = Tensor.reshape
squeeze = Tensor.squeeze
sub = Tensor.sub
sum = Tensor.sum
t = Tensor.t
transpose = Tensor.transpose
unsqueeze = Tensor.unsqueeze


def is_tensor(obj: object) -> bool:
    return isinstance(obj, Tensor)
