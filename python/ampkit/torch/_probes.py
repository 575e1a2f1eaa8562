"""What the installed PyTorch can do, found by asking it and never from its version."""

import inspect
from typing import Any

import torch

from ampkit.torch import _onednn

LOW_DTYPES = frozenset(_onednn.QUERIES)
_NEEDED = (
    "library.get_kernel",
    "library.Library._destroy",
    "_C._current_autograd_node",
    "_C._will_engine_execute_node",
    "_C._autograd._top_saved_tensors_default_hooks",
    "_C._dynamo.eval_frame.set_code_exec_strategy",
    "_C._DispatchOperatorHandle.redispatch_boxed",
    "_C.DispatchKeySet.raw_repr",
)


def _find(path: str) -> Any:
    found: object = torch
    for name in path.split("."):
        found = getattr(found, name, None)
    return found


def _says_yes(query: str) -> bool:
    function = _find(query)
    return callable(function) and bool(function())


def _takes_keyword(function: object, keyword: str) -> bool:
    return callable(function) and keyword in inspect.signature(function).parameters


def find_op(op: str) -> Any:
    """`op` is spelled "mm" or "mm.out". None if this PyTorch has no such op."""
    return _find(f"ops.aten.{op}" if "." in op else f"ops.aten.{op}.default")


def require_features() -> None:
    """Raises an error that names all that is missing."""
    missing = [f"torch.{path}" for path in _NEEDED if _find(path) is None]
    if not _takes_keyword(_find("library.Library.impl"), "with_keyset"):
        missing.append("torch.library.Library.impl(with_keyset=)")
    if missing:
        raise RuntimeError(
            f"ampkit.torch needs {', '.join(missing)}, which PyTorch {torch.__version__} lacks; "
            "it works with PyTorch 2.9 to 2.13"
        )


def native_dtypes() -> frozenset[torch.dtype]:
    """The 16-bit dtypes that PyTorch multiplies with instructions made for them."""
    # On x86, oneDNN also says yes where it only converts: on AVX-512 without bf16, and on AVX2 with
    # the conversions of Arrow Lake and Lunar Lake, for which it has no backward pass.
    is_x86 = _says_yes("cpu._is_avx2_supported")
    if (is_x86 and not _says_yes("cpu._is_avx512_bf16_supported")) or not _find(
        "backends.mkldnn.enabled"
    ):
        return frozenset()
    return frozenset(filter(_onednn.supports, LOW_DTYPES))


def faster_native_dtypes() -> frozenset[torch.dtype]:
    """The native dtypes for which ampkit has nothing as fast. It does have AVX-512 bf16."""
    is_matched = _says_yes("cpu._is_avx512_bf16_supported") and not _says_yes(
        "cpu._is_amx_tile_supported"
    )
    return native_dtypes() - {torch.bfloat16} if is_matched else native_dtypes()
