"""Tensors. `base` and what it alone needs lie below `_ops`; `tensor` and the rest lie above."""
