#include "gpu/twins.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TWINS = 8192, MAX_TESTS = 32, NO_DEVICE = 77 };

const char *gpu_name;
amp_backend tables[SIDES];
amp_backend_device refs[SIDES];

static twin twins[MAX_TWINS];
static int twin_count;
static uint64_t state;

static int free_twins(void **unused)
{
    (void)unused;
    for (; twin_count > 0; twin_count--)
        EACH_SIDE(side)
    CALL(side, deallocate, twins[twin_count - 1].on[side].handle);
    state = 0;
    return 0;
}

int run_on_device(int argc, char **argv, const struct CMUnitTest *tests, size_t count)
{
    gpu_name = argc > 1 ? argv[1] : "opencl";
    if (!amp_device_description(gpu_name)) {
        puts(amp_error_message());
        return NO_DEVICE;
    }
    const char *index = strchr(gpu_name, ':');
    EACH_SIDE(side)
    {
        assert_ok(amp_backend_get(side == GPU ? gpu_name : "cpu", &tables[side], sizeof *tables));
        refs[side].context = tables[side].context;
    }
    refs[GPU].index = index ? (int32_t)strtol(index + 1, NULL, 10) : 0;
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    struct CMUnitTest tidy[MAX_TESTS];
    for (size_t i = 0; i < count; i++) {
        tidy[i] = tests[i];
        tidy[i].teardown_func = free_twins;
    }
    return _cmocka_run_group_tests(gpu_name, tidy, count, NULL, NULL) != 0;
}

int64_t draw(int64_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(state >> 33) % limit;
}

twin twin_of(const void *values, amp_dtype given, int64_t count, amp_dtype dtype)
{
    size_t bytes = (size_t)count * amp_dtype_size(dtype);
    twin made = {.count = count};
    EACH_SIDE(side)
    {
        made.on[side] = (amp_buffer){CALL(side, allocate, bytes), 0, dtype};
        assert_non_null(made.on[side].handle);
    }
    assert_true(twin_count < MAX_TWINS);
    twins[twin_count++] = made;
    assert_ok(amp_raw_cast(made.on[CPU].handle, dtype, values, given, count));
    assert_ok(CALL(GPU, upload, made.on[GPU], made.on[CPU].handle, bytes));
    return made;
}

twin twin_random(amp_dtype dtype, int64_t count, int64_t limit, double unit)
{
    double *values = test_malloc((size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = (double)(draw(2 * limit + 1) - limit) * unit;
    twin made = twin_of(values, AMP_FLOAT64, count, dtype);
    test_free(values);
    return made;
}

amp_buffer twin_at(twin array, int side, int64_t first)
{
    amp_buffer part = array.on[side];
    part.offset = first * (int64_t)amp_dtype_size(part.dtype);
    return part;
}

void check_twins(twin array, double tolerance, const char *what, const char *file, int line)
{
    amp_dtype dtype = array.on[CPU].dtype;
    size_t count = (size_t)array.count;
    double *expected = test_malloc(3 * count * sizeof(double)), *actual = expected + count;
    assert_ok(CALL(GPU, download, actual + count, array.on[GPU], count * amp_dtype_size(dtype)));
    assert_ok(amp_raw_cast(actual, AMP_FLOAT64, actual + count, dtype, array.count));
    assert_ok(amp_raw_cast(expected, AMP_FLOAT64, array.on[CPU].handle, dtype, array.count));
    for (size_t i = 0; i < count; i++) {
        double allowed = isfinite(expected[i]) ? tolerance * fmax(1, fabs(expected[i])) : 0;
        check_near(actual[i], expected[i], allowed, what, file, line);
    }
    test_free(expected);
}

bool gpu_has(amp_dtype dtype)
{
    return dtype != AMP_FLOAT64 || (tables[GPU].flags & AMP_BACKEND_FLOAT64);
}
