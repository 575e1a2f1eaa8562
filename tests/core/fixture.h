/* What the suites of this folder share. */
#ifndef AMPKIT_TESTS_CORE_FIXTURE_H
#define AMPKIT_TESTS_CORE_FIXTURE_H

#include "support/check.h"
#include "support/devices.h"

/* ---- Entries for a suite's table. Each fails if the test leaks a tensor or leaves an error or
 * a warning unchecked. ---- */

#define UNSCOPED(test) cmocka_unit_test_setup_teardown(test, begin_unscoped_test, end_test)
#define SCOPED(test) cmocka_unit_test_setup_teardown(test, begin_scoped_test, end_test)

/* For a DEVICE_TEST. */
#define ON(device, begin, test)                                                                    \
    ((struct CMUnitTest){#test "." device, test, begin, end_test, device})
#define ON_EACH_DEVICE(begin, test)                                                                \
    ON("cpu", begin, test), ON("cuda", begin, test), ON("xpu", begin, test)
#define SCOPED_ON_EACH_DEVICE(test) ON_EACH_DEVICE(begin_scoped_test, test)
#define UNSCOPED_ON_EACH_DEVICE(test) ON_EACH_DEVICE(begin_unscoped_test, test)

/* Defines a test whose body has a `device`. */
#define DEVICE_TEST(name)                                                                          \
    static void name##_on(const char *device);                                                     \
    static void name(void **state)                                                                 \
    {                                                                                              \
        name##_on(*state);                                                                         \
    }                                                                                              \
    static void name##_on(const char *device)

int begin_unscoped_test(void **state);
int begin_scoped_test(void **state);
int end_test(void **state);

/* ---- Small tensors. These need an open scope. ---- */

#define VALUES(...) (const double[]){__VA_ARGS__}, LENGTH(((const double[]){__VA_ARGS__}))

amp_tensor *vector(const char *device, amp_dtype dtype, const double *values, int32_t count);

/* A float32 vector, and one that requires a gradient. */
#define FLOATS(device, ...) vector(device, AMP_FLOAT32, VALUES(__VA_ARGS__))
#define WEIGHTS(device, ...) trainable(FLOATS(device, __VA_ARGS__))

/* Returns `tensor`, which now requires a gradient. */
amp_tensor *trainable(amp_tensor *tensor);

amp_list *list_of(amp_tensor *const *tensors, int32_t count);
#define LIST(...)                                                                                  \
    list_of((amp_tensor *const[]){__VA_ARGS__}, LENGTH(((amp_tensor *const[]){__VA_ARGS__})))

/* ---- Looking at results ---- */

double element(amp_tensor *tensor, int64_t index);
uint32_t bits_as_float32(double value);

/* The elements are exactly these. */
#define assert_values(tensor, ...) check_values(tensor, VALUES(__VA_ARGS__), __FILE__, __LINE__)
void check_values(const amp_tensor *tensor, const double *values, int32_t count, const char *file,
                  int line);

#define assert_dtype(tensor, dtype)                                                                \
    assert_string_equal(amp_dtype_name(amp_tensor_dtype(tensor)), amp_dtype_name(dtype))

/* Exactly one warning has come since the last check, and it holds `text`. */
#define assert_warned(text) check_warned(text, __FILE__, __LINE__)
void check_warned(const char *text, const char *file, int line);

/* A hash of the elements of all the tensors. */
uint64_t fingerprint(const amp_list *tensors);

amp_memory_stats memory_of(const char *device);

/* ---- The rest ---- */

/* Runs `body` on a new thread and waits. cmocka's assertions do not work there. */
void run_on_thread(void *(*body)(void *), void *argument);

/* A repeatable number from 0 to below 1. */
double next_uniform(uint64_t *seed);

#endif
