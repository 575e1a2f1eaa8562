/* Writing tensors down in tests, and reading them back. */
#ifndef AMPKIT_TESTS_OPS_VALUES_H
#define AMPKIT_TESTS_OPS_VALUES_H

#include "support/check.h"

#define VALUES(...) (const double[]){__VA_ARGS__}, LENGTH(((const double[]){__VA_ARGS__}))

/* A test in a scope of its own, which must end with no error. */
#define SCOPED(test) cmocka_unit_test_setup_teardown(test, open_scope, close_scope)
int open_scope(void **state);
int close_scope(void **state);

amp_tensor *vector_of(amp_dtype dtype, const double *values, int64_t count);

#define FLOATS(...) vector_of(AMP_FLOAT32, VALUES(__VA_ARGS__))
#define INTEGERS(...) vector_of(AMP_INT64, VALUES(__VA_ARGS__))

/* 0, 1, 2 and so on, as float32. */
amp_tensor *counting(const int64_t *shape, int32_t ndim);

/* Makes `tensor` require a gradient, and returns it. */
amp_tensor *trainable(amp_tensor *tensor);

/* The elements in row-major order, valid until the scope ends. */
const double *values_of(amp_tensor *tensor);

#define assert_values(tensor, ...) check_values(tensor, VALUES(__VA_ARGS__), __FILE__, __LINE__)
#define assert_shape(tensor, ...) check_shape(tensor, AMP_DIMS(__VA_ARGS__), __FILE__, __LINE__)

/* Equal shapes, and each element within `tolerance` times (1 + |expected|). */
#define assert_close(actual, expected, tolerance)                                                  \
    check_close(actual, expected, tolerance, __FILE__, __LINE__)

void check_values(amp_tensor *tensor, const double *values, int64_t count, const char *file,
                  int line);
void check_shape(amp_tensor *tensor, const int64_t *shape, int32_t ndim, const char *file,
                 int line);
void check_close(amp_tensor *actual, amp_tensor *expected, double tolerance, const char *file,
                 int line);

#endif
