"""Paths for C, and the library's way of replacing a file."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TypeAlias

from ampkit._core import check, ffi, lib, own

FileName: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def c_path(filename: FileName, *, must_exist: bool = False) -> bytes:
    if must_exist:
        # For FileNotFoundError and its kin, which C does not tell apart.
        Path(os.fsdecode(filename)).stat()
    path = os.fsencode(filename)
    if b"\0" in path:
        raise ValueError(f"the path {filename!r} has a null byte")
    return path


class Replacement:
    """What is written to it replaces the file when the `with` block ends, unless that raises."""

    def __init__(self, filename: FileName) -> None:
        c_path(Path(os.fsdecode(filename)).parent, must_exist=True)
        self._handle = own(lib.amp_replacement_new(c_path(filename)))

    def __enter__(self) -> Replacement:
        return self

    def write(self, data: bytes, /) -> None:
        buffer = ffi.from_buffer(data)
        check(lib.amp_replacement_write(self._handle, buffer, len(buffer)))

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with self._handle:  # releases it at once
            if error is None:
                check(lib.amp_replacement_commit(self._handle))
