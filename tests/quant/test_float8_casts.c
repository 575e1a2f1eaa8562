/* The casts of each instruction set, against a search through the format's values. */
#include "ops/values.h"

#include <math.h>

typedef struct format {
    amp_dtype dtype;
    int mantissa_bits, bias, largest_code;
} format;

static const format formats[] = {{AMP_FLOAT8_E4M3FN, 3, 7, 0x7E},
                                 {AMP_FLOAT8_E5M2, 2, 15, 0x7B},
                                 {AMP_FLOAT8_E4M3FNUZ, 3, 8, 0x7F},
                                 {AMP_FLOAT8_E5M2FNUZ, 2, 16, 0x7F}};

static bool is_fnuz(const format *f)
{
    return f->largest_code == 0x7F;
}

/* As if the exponents went on past the largest. */
static double magnitude_of(const format *f, int code)
{
    int exponent = code >> f->mantissa_bits, steps = 1 << f->mantissa_bits;
    int mantissa = code % steps + (exponent > 0 ? steps : 0);
    return ldexp(mantissa, (exponent > 0 ? exponent : 1) - f->bias - f->mantissa_bits);
}

static double value_of(const format *f, int code)
{
    double value = magnitude_of(f, code & 0x7F);
    if (is_fnuz(f) ? code == 0x80 : (code & 0x7F) > f->largest_code)
        value = (code & 0x7F) == 0x7C ? INFINITY : NAN;
    return code & 0x80 ? -value : value;
}

static double nearest_value(const format *f, double x, bool saturate)
{
    int code = 0, limit = f->largest_code + !saturate;
    for (int stride = 128; stride > 0; stride /= 2) {
        int next = code + stride;
        double tie = (magnitude_of(f, next - 1) + magnitude_of(f, next)) / 2;
        if (next <= limit && (fabs(x) > tie || (fabs(x) == tie && next % 2 == 0)))
            code = next;
    }
    if (isnan(x))
        return NAN;
    return value_of(f, signbit(x) && !(is_fnuz(f) && code == 0) ? code | 0x80 : code);
}

static void assert_same(double actual, double expected)
{
    assert_near(actual, expected, 0);
    assert_true(isnan(expected) || !signbit(actual) == !signbit(expected));
}

TEST(every_code_upcasts_to_its_value)
{
    static const amp_dtype wider[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16, AMP_FLOAT64};
    uint8_t codes[259]; /* no whole number of vectors */
    double wide[LENGTH(codes)], read[LENGTH(codes)];
    for (int i = 0; i < LENGTH(codes); i++)
        codes[i] = (uint8_t)i;
    for (const format *f = formats; f < formats + LENGTH(formats); f++) {
        for (int w = 0; w < LENGTH(wider); w++) {
            assert_ok(amp_raw_cast(wide, wider[w], codes, f->dtype, LENGTH(codes)));
            assert_ok(amp_raw_cast(read, AMP_FLOAT64, wide, wider[w], LENGTH(codes)));
            for (int i = 0; i < LENGTH(codes); i++)
                assert_same(read[i], value_of(f, codes[i]));
        }
    }
}

enum { MOST = 65536 };

static void check_narrowing(const format *f, const void *src, amp_dtype dtype, int64_t count)
{
    static double values[MOST];
    static uint8_t plain[MOST], chosen[MOST];
    assert_ok(amp_raw_cast(values, AMP_FLOAT64, src, dtype, count));
    assert_ok(amp_raw_cast(plain, f->dtype, src, dtype, count));
    for (int saturate = 0; saturate < 2; saturate++) {
        assert_ok(amp_raw_float8_cast(chosen, f->dtype, src, dtype, count, saturate));
        for (int64_t i = 0; i < count; i++)
            assert_same(value_of(f, chosen[i]), nearest_value(f, values[i], saturate));
        if (saturate == (f->dtype == AMP_FLOAT8_E4M3FN))
            assert_memory_equal(plain, chosen, count);
    }
}

TEST(every_16_bit_value_rounds_to_the_nearest)
{
    static uint16_t codes[MOST];
    for (int i = 0; i < MOST; i++)
        codes[i] = (uint16_t)i;
    for (const format *f = formats; f < formats + LENGTH(formats); f++) {
        check_narrowing(f, codes, AMP_BFLOAT16, MOST);
        check_narrowing(f, codes, AMP_FLOAT16, MOST);
    }
}

