"""Ops as functions: `ampkit.sum(x)` beside `x.sum()`."""

from ampkit import _joining, _pointwise
from ampkit._tensor import Tensor

abs = Tensor.abs
add = Tensor.add
amax = Tensor.amax
argmax = Tensor.argmax
bmm = Tensor.bmm
cat = _joining.cat
chunk = Tensor.chunk
clone = Tensor.clone
div = Tensor.div
eq = Tensor.eq
exp = Tensor.exp
flatten = Tensor.flatten
ge = Tensor.ge
gt = Tensor.gt
is_floating_point = Tensor.is_floating_point
le = Tensor.le
log = Tensor.log
log_softmax = Tensor.log_softmax
lt = Tensor.lt
masked_fill = Tensor.masked_fill
matmul = Tensor.matmul
max = Tensor.max
maximum = Tensor.maximum
mean = Tensor.mean
minimum = Tensor.minimum
mm = Tensor.mm
mul = Tensor.mul
narrow = Tensor.narrow
ne = Tensor.ne
neg = Tensor.neg
numel = Tensor.numel
permute = Tensor.permute
pow = Tensor.pow
relu = Tensor.relu
reshape = Tensor.reshape
sigmoid = Tensor.sigmoid
softmax = Tensor.softmax
split = Tensor.split
sqrt = Tensor.sqrt
squeeze = Tensor.squeeze
stack = _joining.stack
sub = Tensor.sub
sum = Tensor.sum
t = Tensor.t
tanh = Tensor.tanh
transpose = Tensor.transpose
unbind = Tensor.unbind
unsqueeze = Tensor.unsqueeze
where = _pointwise.where


def is_tensor(obj: object) -> bool:
    return isinstance(obj, Tensor)
