"""What ran on which engine, and what was left to PyTorch and why."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from ampkit._core import lib, read_struct, text

taken: Counter[str] = Counter()
"""Calls, by op."""
left: Counter[tuple[str, str]] = Counter()
"""Calls by op and reason."""
replaced: Counter[str] = Counter()
"""What `optimize` has replaced, by kind."""
kept: Counter[tuple[str, str]] = Counter()
"""What it has not, by kind and reason."""

_baseline: Counter[str] | None = None


def _engine_totals() -> Counter[str]:
    totals: Counter[str] = Counter()
    for index in range(lib.amp_matmul_engine_count()):
        read = partial(lib.amp_matmul_get_engine_stats, index)
        stats = read_struct("amp_matmul_engine_stats", read)
        totals[text(stats.name)] += stats.multiply_adds
        totals[f"fp32 for {text(stats.name)}"] += stats.fell_back
    return totals


def start() -> None:
    """Counting starts at the first `enable()`."""
    global _baseline
    if _baseline is None:
        _baseline = _engine_totals()


def reset() -> None:
    global _baseline
    _baseline = _engine_totals()
    taken.clear()
    left.clear()


@contextmanager
def uncounted() -> Iterator[None]:
    """For work that is ampkit's own, and not the user's."""
    global taken, left
    totals, were_taken, were_left = _engine_totals(), taken.copy(), left.copy()
    try:
        yield
    finally:
        if _baseline is not None:
            _baseline.update(_engine_totals() - totals)
        taken &= were_taken
        left &= were_left


def _section(title: str, rows: list[tuple[str, str]]) -> list[str]:
    width = max((len(figure) for figure, _ in rows), default=0)
    return [title, *(f"  {figure:>{width}}  {words}" for figure, words in rows)] if rows else []


def _counted(counts: dict[str, int]) -> list[tuple[str, str]]:
    return [(f"{count:,}", name) for name, count in counts.items()]


def _explained(counts: dict[tuple[str, str], int]) -> list[tuple[str, str]]:
    return _counted({f"{name}: {reason}": count for (name, reason), count in counts.items()})


@dataclass(frozen=True, repr=False)
class Report:
    """What ran on which engine, and which calls and modules were taken over or left.

    Each dictionary has its largest entry first.
    """

    engines: dict[str, float]
    """Each engine's share of ampkit's multiply-adds."""
    multiply_adds: int
    taken: dict[str, int]
    """Calls that the plug-in took, by op."""
    left: dict[tuple[str, str], int]
    """Calls that it left to PyTorch, by op and reason."""
    replaced: dict[str, int]
    """Modules that `optimize` replaced, by kind."""
    kept: dict[tuple[str, str], int]
    """Modules that it left alone, by kind and reason."""

    def __repr__(self) -> str:
        shares = [(f"{share:.1%}", name) for name, share in self.engines.items()]
        work = f"Engines, by share of {self.multiply_adds:.3g} multiply-adds"
        idle = "Nothing has run on ampkit's engines. They need CPU autocast, or 16-bit tensors."
        lines = [
            *(_section(work, shares) or [idle]),
            *_section("Calls taken", _counted(self.taken)),
            *_section("Calls left to PyTorch", _explained(self.left)),
            *_section("Modules replaced", _counted(self.replaced)),
            *_section("Modules left alone", _explained(self.kept)),
        ]
        return "\n".join(lines)


def current() -> Report:
    work = Counter[str]() if _baseline is None else _engine_totals() - _baseline
    return Report(
        {name: count / work.total() for name, count in work.most_common()},
        work.total(),
        dict(taken.copy().most_common()),
        dict(left.copy().most_common()),
        dict(replaced.most_common()),
        dict(kept.most_common()),
    )