/* A float64 next to a tie must not be rounded twice. */
TEST(each_tie_and_its_neighbours_round_to_the_nearest)
{
    for (const format *f = formats; f < formats + LENGTH(formats); f++) {
        for (int i = 0; i < 2 * (f->largest_code + 1); i++) {
            double tie = (magnitude_of(f, i / 2) + magnitude_of(f, i / 2 + 1)) / (i % 2 ? -2 : 2);
            double wide[] = {nextafter(tie, 0), tie, nextafter(tie, 2 * tie)};
            float narrow[] = {nextafterf((float)tie, 0), (float)tie,
                              nextafterf((float)tie, 2 * (float)tie)};
            check_narrowing(f, wide, AMP_FLOAT64, LENGTH(wide));
            check_narrowing(f, narrow, AMP_FLOAT32, LENGTH(narrow));
        }
    }
}

TEST(tensors_cast_as_buffers_do)
{
    amp_tensor *x = FLOATS(1e6, -INFINITY, 464, 465, 1.0625, NAN);
    assert_values(amp_float8_cast(x, AMP_FLOAT8_E4M3FN, false), NAN, NAN, 448, NAN, 1, NAN);
    assert_values(amp_cast(x, AMP_FLOAT8_E4M3FN), 448, -448, 448, 448, 1, NAN);
    assert_values(amp_float8_cast(x, AMP_FLOAT8_E5M2, true), 57344, -57344, 448, 448, 1, NAN);
    assert_values(amp_cast(x, AMP_FLOAT8_E5M2), INFINITY, -INFINITY, 448, 448, 1, NAN);
    assert_values(amp_cast(amp_cast(INTEGERS(3, 300), AMP_FLOAT8_E4M3FN), AMP_FLOAT8_E5M2), 3, 256);

    amp_tensor *leaf = trainable(FLOATS(1.1, 1e6));
    amp_tensor *back = amp_cast(amp_float8_cast(leaf, AMP_FLOAT8_E5M2, true), AMP_FLOAT32);
    assert_ok(amp_backward(amp_sum(back)));
    assert_values(amp_get_grad(leaf), 1, 1);
}

TEST(what_is_not_for_float8_is_refused)
{
    float values[4] = {0};
    uint8_t codes[4] = {0};
    bool overflow = false;
    assert_fails(amp_raw_float8_cast(codes, AMP_BOOL, values, AMP_FLOAT32, 4, true), AMP_ERR_DTYPE,
                 "must be a float8 type");
    assert_fails(amp_raw_float8_cast(values, AMP_FLOAT8_E5M2, values, AMP_FLOAT32, 4, true),
                 AMP_ERR_ARGUMENT, "overlap");
    assert_fails(amp_raw_unscale(&(amp_array){codes, AMP_FLOAT8_E5M2, 4}, 1, 2, &overflow),
                 AMP_ERR_DTYPE, "float8_e5m2");
    amp_tensor *x = amp_cast(FLOATS(1, 2), AMP_FLOAT8_E5M2);
    assert_fails_null(amp_float8_cast(x, AMP_FLOAT16, true), AMP_ERR_DTYPE, "float8 type");
    assert_fails_null(amp_add(FLOATS(1, 2), x), AMP_ERR_DTYPE, "add: float8_e5m2 is only for");
    assert_fails_null(amp_sum_dims(FLOATS(1), NULL, 0, false, AMP_FLOAT8_E5M2), AMP_ERR_DTYPE,
                      "only for storage");
    assert_fails(amp_set_requires_grad(x, true), AMP_ERR_DTYPE, "cannot be trained");
    assert_fails(amp_module_to(amp_nn_linear(2, 2, true), NULL, AMP_FLOAT8_E5M2), AMP_ERR_DTYPE,
                 "cannot be trained");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(every_code_upcasts_to_its_value),
        SCOPED(every_16_bit_value_rounds_to_the_nearest),
        SCOPED(each_tie_and_its_neighbours_round_to_the_nearest),
        SCOPED(tensors_cast_as_buffers_do),
        SCOPED(what_is_not_for_float8_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
