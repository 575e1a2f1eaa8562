"""Element types."""

import builtins
import sys

from ampkit._core import lib, text

_BY_CODE: dict[int, "dtype"] = {}


class dtype:
    """An element type. There is one object for each, such as `ampkit.bfloat16`."""

    __slots__ = ("_code",)
    _code: int

    def __new__(cls) -> "dtype":
        raise TypeError("a dtype cannot be made; use one such as ampkit.float32")

    @property
    def _name(self) -> str:
        return text(lib.amp_dtype_name(self._code))

    @property
    def itemsize(self) -> int:
        return int(lib.amp_dtype_size(self._code))

    @property
    def is_floating_point(self) -> builtins.bool:
        return builtins.bool(lib.amp_dtype_is_floating(self._code))

    def __repr__(self) -> str:
        return f"ampkit.{self._name}"

    def __reduce__(self) -> str:
        return self._name


def _define(code: int) -> dtype:
    made = _BY_CODE[code] = object.__new__(dtype)
    made._code = code
    return made


float32 = _define(lib.AMP_FLOAT32)
bfloat16 = _define(lib.AMP_BFLOAT16)
float16 = _define(lib.AMP_FLOAT16)
float64 = _define(lib.AMP_FLOAT64)
int64 = _define(lib.AMP_INT64)
bool = _define(lib.AMP_BOOL)
float8_e4m3fn = _define(lib.AMP_FLOAT8_E4M3FN)
float8_e5m2 = _define(lib.AMP_FLOAT8_E5M2)
float8_e4m3fnuz = _define(lib.AMP_FLOAT8_E4M3FNUZ)
float8_e5m2fnuz = _define(lib.AMP_FLOAT8_E5M2FNUZ)


def dtype_from_code(code: int) -> dtype:
    return _BY_CODE[code]


def dtype_named(name: str) -> dtype | None:
    return next((each for each in _BY_CODE.values() if each._name == name), None)


def dtype_code(value: dtype | None) -> int:
    """The C value. None is AMP_DTYPE_DEFAULT."""
    if value is None:
        return int(lib.AMP_DTYPE_DEFAULT)
    if not isinstance(value, dtype):
        raise TypeError(f"dtype must be an ampkit dtype such as ampkit.bfloat16, not {value!r}")
    return value._code


# Bits of the fraction, the exponent's bias, and the largest value.
_FORMATS = {
    float32: (23, 127, float.fromhex("0x1.fffffep127")),
    bfloat16: (7, 127, float.fromhex("0x1.fep127")),
    float16: (10, 15, 65504.0),
    float64: (52, 1023, sys.float_info.max),
    float8_e4m3fn: (3, 7, 448.0),
    float8_e5m2: (2, 15, 57344.0),
    float8_e4m3fnuz: (3, 8, 240.0),
    float8_e5m2fnuz: (2, 16, 57344.0),
}


class finfo:
    """The limits of a floating-point type."""

    def __init__(self, type: dtype = float32) -> None:
        if type not in _FORMATS:
            raise TypeError(f"finfo takes a floating-point dtype, not {type!r}")
        fraction, bias, self.max = _FORMATS[type]
        self.bits = 8 * type.itemsize
        self.eps: float = 2.0**-fraction
        self.min = -self.max
        self.tiny: float = 2.0 ** (1 - bias)
        self.smallest_normal = self.tiny
