/* What all kernels share. They are written in the part of C that OpenCL C 1.2 and CUDA have in
 * common, and a driver's prelude supplies the rest.
 *
 * Each text compiles in two forms, which give the same bits. The general one reads its operands'
 * types and its mode at run time. The specialised one has them as constants. */

typedef struct launch_header {
    i64 mode;
    i64 places[OPERANDS]; /* a byte offset, above eight bits of type; 0 for an absent operand */
} launch_header;

typedef struct array {
    GLOBAL u8 *data;
    int type;
} array;

#if SPECIALIZED
#define TYPE(slot) FIXED_TYPE_##slot
#define MODE FIXED_MODE
#define BY_TYPE INLINED
#else
#define TYPE(slot) ((int)(header.places[slot] & 255))
#define MODE ((int)header.mode)
/* One copy of each switch over types keeps compilation short. */
#define BY_TYPE NOT_INLINED
#endif

#define BUFFER(name) GLOBAL u8 *name##_base
#define OPEN(name, slot) array_at(name##_base + (header.places[slot] >> 8), TYPE(slot))
#define GLOBAL_ITEM (GROUP_ID * GROUP + ITEM)

INLINED array array_at(GLOBAL u8 *data, int type)
{
    array made = {data, type};
    return made;
}

/* ---- `real`, the type of the arithmetic ---- */

#if COMPUTE == AMP_INT64
typedef i64 real;
#define LOWEST (-0x7FFFFFFFFFFFFFFF - 1)
#define IS_NAN(x) false
#define REAL_OF(bits) ((i64)(bits))
#define WRAPPING(x) ((u64)(x))
#else
#if COMPUTE == AMP_FLOAT64
typedef double real;
#define REAL_OF(bits) double_of(bits)
#else
typedef float real;
#define REAL_OF(bits) float_of((u32)(bits))
#endif
#define LOWEST (-INFINITY)
#define IS_NAN(x) isnan(x)
#define WRAPPING(x) (x)
#endif

INLINED real add(real a, real b)
{
    return (real)(WRAPPING(a) + WRAPPING(b));
}

INLINED real multiply(real a, real b)
{
    return (real)(WRAPPING(a) * WRAPPING(b));
}

/* NaN if either is. */
INLINED real larger(real a, real b)
{
    return a > b || IS_NAN(a) ? a : b;
}

/* Toward zero, saturating, and 0 for NaN. */
#define TRUNCATED(x)                                                                               \
    (fabs(x) < 9223372036854775808.0f ? (i64)(x)                                                   \
     : isnan(x)                       ? (i64)0                                                     \
     : (x) > 0                        ? (i64)0x7FFFFFFFFFFFFFFF                                    \
                                      : (i64)(-0x7FFFFFFFFFFFFFFF - 1))

#if COMPUTE == AMP_INT64
#define REAL_FROM_FLOATING(x) TRUNCATED(x)
#define INTEGER_FROM_REAL(x) (x)
#else
#define REAL_FROM_FLOATING(x) ((real)(x))
#define INTEGER_FROM_REAL(x) TRUNCATED(x)
#endif

/* Downcasts so that a second rounding gives what a single one would. */
INLINED float round_to_odd(real value)
{
#if COMPUTE == AMP_INT64
    u64 magnitude = value < 0 ? 0 - (u64)value : (u64)value;
    float unit = value < 0 ? -1.0f : 1.0f;
    for (; magnitude >> 24; unit *= 2)
        magnitude = magnitude >> 1 | (magnitude & 1);
    return (float)magnitude * unit;
#else
    float nearest = (float)value;
    if ((real)nearest == value || !isfinite(nearest))
        return nearest;
    return float_of((bits_of(nearest) - (fabs((real)nearest) > fabs(value) ? 1 : 0)) | 1);
#endif
}

/* ---- Elements. A code is an element's bits. ---- */

