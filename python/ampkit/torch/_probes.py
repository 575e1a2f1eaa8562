"""What the installed PyTorch can do, found by asking it and never from its version."""

import inspect
from collections.abc import Iterable

import torch

_NATIVE_QUERIES = {
    torch.bfloat16: "ops.mkldnn._is_mkldnn_bf16_supported",
    torch.float16: "ops.mkldnn._is_mkldnn_fp16_supported",
}
LOW_DTYPES = frozenset(_NATIVE_QUERIES)
_NEEDED = (
    "library.get_kernel",
    "library.Library._destroy",
    "_C._current_autograd_node",
    "_C._autograd._top_saved_tensors_default_hooks",
)


def _find(path: str) -> object:
    found: object = torch
    for name in path.split("."):
        found = getattr(found, name, None)
    return found


def _says_yes(query: str) -> bool:
    function = _find(query)
    return callable(function) and bool(function())


def _takes_keyword(function: object, keyword: str) -> bool:
    return callable(function) and keyword in inspect.signature(function).parameters


def require_features(ops: Iterable[str]) -> None:
    """Raises an error that names all that is missing. `ops` are spelled "mm" or "mm.out"."""
    needed = [*_NEEDED, *(f"ops.aten.{op}" for op in ops)]
    missing = [f"torch.{path}" for path in needed if _find(path) is None]
    if not _takes_keyword(_find("library.Library.impl"), "with_keyset"):
        missing.append("torch.library.Library.impl(with_keyset=)")
    if missing:
        raise RuntimeError(
            f"ampkit.torch needs {', '.join(missing)}, which PyTorch {torch.__version__} lacks; "
            "it is tested with PyTorch 2.13"
        )


def native_dtypes() -> frozenset[torch.dtype]:
    """The 16-bit dtypes that PyTorch multiplies with instructions made for them."""
    # oneDNN also accepts bfloat16 on AVX-512 without such instructions, and emulates them.
    emulated = _says_yes("cpu._is_avx512_supported") and not _says_yes(
        "cpu._is_avx512_bf16_supported"
    )
    if emulated or not _find("backends.mkldnn.enabled"):
        return frozenset()
    return frozenset(dtype for dtype, query in _NATIVE_QUERIES.items() if _says_yes(query))
