/* Casts, against the formats' definitions. */
#include "support/check.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { CODES = 65536, SIGN = 0x8000 };

typedef struct format {
    amp_dtype dtype;
    int mantissa_bits, bias;
    uint16_t infinity;
} format;

static const format formats[] = {{AMP_BFLOAT16, 7, 127, 0x7F80}, {AMP_FLOAT16, 10, 15, 0x7C00}};

/* The code of infinity gives the next power of two, which is where rounding sees it. */
static double magnitude_of(const format *f, int code)
{
    int exponent = code >> f->mantissa_bits, mantissa = code & ((1 << f->mantissa_bits) - 1);
    if (exponent == 0)
        return ldexp(mantissa, 1 - f->bias - f->mantissa_bits);
    return ldexp(mantissa + (1 << f->mantissa_bits), exponent - f->bias - f->mantissa_bits);
}

static bool is_nan_code(const format *f, int code)
{
    return (code & ~SIGN) > f->infinity;
}

static double value_of(const format *f, int code)
{
    double magnitude = (code & ~SIGN) == f->infinity ? INFINITY : magnitude_of(f, code & ~SIGN);
    return copysign(is_nan_code(f, code) ? NAN : magnitude, code & SIGN ? -1 : 1);
}

static const uint16_t *all_codes(void)
{
    static uint16_t codes[CODES];
    for (int code = 0; code < CODES; code++)
        codes[code] = (uint16_t)code;
    return codes;
}

TEST(every_code_upcasts_exactly_and_comes_back)
{
    static float wide[CODES];
    static uint16_t back[CODES];
    for (const format *f = formats; f < formats + LENGTH(formats); f++) {
        assert_ok(amp_raw_cast(wide, AMP_FLOAT32, all_codes(), f->dtype, CODES));
        assert_ok(amp_raw_cast(back, f->dtype, wide, AMP_FLOAT32, CODES));
        for (int code = 0; code < CODES; code++) {
            assert_near(wide[code], value_of(f, code), 0);
            assert_int_equal(signbit(wide[code]) != 0, code >= SIGN);
            int quiet = is_nan_code(f, code) ? 1 << (f->mantissa_bits - 1) : 0;
            assert_int_equal(back[code], code | quiet);
        }
    }
}

/* Just below, on and just above the midpoint after each finite code. */
static void check_boundaries(const format *f, amp_dtype source, int sign)
{
    static float floats[3 * SIGN];
    static double doubles[3 * SIGN];
    static uint16_t got[3 * SIGN];
    double direction = sign ? -1 : 1;
    for (size_t code = 0; code < f->infinity; code++) {
        double middle =
            direction * (magnitude_of(f, (int)code) + magnitude_of(f, (int)code + 1)) / 2;
        double near_doubles[] = {nextafter(middle, 0), middle, nextafter(middle, 2 * middle)};
        float near_floats[] = {nextafterf((float)middle, 0), (float)middle,
                               nextafterf((float)middle, (float)direction * INFINITY)};
        memcpy(&doubles[3 * code], near_doubles, sizeof near_doubles);
        memcpy(&floats[3 * code], near_floats, sizeof near_floats);
    }
    const void *src = source == AMP_FLOAT64 ? (const void *)doubles : floats;
    assert_ok(amp_raw_cast(got, f->dtype, src, source, 3 * (int64_t)f->infinity));
    for (size_t code = 0; code < f->infinity; code++) {
        assert_int_equal(got[3 * code], sign | code);
        assert_int_equal(got[3 * code + 1], sign | (code + code % 2));
        assert_int_equal(got[3 * code + 2], sign | (code + 1));
    }
}

TEST(every_boundary_rounds_to_nearest_even)
{
    for (const format *f = formats; f < formats + LENGTH(formats); f++) {
        for (int sign = 0; sign <= SIGN; sign += SIGN) {
            check_boundaries(f, AMP_FLOAT32, sign);
            check_boundaries(f, AMP_FLOAT64, sign);
        }
    }
}

TEST(one_low_format_rounds_once_to_the_other)
{
    static float wide[CODES];
    static uint16_t direct[CODES], expected[CODES];
    for (int from = 0; from < 2; from++) {
        amp_dtype source = formats[from].dtype, target = formats[1 - from].dtype;
        assert_ok(amp_raw_cast(direct, target, all_codes(), source, CODES));
        assert_ok(amp_raw_cast(wide, AMP_FLOAT32, all_codes(), source, CODES));
        assert_ok(amp_raw_cast(expected, target, wide, AMP_FLOAT32, CODES));
        assert_memory_equal(direct, expected, sizeof direct);
    }
}

