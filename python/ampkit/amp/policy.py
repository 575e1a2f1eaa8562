"""What autocast does with each op: asking, and changing it."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from ampkit._core import c_string, check, ffi, lib, read_struct, text
from ampkit._core.dtypes import dtype as DType
from ampkit._core.dtypes import dtype_from_code
from ampkit._core.region import Region
from ampkit.amp.autocast_mode import device_type_name
from ampkit.autograd.function import Function
from ampkit.nn.module import Module, c_identity

Op: TypeAlias = str | type[Function]
Policy: TypeAlias = Literal["none", "lower", "fp32", "fp32_set_dtype", "promote", "banned"]

_POLICIES: dict[Policy, int] = {
    "none": lib.AMP_POLICY_NONE,
    "lower": lib.AMP_POLICY_LOWER,
    "fp32": lib.AMP_POLICY_FP32,
    "fp32_set_dtype": lib.AMP_POLICY_FP32_SET_DTYPE,
    "promote": lib.AMP_POLICY_PROMOTE,
    "banned": lib.AMP_POLICY_BANNED,
}

# Written in other ops, they ask autocast what dtype to give.
_COMPOSED = ("nll_loss", "norm", "rsqrt", "std", "var")


def _op_name(op: Op) -> bytes:
    is_function = isinstance(op, type) and issubclass(op, Function)
    return c_string(op.__name__ if is_function else op, "an op's name")  # type: ignore[union-attr, arg-type]


def _function_names(base: type[Function] = Function) -> set[str]:
    kinds = base.__subclasses__()
    return {kind.__name__ for kind in kinds}.union(*map(_function_names, kinds))


def _is_pythons(op: Op) -> bool:
    """Whether it is a Function or a composed op, whose name C cannot check."""
    return not isinstance(op, str) or op in _COMPOSED or op in _function_names()


def register_policy(op: Op, policy: Policy, device_type: str | None = None) -> None:
    """Gives a Function, or any of that name, a policy on one device type or on all. Under autocast
    it then has its inputs cast as the policy says, and runs with autocast off."""
    if policy not in _POLICIES:
        raise ValueError(f"the policy must be one of {', '.join(_POLICIES)}, not {policy!r}")
    name = ffi.NULL if device_type is None else device_type_name(device_type)
    check(lib.amp_policy_register(_op_name(op), name, _POLICIES[policy]))


class override(Region):
    """A context manager and decorator that pins an op, by name, or all that a module computes to
    "fp32" or to "lower", the low dtype. It applies wherever autocast is on. An op's override beats
    a module's; among either kind the innermost wins. A name that would pin nothing is a
    ValueError."""

    def __init__(self, target: Op | Module, policy: Literal["fp32", "lower"]) -> None:
        if policy not in ("fp32", "lower"):
            raise ValueError(f'an override is to "fp32" or "lower", not {policy!r}')
        self._policy = _POLICIES[policy]
        if isinstance(target, Module):
            self._begin, self._target = lib.amp_override_module_begin, c_identity(target)
        elif _is_pythons(target):
            self._begin, self._target = lib.amp_override_function_begin, _op_name(target)
        else:
            self._begin, self._target = lib.amp_override_begin, _op_name(target)
        with self:  # a decorator's mistake should show where it is written
            pass

    def __enter__(self) -> override:
        check(self._begin(self._target, self._policy))
        return self

    def __exit__(self, *exception: object) -> None:
        check(lib.amp_override_end())


class Explanation(NamedTuple):
    """An op's policy, the dtype that it would run in, and the reason in words."""

    policy: Policy
    dtype: DType | None  # that the op would run in; None if its operands decide
    reason: str


def explain(op: Op, device_type: str) -> Explanation:
    """What an op would do if this thread called it now, and why."""
    found = read_struct(
        "amp_explanation", lib.amp_autocast_explain, _op_name(op), device_type_name(device_type)
    )
    if not (found.is_known or _is_pythons(op)):
        raise ValueError(f"no op, policy or Function is called {op!r}")
    policy = next(name for name, code in _POLICIES.items() if code == found.policy)
    return Explanation(
        policy, dtype_from_code(found.dtype) if found.dtype else None, text(found.reason)
    )
