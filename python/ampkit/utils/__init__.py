"""Utilities."""

from ampkit.utils import checkpoint, data

__all__ = ["checkpoint", "data"]
