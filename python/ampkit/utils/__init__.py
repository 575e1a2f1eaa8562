"""Utilities."""

from ampkit.utils import checkpoint

__all__ = ["checkpoint"]