/* bits / 2^shift, to the nearest integer with ties to even. */
INLINED u32 shift_rounding(u32 bits, u32 shift)
{
    return (bits + (1u << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

INLINED u32 fraction_bits(int float8)
{
    return float8 == AMP_FLOAT8_E4M3FN || float8 == AMP_FLOAT8_E4M3FNUZ ? 3 : 2;
}

/* The code of -0 is such a format's only NaN. */
INLINED bool has_one_zero(int float8)
{
    return float8 == AMP_FLOAT8_E4M3FNUZ || float8 == AMP_FLOAT8_E5M2FNUZ;
}

/* The float32 exponent field of the format's least normal value. */
INLINED u32 least_exponent(int float8)
{
    return 128 - (fraction_bits(float8) == 3 ? 7 : 15) - (has_one_zero(float8) ? 1 : 0);
}

INLINED float upcast_float8(int type, u32 code)
{
    u32 fraction = fraction_bits(type), least = least_exponent(type), magnitude = code & 0x7F;
    u32 bits = magnitude >> fraction
                   ? (magnitude << (23 - fraction)) + ((least - 1) << 23)
                   : bits_of((float)magnitude * float_of((least - fraction) << 23));
    if (has_one_zero(type) ? code == 0x80 : magnitude > (type == AMP_FLOAT8_E5M2 ? 0x7B : 0x7E))
        bits = magnitude == 0x7C ? 0x7F800000 : 0x7FC00000;
    return float_of((code & 0x80) << 24 | bits);
}

/* Overflow gives e4m3fn's largest value, e5m2's inf, and NaN in the other two. */
INLINED u32 downcast_to_float8(int type, float value)
{
    u32 dropped = 23 - fraction_bits(type), least = least_exponent(type);
    u32 magnitude = bits_of(value) & 0x7FFFFFFF, exponent = magnitude >> 23, code = 0;
    u32 limit = has_one_zero(type) ? 0x80 : type == AMP_FLOAT8_E5M2 ? 0x7C : 0x7E;
    if (exponent >= least)
        code = shift_rounding(magnitude - ((least - 1) << 23), dropped);
    else if (dropped + least - exponent <= 24)
        code = shift_rounding((magnitude & 0x7FFFFF) | 0x800000, dropped + least - exponent);
    code = isnan(value) && !has_one_zero(type) ? 0x7F : code < limit ? code : limit;
    return has_one_zero(type) && code == 0 ? 0 : (bits_of(value) >> 24 & 0x80) | code;
}

/* The host defines the sets from the table of dtypes. */
INLINED bool is_among(u64 types, int type)
{
    return (types >> type & 1) != 0;
}

/* A type that is not named here reads as NaN, and so cannot pass for another. */
INLINED float upcast(int type, u32 code)
{
    switch (type) {
    case AMP_FLOAT32: return float_of(code);
    case AMP_BFLOAT16: return float_of(code << 16);
    case AMP_FLOAT16: return float_of_half((u16)code);
    case AMP_BOOL: return code ? 1.0f : 0.0f;
    }
    return is_among(FLOAT8_TYPES, type) ? upcast_float8(type, code) : NAN;
}

/* To a floating-point type narrower than float32. One that is not named here gets all ones. */
INLINED u32 downcast(int type, float value)
{
    if (type == AMP_FLOAT16)
        return half_of_float(value);
    if (type == AMP_BFLOAT16)
        return isnan(value) ? bits_of(value) >> 16 | 0x40 : shift_rounding(bits_of(value), 16);
    return is_among(FLOAT8_TYPES, type) ? downcast_to_float8(type, value) : ~0u;
}

INLINED int size_of(int type)
{
    return is_among(TYPES_OF_4_BYTES, type)   ? 4
           : is_among(TYPES_OF_2_BYTES, type) ? 2
           : is_among(TYPES_OF_8_BYTES, type) ? 8
                                              : 1;
}

INLINED bool is_narrow_integer(int type)
{
    return type >= AMP_INT8 && type <= AMP_UINT32;
}

/* The bit of a narrow integer that counts as negative, or 0. */
INLINED u64 sign_bit(int type)
{
    bool is_signed = type == AMP_INT8 || type == AMP_INT16 || type == AMP_INT32;
    return (u64)is_signed << (8 * size_of(type) - 1);
}

BY_TYPE real decode(int type, u64 code)
{
    if (type == AMP_INT64 || type >= TYPE_BITS8)
        return (real)(i64)code;
    if (is_narrow_integer(type))
        return (real)(i64)((code ^ sign_bit(type)) - sign_bit(type));
#if HAS_FLOAT64
    if (type == AMP_FLOAT64)
        return REAL_FROM_FLOATING(double_of(code));
#endif
    float value = upcast(type, (u32)code);
    return REAL_FROM_FLOATING(value);
}

BY_TYPE u64 encode(int type, real value)
{
    if (type == AMP_FLOAT32)
        return bits_of((float)value);
    if (type == AMP_INT64 || type >= TYPE_BITS8)
        return (u64)INTEGER_FROM_REAL(value);
    if (is_narrow_integer(type))
        return (u64)INTEGER_FROM_REAL(value) & (((u64)1 << 8 * size_of(type)) - 1);
#if HAS_FLOAT64
    if (type == AMP_FLOAT64)
        return bits_of_double((double)value);
#endif
    return type == AMP_BOOL ? (value != 0 ? 1 : 0) : downcast(type, round_to_odd(value));
}

INLINED real rounded_to(int type, real value)
{
    return decode(type, encode(type, value));
}

BY_TYPE u64 load_code(GLOBAL const u8 *data, int type, i64 index)
{
    switch (size_of(type)) {
    case 1: return data[index];
    case 2: return ((GLOBAL const u16 *)data)[index];
    case 4: return ((GLOBAL const u32 *)data)[index];
    }
    return ((GLOBAL const u64 *)data)[index];
}

BY_TYPE void store_code(GLOBAL u8 *data, int type, i64 index, u64 code)
{
    switch (size_of(type)) {
    case 1: data[index] = (u8)code; break;
    case 2: ((GLOBAL u16 *)data)[index] = (u16)code; break;
    case 4: ((GLOBAL u32 *)data)[index] = (u32)code; break;
    case 8: ((GLOBAL u64 *)data)[index] = code; break;
    }
}

INLINED real load(array from, i64 index)
{
    return decode(from.type, load_code(from.data, from.type, index));
}

INLINED void store(array to, i64 index, real value)
{
    store_code(to.data, to.type, index, encode(to.type, value));
}

/* For operands whose type never varies. */
#define FLOATS(a) ((GLOBAL float *)(a).data)
#define INTEGERS(a) ((GLOBAL i64 *)(a).data)
