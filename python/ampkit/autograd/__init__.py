"""Automatic differentiation."""

from ampkit.autograd.function import Function
from ampkit.autograd.grad_mode import enable_grad, no_grad, set_grad_enabled
from ampkit.autograd.gradients import backward, grad

__all__ = ["Function", "backward", "enable_grad", "grad", "no_grad", "set_grad_enabled"]
