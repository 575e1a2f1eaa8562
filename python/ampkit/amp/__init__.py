"""Automatic mixed precision, for every device type."""

from ampkit.amp.autocast_mode import autocast, is_autocast_available
from ampkit.amp.autocast_state import AutocastState
from ampkit.amp.custom import custom_bwd, custom_fwd
from ampkit.amp.grad_scaler import GradScaler
from ampkit.amp.policy import Explanation, explain, override, register_policy

__all__ = [
    "AutocastState",
    "Explanation",
    "GradScaler",
    "autocast",
    "custom_bwd",
    "custom_fwd",
    "explain",
    "is_autocast_available",
    "override",
    "register_policy",
]
