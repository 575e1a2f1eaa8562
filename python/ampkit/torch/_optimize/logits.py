"""Logits that are computed only if something other than their cross-entropy reads them."""

import functools
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

from ampkit.torch._kernel import Declined, hidden_from_compiler
from ampkit.torch._optimize import linear, trial
from ampkit.torch._optimize.functions import wants_gradient
from ampkit.torch._optimize.loss import KIND, Head, Use, cross_entropy, current_use
from ampkit.torch._optimize.projections import Projections
from ampkit.torch._optimize.replacement import Replacement, has_hooks, replacement_of
from ampkit.torch._report import left, taken

_aten = torch.ops.aten
# These reach a tensor's memory without an op.
_READERS = frozenset(
    getattr(Tensor, name)
    for name in (
        *("__array__", "__deepcopy__", "__dlpack__", "__format__", "__reduce_ex__", "__repr__"),
        *("data_ptr", "numpy", "storage", "tolist", "untyped_storage"),
    )
)


class Logits(Tensor):
    """To autograd it is the layer's result. It gets its memory at the first op that needs that."""

    _head: Head
    _compute: Callable[[], Tensor]
    """The same values in new memory."""
    _memory: Callable[[], Tensor]
    """Its own, which a view shares with its base."""

    @staticmethod
    def _new(
        head: Head,
        shape: tuple[int, ...],
        dtype: torch.dtype,
        compute: Callable[[], Tensor],
        memory: Callable[[], Tensor] | None = None,
    ) -> "Logits":
        logits = Tensor._make_wrapper_subclass(Logits, shape, dtype=dtype, device=head.x.device)
        logits._head, logits._compute = head, compute
        logits._memory = functools.cache(memory or compute)
        head.use.logits.append(weakref.ref(logits))
        return logits

    def _values(self) -> Tensor:
        self._head.use.is_read = True
        with torch.inference_mode(False):
            return self._memory()

    def _deferred(self, op: Any, *arguments: Any, **keywords: Any) -> "Logits | None":
        """The ops on the way to a loss: a view that keeps each row whole, and a cast to float32."""
        head, compute, memory = self._head, self._compute, self._memory
        if head.use.is_read or not torch.is_grad_enabled():
            return None
        if op is _aten.view.default:
            shape = torch.empty(self.shape, device="meta").view(*arguments).shape
            if shape[-1:] == self.shape[-1:]:
                views = (lambda: compute().view(shape)), (lambda: memory().view(shape))
                return self._new(head, shape, self.dtype, *views)
        if op is _aten._to_copy.default and keywords == {"dtype": torch.float32}:
            return self._new(head, self.shape, torch.float32, lambda: compute().float())
        return None

    @classmethod
    @hidden_from_compiler
    def __torch_dispatch__(  # type: ignore[override]
        cls, op: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if isinstance(args[0], Logits):
            deferred = args[0]._deferred(op, *args[1:], **kwargs)
            if deferred is not None:
                return deferred
        arguments, keywords = tree_map_only(Logits, Logits._values, (args, kwargs))
        result = op(*arguments, **keywords)
        if torch.Tag.inplace_view in op.tags:
            return return_and_correct_aliasing(op, args, kwargs, result)
        return result

    @classmethod
    @hidden_from_compiler
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        with torch._C.DisableTorchFunctionSubclass():
            logits = args[0] if args and isinstance(args[0], Logits) else None
            if logits is not None and func is F.cross_entropy:
                try:
                    loss = cross_entropy(logits._head, *args, **kwargs)
                except Declined as reason:
                    left[KIND, str(reason)] += 1
                else:
                    taken[KIND] += 1
                    return loss
            elif logits is not None and func in _READERS:
                values = logits._values().detach().requires_grad_(logits.requires_grad)
                return func(values, *args[1:], **kwargs)
            elif func is Tensor.register_hook or func is torch.autograd.grad:
                for each in tree_leaves((args, kwargs)):
                    if isinstance(each, Logits):
                        each._head.use.is_watched = True
            return func(*args, **kwargs)


class _Defer(Projections):
    """One projection, with the usual backward."""

    @staticmethod
    def forward(  # type: ignore[override]
        ctx: Any, head: Head, x: Tensor, weight: Tensor, bias: Tensor | None
    ) -> Tensor:
        Projections.remember(ctx, [head.mode], x, weight, bias)
        return Logits._new(head, (*x.shape[:-1], len(weight)), x.dtype, head.logits)


_apply: Any = _Defer.apply


def _defer(use: Use, kind: linear.LinearKind, module: nn.Module, x: Tensor) -> Tensor:
    layer = kind.layer(module, x)
    weight, bias, _ = layer.base
    if layer.adapter or has_hooks(module) or not wants_gradient(x, weight, bias):
        return linear.run_layers(x, [layer])[0]
    head = Head.of(x, layer.base, layer.dtype, use)
    logits: Tensor = _apply(head, head.x, weight, bias)
    return logits


@contextmanager
def _deferring(head: Any) -> Iterator[None]:
    use = Use(getattr(head, "weight", None))
    token = current_use.set(use)
    try:
        with linear.routed({id(head): functools.partial(_defer, use)}):
            yield
    finally:
        current_use.reset(token)


class LanguageModel(Replacement):
    """A model that is given labels. Its own code computes the loss, from deferred logits."""

    kind = "language model"
    min_inference_elements = None
    takes_tensors: ClassVar[bool] = False

    def run(self, module: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if keywords.get("labels") is None:
            raise Declined("it is given no labels")
        with _deferring(module.get_output_embeddings()):
            return type(module).forward(module, *arguments, **keywords)


def _check(head: nn.Module, width: int) -> None:
    ours, theirs = trial.stand_in(head, replaced=True), trial.stand_in(head)
    x = trial.noise(2, width).to(next(head.parameters()).dtype).requires_grad_()
    labels = torch.zeros(2, dtype=torch.int64, device="cpu")
    with torch.autocast("cpu", torch.bfloat16), _deferring(ours):
        both = [trial.outcome(side, x) for side in (ours, theirs)]
        with torch.no_grad():
            mine, other = (F.cross_entropy(logits, labels)[None] for logits in both)
    if not trial.agree(mine, other, trial.BFLOAT16_TOLERANCE):
        raise Declined(trial.DIFFERS)


def recognise(module: Any) -> LanguageModel | None:
    # On the class, since a wrapper such as PEFT's passes on what it lacks.
    if not hasattr(type(module), "get_output_embeddings"):
        return None
    head = trial.outcome(module.get_output_embeddings)
    if not isinstance(head, nn.Module):
        return None
    replacement = replacement_of(head)
    if not isinstance(replacement, linear.Linear):
        raise Declined("its output layer is not a plain linear one")
    _check(head, replacement.width(head, 1))
    return LanguageModel()
