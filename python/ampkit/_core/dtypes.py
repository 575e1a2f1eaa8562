"""Element types."""

import builtins

from ampkit._core import Handle, check, ffi, lib, text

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
        """The bytes in one element."""
        return int(lib.amp_dtype_size(self._code))

    @property
    def is_floating_point(self) -> builtins.bool:
        """Whether it is a floating-point type."""
        return builtins.bool(lib.amp_dtype_is_floating(self._code))

    @property
    def _is_integer(self) -> builtins.bool:
        return not self.is_floating_point and self is not bool

    @property
    def _is_packed(self) -> builtins.bool:
        return builtins.bool(_limits(self).bits < 8)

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
int8 = _define(lib.AMP_INT8)
uint8 = _define(lib.AMP_UINT8)
int16 = _define(lib.AMP_INT16)
uint16 = _define(lib.AMP_UINT16)
int32 = _define(lib.AMP_INT32)
uint32 = _define(lib.AMP_UINT32)
float8_e8m0fnu = _define(lib.AMP_FLOAT8_E8M0FNU)
float4_e2m1fn_x2 = _define(lib.AMP_FLOAT4_E2M1FN_X2)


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


def _limits(type: dtype) -> Handle:
    limits = ffi.new("amp_dtype_limits *")
    check(lib.amp_dtype_get_limits(type._code, limits))
    return limits


class finfo:
    """The limits of a floating-point type."""

    def __init__(self, type: dtype = float32) -> None:
        if not isinstance(type, dtype) or not type.is_floating_point:
            raise TypeError(f"finfo takes a floating-point dtype, not {type!r}")
        limits = _limits(type)
        self.bits = 8 * type.itemsize
        self.eps: float = limits.eps
        self.min: float = limits.lowest
        self.max: float = limits.max
        self.tiny: float = limits.min_normal
        self.smallest_normal = self.tiny


class iinfo:
    """The limits of an integer type."""

    def __init__(self, type: dtype) -> None:
        if not isinstance(type, dtype) or not type._is_integer:
            raise TypeError(f"iinfo takes an integer dtype, not {type!r}")
        self.bits = 8 * type.itemsize
        self.min = int(_limits(type).lowest)
        self.max: int = self.min + 2**self.bits - 1
