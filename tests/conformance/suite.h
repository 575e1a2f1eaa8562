/* The conformance suite. A check runs on the CPU and then on a device, and the two must agree. */
#ifndef AMPKIT_TESTS_CONFORMANCE_SUITE_H
#define AMPKIT_TESTS_CONFORMANCE_SUITE_H

#include "ops/samples.h"

#include <ampkit/ampkit.h>

typedef struct check check;

struct check {
    const char *name; /* of the op or the primitive */
    char detail[96];
    /* Runs in a scope, after the same seed, and keep()s its results. */
    void (*run)(const check *self, amp_list *results);
    const void *subject;
    setting where; /* the suite fills in the device */

    /* An element may be off by `relative` of its size, plus `absolute`, plus `overall` of the root
     * mean square of its tensor. With all three 0, even the sign of a zero must be the same. */
    double relative, absolute, overall;
    bool against_float64; /* the CPU runs with that dtype, on dense inputs */
    bool is_basic;        /* it is part of the quick run */
};

typedef struct suite {
    const char *device;
    const char *only; /* names between commas, or NULL */
    amp_dtype dtype;  /* or AMP_DTYPE_DEFAULT, for all */
    bool quick, verbose;
    int64_t passed, failed;
} suite;

/* Runs the check if it is chosen and the device has its dtype, and prints it if it fails. */
void suite_run(suite *self, const check *what);

/* Whether the device has `dtype`. */
bool suite_has(const suite *self, amp_dtype dtype);

/* Adds a copy of the tensor as it is now. */
void keep(amp_list *results, const char *name, amp_tensor *tensor);

/* Values from the CPU, in the check's dtype and layout on its device. */
amp_tensor *placed(const check *self, amp_tensor *values);
#define RANDOM_INPUT(self, ...) placed(self, random_values(AMP_DIMS(__VA_ARGS__)))
amp_tensor *random_values(const int64_t *shape, int32_t ndim);

void check_ops(suite *self);
void check_float8(suite *self);
void check_elementwise_primitives(suite *self);
void check_other_primitives(suite *self);

#endif