TEST(extremes_of_float32_keep_their_kind)
{
    /* A NaN whose payload is all in the bits that are dropped must not become inf. */
    const uint32_t bits[] = {0x7F800001, 0xFF800001, 0x7FFFFFFF, 0x7F7FFFFF,
                             0xFF7FFFFF, 0x00000001, 0x80000001, 0x7F800000};
    uint16_t got[LENGTH(bits)];
    for (const format *f = formats; f < formats + LENGTH(formats); f++) {
        assert_ok(amp_raw_cast(got, f->dtype, bits, AMP_FLOAT32, LENGTH(bits)));
        assert_true(is_nan_code(f, got[0]) && is_nan_code(f, got[1]) && is_nan_code(f, got[2]));
        const uint16_t rest[] = {f->infinity, SIGN | f->infinity, 0, SIGN, f->infinity};
        assert_memory_equal(got + 3, rest, sizeof rest);
    }
}

TEST(any_length_and_offset_stays_within_its_buffer)
{
    float wide[48];
    for (int i = 0; i < LENGTH(wide); i++)
        wide[i] = (float)(i + 1);
    for (const format *f = formats; f < formats + LENGTH(formats); f++) {
        for (int count = 0; count < 40; count++) {
            uint16_t narrow[48] = {0};
            float back[48] = {0};
            assert_ok(amp_raw_cast(narrow + 1, f->dtype, wide + 3, AMP_FLOAT32, count));
            assert_ok(amp_raw_cast(back + 1, AMP_FLOAT32, narrow + 1, f->dtype, count));
            for (int i = 0; i < LENGTH(back); i++) {
                bool inside = i >= 1 && i <= count;
                assert_near(back[i], inside ? wide[i + 2] : 0, 0);
                assert_int_equal(narrow[i] != 0, inside);
            }
        }
    }
}

TEST(integers_truncate_and_saturate)
{
    const float values[] = {2.9F, -2.9F, 0, NAN, FLT_MAX, -INFINITY};
    int64_t integers[LENGTH(values)];
    uint8_t truths[LENGTH(values)];
    assert_ok(amp_raw_cast(integers, AMP_INT64, values, AMP_FLOAT32, LENGTH(values)));
    assert_ok(amp_raw_cast(truths, AMP_BOOL, values, AMP_FLOAT32, LENGTH(values)));
    assert_memory_equal(integers, ((int64_t[]){2, -2, 0, 0, INT64_MAX, INT64_MIN}),
                        sizeof integers);
    assert_memory_equal(truths, ((uint8_t[]){1, 1, 0, 1, 1, 1}), sizeof truths);
}

TEST(bad_buffers_are_refused)
{
    float a[4] = {0}, b[4] = {0};
    assert_fails(amp_raw_cast(a, AMP_FLOAT16, a, AMP_FLOAT32, 4), AMP_ERR_ARGUMENT, "overlap");
    assert_fails(amp_raw_cast(a, AMP_FLOAT16, NULL, AMP_FLOAT32, 4), AMP_ERR_ARGUMENT,
                 "src is NULL");
    assert_fails(amp_raw_cast((char *)a + 1, AMP_FLOAT16, b, AMP_FLOAT32, 2), AMP_ERR_ARGUMENT,
                 "not aligned");
    assert_fails(amp_raw_cast(a, (amp_dtype)99, b, AMP_FLOAT32, 4), AMP_ERR_DTYPE, "99");
    assert_fails(amp_raw_cast(a, AMP_FLOAT16, b, AMP_FLOAT32, -1), AMP_ERR_SHAPE, "-1");
    assert_fails(amp_raw_cast(a, AMP_FLOAT16, b, AMP_FLOAT32, INT64_MAX), AMP_ERR_SHAPE,
                 "elements");
    assert_ok(amp_raw_cast(NULL, AMP_FLOAT16, NULL, AMP_FLOAT32, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_upcasts_exactly_and_comes_back),
        cmocka_unit_test(every_boundary_rounds_to_nearest_even),
        cmocka_unit_test(one_low_format_rounds_once_to_the_other),
        cmocka_unit_test(extremes_of_float32_keep_their_kind),
        cmocka_unit_test(any_length_and_offset_stays_within_its_buffer),
        cmocka_unit_test(integers_truncate_and_saturate),
        cmocka_unit_test(bad_buffers_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
