"""What goes with `scaled_dot_product_attention`."""

from ampkit.nn.attention import bias

__all__ = ["bias"]
