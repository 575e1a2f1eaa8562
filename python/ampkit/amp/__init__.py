"""Automatic mixed precision, for every device type."""

from ampkit.amp.autocast_mode import autocast, is_autocast_available
from ampkit.amp.grad_scaler import GradScaler

__all__ = ["GradScaler", "autocast", "is_autocast_available"]
