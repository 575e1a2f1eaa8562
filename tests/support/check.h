/* cmocka, and the assertions that all suites share. */
#ifndef AMPKIT_TESTS_CHECK_H
#define AMPKIT_TESTS_CHECK_H

#include <ampkit/ampkit.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define LENGTH(array) ((int32_t)(sizeof(array) / sizeof((array)[0])))

/* The largest relative error of one rounding to float. */
#define FLOAT_ROUNDOFF 0x1p-24

/* Defines a test that takes no state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_ok(call) check_ok(call, #call, __FILE__, __LINE__)

/* The recorded error has `code` and its message holds `text`. Clears it. */
#define assert_error(code, text) check_error(code, text, __FILE__, __LINE__)

/* A call that returns a status, or a handle, fails so. */
#define assert_fails(call, code, text)                                                             \
    do {                                                                                           \
        assert_int_equal(call, code);                                                              \
        assert_error(code, text);                                                                  \
    } while (0)
#define assert_fails_null(call, code, text)                                                        \
    do {                                                                                           \
        assert_null(call);                                                                         \
        assert_error(code, text);                                                                  \
    } while (0)

/* |actual - expected| <= tolerance. Equal infinities pass, and so do two NaNs. */
#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)

void check_ok(amp_status status, const char *call, const char *file, int line);
void check_error(amp_status code, const char *text, const char *file, int line);
void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line);

#endif
