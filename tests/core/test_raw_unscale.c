/* amp_raw_unscale(), against a loop over the elements. */
#include "core/fixture.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* LONG is split among threads, and no vector width divides it. */
enum { LONG = 300007, SHORT = 70 };

static const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT64};
static double actual[LONG + 2], expected[LONG + 2];

static void store(void *array, amp_dtype dtype, int64_t index, double value)
{
    uint32_t bits = bits_as_float32(value);
    if (dtype == AMP_FLOAT64)
        ((double *)array)[index] = value;
    else if (dtype == AMP_FLOAT32)
        ((float *)array)[index] = (float)value;
    else
        ((uint16_t *)array)[index] = (uint16_t)((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

static double load(const void *array, amp_dtype dtype, int64_t index)
{
    if (dtype != AMP_BFLOAT16)
        return dtype == AMP_FLOAT64 ? ((const double *)array)[index]
                                    : ((const float *)array)[index];
    uint32_t bits = (uint32_t)((const uint16_t *)array)[index] << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Unscales elements 1 to `count` of `actual`, so that the start is not aligned to a vector. */
static bool overflows(amp_dtype dtype, int64_t count, float scale)
{
    bool overflow = false;
    amp_array array = {(char *)actual + amp_dtype_size(dtype), dtype, count};
    assert_ok(amp_raw_unscale(&array, 1, scale, &overflow));
    return overflow;
}

static void check_products(amp_dtype dtype, int64_t count, float scale)
{
    uint64_t seed = (uint64_t)count;
    float inverse = (float)(1 / (double)scale);
    for (int64_t i = 0; i < count + 2; i++) {
        int exponent = (int)(next_uniform(&seed) * 240) - 140; /* subnormals too */
        store(actual, dtype, i, ldexp(next_uniform(&seed) - 0.5, exponent));
        bool inside = i >= 1 && i <= count;
        store(expected, dtype, i, load(actual, dtype, i) * (inside ? inverse : 1));
    }
    assert_false(overflows(dtype, count, scale));
    assert_memory_equal(actual, expected, (size_t)(count + 2) * amp_dtype_size(dtype));
}

TEST(every_element_is_multiplied_by_the_float32_inverse)
{
    const float scales[] = {3, 65536, 1, 0.3F};
    for (int32_t d = 0; d < LENGTH(dtypes); d++) {
        for (int64_t count = 0; count < SHORT; count++)
            for (int32_t s = 0; s < LENGTH(scales); s++)
                check_products(dtypes[d], count, scales[s]);
        check_products(dtypes[d], LONG, 3);
    }
    store(actual, AMP_FLOAT32, 1, 5);
    overflows(AMP_FLOAT32, 1, 3);
    assert_int_equal(bits_as_float32(load(actual, AMP_FLOAT32, 1)),
                     0x3FD55556); /* 5 / 3 ends in 5 */
}

static void check_found(amp_dtype dtype, int64_t count, int64_t at, double value, float scale)
{
    for (int64_t i = 0; i < count + 2; i++)
        store(actual, dtype, i, i == at ? value : 8);
    bool inside = at >= 1 && at <= count;
    assert_int_equal(overflows(dtype, count, scale), inside);
    int64_t other = at == count ? 1 : count;
    assert_near(load(actual, dtype, other), 8 / scale, 0);
}

TEST(inf_and_nan_are_found_anywhere_and_the_rest_is_still_unscaled)
{
    const double bad[] = {INFINITY, -INFINITY, NAN};
    for (int32_t d = 0; d < LENGTH(dtypes); d++) {
        for (int64_t at = 0; at < SHORT + 2; at++)
            for (int32_t b = 0; b < 2 * LENGTH(bad); b++)
                check_found(dtypes[d], SHORT, at, bad[b / 2], b % 2 ? 1 : 4);
        for (int64_t at = 1; at <= LONG; at += LONG / 2)
            check_found(dtypes[d], LONG, at, NAN, 4);
    }
}

TEST(an_overflow_in_the_matmul_is_found)
{
    for (int64_t at = 1; at <= SHORT; at++) {
        check_found(AMP_FLOAT32, SHORT, at, FLT_MAX, 0.5F);
        check_found(AMP_FLOAT64, SHORT, at, DBL_MAX, 0.5F);
        /* The product is finite in float32, and rounds to inf in bfloat16. */
        store(actual, AMP_BFLOAT16, at, 0x1.FEp127);
        assert_true(overflows(AMP_BFLOAT16, at, 0.997F));
    }
    store(actual, AMP_FLOAT64, 1, 1e300);
    assert_false(overflows(AMP_FLOAT64, 1, 2));
}

TEST(many_arrays_share_one_overflow_flag)
{
    float singles[] = {2, 4, 6};
    double wide = 8;
    amp_array arrays[] = {{&singles[1], AMP_FLOAT32, 2},
                          {NULL, AMP_FLOAT32, 0},
                          {&wide, AMP_FLOAT64, 1},
                          {&singles[0], AMP_FLOAT32, 1}};
    bool overflow = true;
    assert_ok(amp_raw_unscale(arrays, LENGTH(arrays), 2, &overflow));
    assert_true(!overflow && singles[0] == 1 && singles[2] == 3 && wide == 4);
    wide = NAN;
    assert_ok(amp_raw_unscale(arrays, LENGTH(arrays), 2, &overflow));
    assert_true(overflow);
    assert_ok(amp_raw_unscale(NULL, 0, 2, &overflow));
    assert_false(overflow);
}

TEST(a_refused_call_writes_nothing_and_reports_overflow)
{
    float data[] = {8, 8, 8, 8};
    const struct {
        amp_array second;
        float scale;
        amp_status code;
        const char *message;
    } cases[] = {
        {{&data[2], AMP_FLOAT16, 1}, 2, AMP_ERR_DTYPE, "gradient 1 is float16"},
        {{&data[2], AMP_BOOL, 1}, 2, AMP_ERR_DTYPE, "bool"},
        {{&data[2], AMP_FLOAT32, -1}, 2, AMP_ERR_SHAPE, "-1"},
        {{&data[2], AMP_FLOAT32, INT64_MAX}, 2, AMP_ERR_SHAPE, "elements"},
        {{NULL, AMP_FLOAT32, 1}, 2, AMP_ERR_ARGUMENT, "NULL"},
        {{(char *)data + 9, AMP_FLOAT32, 1}, 2, AMP_ERR_ARGUMENT, "aligned"},
        {{&data[1], AMP_FLOAT32, 2}, 2, AMP_ERR_ARGUMENT, "overlap"},
        {{&data[2], AMP_FLOAT32, 1}, 0, AMP_ERR_ARGUMENT, "the scale"},
        {{&data[2], AMP_FLOAT32, 1}, -2, AMP_ERR_ARGUMENT, "the scale"},
        {{&data[2], AMP_FLOAT32, 1}, NAN, AMP_ERR_ARGUMENT, "the scale"},
        {{&data[2], AMP_FLOAT32, 1}, INFINITY, AMP_ERR_ARGUMENT, "the scale"},
        {{&data[2], AMP_FLOAT32, 1}, 0x1p-128F, AMP_ERR_ARGUMENT, "the scale"},
    };
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        bool overflow = false;
        amp_array arrays[] = {{data, AMP_FLOAT32, 2}, cases[i].second};
        assert_fails(amp_raw_unscale(arrays, 2, cases[i].scale, &overflow), cases[i].code,
                     cases[i].message);
        assert_true(overflow && data[0] == 8 && data[2] == 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSCOPED(every_element_is_multiplied_by_the_float32_inverse),
        UNSCOPED(inf_and_nan_are_found_anywhere_and_the_rest_is_still_unscaled),
        UNSCOPED(an_overflow_in_the_matmul_is_found),
        UNSCOPED(many_arrays_share_one_overflow_flag),
        UNSCOPED(a_refused_call_writes_nothing_and_reports_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
