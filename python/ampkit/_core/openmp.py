"""Loads the OpenMP runtime that the rest of the process would get, so that all share one.

If there is none, the library finds the copy that a self-contained wheel brings.
"""

import contextlib
import ctypes

with contextlib.suppress(OSError):
    ctypes.CDLL("libgomp.so.1")
