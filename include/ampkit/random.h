/* Seeded random numbers. The stream is counter-based (Philox4x32-10), so a seed
 * gives the same numbers with any thread count and instruction set. */
#ifndef AMPKIT_RANDOM_H
#define AMPKIT_RANDOM_H

#include <ampkit/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Threads may draw from one generator at once. */
typedef struct amp_generator amp_generator;

/* The process's generator, which starts with seed 0. One static handle, which
 * retain and release ignore. */
AMP_API amp_generator *amp_default_generator(void);

/* Restarts the default generator from `seed`. */
AMP_API void amp_manual_seed(uint64_t seed);

/* Returns a new reference to a separate generator. */
AMP_API amp_generator *amp_generator_new(uint64_t seed);

/* A generator's whole state is its seed and its position in the stream, from 0. */
AMP_API amp_status amp_generator_get_state(const amp_generator *generator, uint64_t *seed,
                                           uint64_t *position);
AMP_API amp_status amp_generator_set_state(amp_generator *generator, uint64_t seed,
                                           uint64_t position);

/* New references to tensors from the default generator: uniform on [0, 1), and
 * standard normal. Errors as amp_empty(); AMP_ERR_DTYPE unless floating-point. */
AMP_API amp_tensor *amp_rand(const int64_t *shape, int32_t ndim, amp_dtype dtype,
                             const char *device);
AMP_API amp_tensor *amp_randn(const int64_t *shape, int32_t ndim, amp_dtype dtype,
                              const char *device);

/* Overwrite a floating-point tensor, under the rules of amp_copy(). AMP_ERR_ARGUMENT
 * for a value that is not finite, for low > high and for a negative `std`. */
AMP_API amp_status amp_fill_uniform(amp_tensor *x, double low, double high,
                                    amp_generator *generator);
AMP_API amp_status amp_fill_normal(amp_tensor *x, double mean, double std,
                                   amp_generator *generator);

/* A new reference to x with each element zeroed with probability `p`, and the rest divided by
 * 1 - p. It is an op like those of ops.h. AMP_ERR_ARGUMENT unless `p` is from 0 to 1. */
AMP_API amp_tensor *amp_dropout(amp_tensor *x, double p, amp_generator *generator);

/* A new reference to x in a 16-bit or float8 `dtype`. Each element is rounded to one of the two
 * values around it, the nearer one more often, so that the errors average out. One past the type's
 * largest value may overflow. It is an op like amp_cast(). AMP_ERR_DTYPE for any other `dtype`,
 * and unless x is floating-point. */
AMP_API amp_tensor *amp_cast_stochastic(amp_tensor *x, amp_dtype dtype, amp_generator *generator);

/* A new reference to `count` int64 categories for each row of `weights`, [categories] or
 * [rows, categories], drawn in proportion to those. It waits for the device. AMP_ERR_ARGUMENT for
 * a weight that is negative or not finite, and for a row with too few above 0. */
AMP_API amp_tensor *amp_multinomial(amp_tensor *weights, int64_t count, bool replacement,
                                    amp_generator *generator);

/* A new reference to the int64 numbers 0 to count - 1 in random order, on the CPU.
 * AMP_ERR_SHAPE for a negative count. */
AMP_API amp_tensor *amp_randperm(int64_t count, amp_generator *generator);

#ifdef __cplusplus
}
#endif

#endif
