#include "ops/values.h"

#include <math.h>

static amp_scope test_scope;

int open_scope(void **state)
{
    (void)state;
    amp_error_clear();
    amp_manual_seed(7);
    test_scope = amp_scope_begin();
    return 0;
}

int close_scope(void **state)
{
    (void)state;
    amp_status status = amp_scope_end(test_scope);
    if (status != AMP_OK)
        print_error("an error was left over: %s\n", amp_error_message());
    return status != AMP_OK;
}

amp_tensor *vector_of(amp_dtype dtype, const double *values, int64_t count)
{
    return amp_cast(amp_from_data(values, &count, 1, AMP_FLOAT64, "cpu"), dtype);
}

amp_tensor *counting(const int64_t *shape, int32_t ndim)
{
    amp_tensor *tensor = amp_empty(shape, ndim, AMP_FLOAT32, "cpu");
    float *data = amp_tensor_mutable_data(tensor);
    for (int64_t i = 0; i < amp_tensor_numel(tensor); i++)
        data[i] = (float)i;
    return tensor;
}

amp_tensor *trainable(amp_tensor *tensor)
{
    assert_ok(amp_set_requires_grad(tensor, true));
    return tensor;
}

const double *values_of(amp_tensor *tensor)
{
    int64_t count = amp_tensor_numel(tensor);
    double *values = amp_tensor_mutable_data(amp_empty(&count, 1, AMP_FLOAT64, "cpu"));
    assert_ok(amp_tensor_read(tensor, values, AMP_FLOAT64, count));
    return values;
}

void check_values(amp_tensor *tensor, const double *values, int64_t count, const char *file,
                  int line)
{
    const double *actual = values_of(tensor);
    check_near((double)amp_tensor_numel(tensor), (double)count, 0, "the count", file, line);
    for (int64_t i = 0; i < count; i++)
        check_near(actual[i], values[i], 0, "an element", file, line);
}

void check_shape(amp_tensor *tensor, const int64_t *shape, int32_t ndim, const char *file, int line)
{
    check_ok(tensor ? AMP_OK : amp_error_code(), "making the tensor", file, line);
    check_near(amp_tensor_ndim(tensor), ndim, 0, "the number of dimensions", file, line);
    for (int32_t d = 0; d < ndim; d++)
        check_near((double)amp_tensor_shape(tensor)[d], (double)shape[d], 0, "a size", file, line);
}

void check_close(amp_tensor *actual, amp_tensor *expected, double tolerance, const char *file,
                 int line)
{
    const double *wanted = values_of(expected), *got = values_of(actual);
    check_shape(actual, amp_tensor_shape(expected), amp_tensor_ndim(expected), file, line);
    for (int64_t i = 0; i < amp_tensor_numel(expected); i++) {
        double allowed = isfinite(wanted[i]) ? tolerance * (1 + fabs(wanted[i])) : 0;
        check_near(got[i], wanted[i], allowed, "an element", file, line);
    }
}
