#include "conformance/suite.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void keep(amp_list *results, const char *name, amp_tensor *tensor)
{
    amp_list_append(results, name, amp_clone(amp_to_device(amp_detach(tensor), "cpu")));
}

amp_tensor *placed(const check *self, amp_tensor *values)
{
    values = amp_to_device(amp_cast(values, self->where.dtype), self->where.device);
    return self->where.scattered ? scattered(values) : values;
}

amp_tensor *random_values(const int64_t *shape, int32_t ndim)
{
    tensor_shape wanted = {.ndim = ndim};
    memcpy(wanted.dims, shape, (size_t)ndim * sizeof *shape);
    return random_floats(&wanted);
}

static double root_mean_square(const double *values, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += isfinite(values[i]) ? values[i] * values[i] : 0;
    return sqrt(sum / (double)count);
}

static bool agrees(const check *what, double actual, double expected, double slack)
{
    if (isnan(expected) || isnan(actual))
        return isnan(expected) && isnan(actual);
    if (isinf(expected) || (what->relative == 0 && what->absolute == 0 && what->overall == 0))
        return actual == expected && !signbit(actual) == !signbit(expected);
    return fabs(actual - expected) <= what->relative * fabs(expected) + slack;
}

PRINTF_LIKE(1) static void differ(const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    amp_error_set(AMP_ERR_STATE, message);
}

static void compare_values(const check *what, const char *name, amp_tensor *actual,
                           amp_tensor *expected)
{
    const double *got = amp_tensor_data(amp_cast(actual, AMP_FLOAT64));
    const double *wanted = amp_tensor_data(amp_cast(expected, AMP_FLOAT64));
    int64_t count = tensor_numel(expected), wrong = 0, first = 0;
    if (!got || !wanted || count == 0)
        return;
    double slack =
        what->absolute + (what->overall > 0 ? what->overall * root_mean_square(wanted, count) : 0);
    /* Integers are exact, and float64 does not hold them all. */
    const int64_t *integers[] = {amp_tensor_data(actual), amp_tensor_data(expected)};
    for (int64_t i = 0; i < count; i++) {
        bool same = expected->dtype == AMP_INT64 ? integers[0][i] == integers[1][i]
                                                 : agrees(what, got[i], wanted[i], slack);
        if (!same && wrong++ == 0)
            first = i;
    }
    if (wrong > 0)
        differ("%s: %" PRId64 " of %" PRId64 " elements differ; number %" PRId64
               " is %.9g, and %.9g on the CPU",
               name, wrong, count, first, got[first], wanted[first]);
}

static void compare(const check *what, const char *name, amp_tensor *actual, amp_tensor *expected)
{
    bool was_widened = what->against_float64 && expected->dtype == AMP_FLOAT64;
    amp_dtype dtype = was_widened ? what->where.dtype : expected->dtype;
    if (!shape_equal(tensor_shape_of(actual), tensor_shape_of(expected)))
        differ("%s has shape %s, not %s", name, SHAPE_TEXT(tensor_shape_of(actual)),
               SHAPE_TEXT(tensor_shape_of(expected)));
    else if (actual->dtype != dtype)
        differ("%s is %s, not %s", name, amp_dtype_name(actual->dtype), amp_dtype_name(dtype));
    else
        compare_values(what, name, actual, expected);
}

static amp_list *results_on(const char *device_name, check what)
{
    amp_list *results = amp_list_new();
    what.where.device = device_name;
    amp_manual_seed(7);
    what.run(&what, results);
    return results;
}

static amp_status run_and_compare(const suite *self, const check *what)
{
    amp_scope scope = amp_scope_begin();
    check reference = *what;
    if (what->against_float64)
        reference.where = (setting){.dtype = AMP_FLOAT64};
    amp_list *expected = results_on("cpu", reference), *actual = results_on(self->device, *what);
    if (amp_list_count(expected) < 1 || amp_list_count(actual) != amp_list_count(expected))
        differ("results are missing");
    for (int64_t i = 0; error_stuck() == AMP_OK && i < amp_list_count(expected); i++)
        compare(what, amp_list_name(expected, i), amp_list_tensor(actual, i),
                amp_list_tensor(expected, i));
    return amp_scope_end(scope);
}

static bool is_listed(const char *name, const char *list)
{
    for (; *list; list += *list == ',') {
        size_t length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
        list += length;
    }
    return false;
}

bool suite_has(const suite *self, amp_dtype dtype)
{
    const device *where = device_find("conformance", self->device);
    return dtype == AMP_FLOAT64 ? device_has(where, AMP_BACKEND_FLOAT64)
                                : device_reads(where, dtype);
}

void suite_run(suite *self, const check *what)
{
    if ((self->only && !is_listed(what->name, self->only)) || (self->quick && !what->is_basic) ||
        (self->dtype && self->dtype != what->where.dtype) || !suite_has(self, what->where.dtype))
        return;
    char title[256];
    snprintf(title, sizeof title, "%s %s(%s) %s%s", self->device, what->name, what->detail,
             amp_dtype_name(what->where.dtype), what->where.scattered ? " strided" : "");
    /* Before the run, so that the last line names a check that crashes. */
    if (self->verbose)
        puts(title);
    if (run_and_compare(self, what) == AMP_OK) {
        self->passed++;
        return;
    }
    self->failed++;
    printf("FAILED %s: %s\n", title, amp_error_message());
}
