/* Runs a back end's primitives beside the CPU's, on arrays that exist on both. */
#ifndef AMPKIT_TESTS_GPU_TWINS_H
#define AMPKIT_TESTS_GPU_TWINS_H

#include "support/check.h"

#include <ampkit/backend.h>

enum { CPU, GPU, SIDES };
#define EACH_SIDE(side) for (int(side) = CPU; (side) < SIDES; (side)++)

typedef struct twin {
    amp_buffer on[SIDES];
    int64_t count;
} twin;

extern const char *gpu_name;
extern amp_backend tables[SIDES];
extern amp_backend_device refs[SIDES];

#define CALL(side, function, ...) tables[side].function(refs[side], __VA_ARGS__)

/* Runs the tests on the device that argv[1] names, or those that match the pattern argv[2]. Gives
 * the exit status, which is 77 if there is no such device. */
int run_on_device(int argc, char **argv, const struct CMUnitTest *tests, size_t count);

/* A seeded number from 0 to below `limit`. */
int64_t draw(int64_t limit);

/* Twins last until the test ends. */
twin twin_of(const void *values, amp_dtype given, int64_t count, amp_dtype dtype);

/* Of whole numbers from -limit to limit, times `unit`. */
twin twin_random(amp_dtype dtype, int64_t count, int64_t limit, double unit);

/* From element `first` on. */
amp_buffer twin_at(twin array, int side, int64_t first);

/* Each element is within `tolerance` of the CPU's, relative to 1 or to its size. NaNs are alike. */
#define assert_twins_agree(array, tolerance)                                                       \
    check_twins(array, tolerance, #array, __FILE__, __LINE__)
void check_twins(twin array, double tolerance, const char *what, const char *file, int line);

bool gpu_has(amp_dtype dtype);

#endif
