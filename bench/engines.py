"""Which of ampkit's matmul engines did some work."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


def _totals() -> Counter[str]:
    from ampkit._core import lib, read_struct

    stats = read_struct("amp_matmul_stats", lib.amp_matmul_get_stats)
    return Counter({name: getattr(stats, name) for name in ("fast", "refused", "exact", "library")})


@contextmanager
def counting(work: Counter[str], weight: int = 1) -> Iterator[None]:
    """Adds the block's multiply-adds to `work`, by engine."""
    before = _totals()
    yield
    work.update({name: weight * count for name, count in (_totals() - before).items()})


def fast_share(work: Counter[str]) -> str:
    """Names a library's share too, since on a CPU with bf16 instructions that is no fallback."""
    if not work.total():
        return "none"
    fast, library = (work[name] / work.total() for name in ("fast", "library"))
    return f"{fast:.1%} + {library:.0%} lib" if library else f"{fast:.2%}"
