/* AdamW in one pass over memory.
 *
 * 8-bit state holds root = sqrt(exp_avg_sq) and direction = exp_avg / Adam's denominator.
 * - A root's codes are evenly spaced in a float's bits, so about logarithmically, from the block's
 *   least nonzero root to its largest. None becomes 0 beside a large one.
 * - A direction is near 1 whatever a gradient's size. Its codes are linear, so an error is at most
 *   1/127 of the block's largest update.
 * Both are rounded stochastically, since a step can move them by less than their spacing. */
#include "cpu/kernels/convert.h"
#include "cpu/simd/bits.h"
#include "formats/philox.h"
#include "formats/stochastic.h"

#include <math.h>

#define INLINE __attribute__((always_inline)) static inline

/* The root of the smallest normal float32. A smaller one counts as 0. */
#define MIN_ROOT 0x1p-63F

enum { BLOCK = AMP_ADAMW_BLOCK, CHUNK = 4 * BLOCK, TASK = 16 * CHUNK };
/* A root's code 0 is for 0, and 255 is left for float32's rounding at the top. */
enum { DIRECTION_CODES = 127, ROOT_INTERVALS = 253 };

/* exp_avg is its code times (root * mean_per_root + mean_offset). */
typedef struct block_scales {
    float mean_per_root, mean_offset, least_root, largest_root;
} block_scales;

_Static_assert(sizeof(block_scales) == AMP_ADAMW_BLOCK_SCALES * sizeof(float), "the saved layout");

enum { WEIGHT, GRAD, EXP_AVG, EXP_AVG_SQ, CORRECTION, ARRAYS };

typedef struct adamw_job {
    amp_dtype weight_dtype, grad_dtype;
    bool is_stochastic;
    float grad_factor, decay, descent, inverse_correction, eps;
    float beta1, mean_share, beta2, square_share;
    uint32_t key;
    int64_t count;
    int64_t origin; /* where in the parameter the arrays start */
    char *arrays[ARRAYS];
    int64_t element_bytes[ARRAYS];
    block_scales *scales;
} adamw_job;

/* ---- Noise ---- */

/* In a block it is a random offset plus a random slope times the index. So its top bits are
 * pairwise independent, as rounding errors need to be, at one addition for each vector. */
typedef struct noise {
    vu bits;
    uint32_t stride;
} noise;

INLINE noise noise_of_block(const adamw_job *job, int64_t start)
{
    uint32_t offset = mix_bits(job->key + 0x9E3779B9U * (uint32_t)((job->origin + start) / BLOCK));
    uint32_t slope = mix_bits(offset + job->key);
    return (noise){vu_counting() * slope + offset, slope * VF_LANES};
}

INLINE vu noise_next(noise *self)
{
    vu bits = self->bits;
    self->bits += self->stride;
    return bits;
}

/* ---- Weights and gradients ---- */

INLINE vf round_at_random(vf a, vu bits, int32_t dropped)
{
    vu sum = vf_bits(a) + (bits >> (32 - dropped));
    return vf_select(vf_is_nan(a), vf_splat(NAN), vf_from_bits(sum & UINT32_MAX << dropped));
}

/* Subnormals are spaced as the lowest normal binade is, so they are rounded there. */
INLINE vf round_f16_at_random(vf a, vu bits)
{
    vf least = vf_splat(0x1p-14F), size = vf_abs(a);
    vf lift = vf_select(vf_less(size, least), least, vf_splat(0));
    vf rounded = vf_sub(round_at_random(vf_add(size, lift), bits, 13), lift);
    return vf_from_bits(vf_bits(rounded) | (vf_bits(a) & 0x80000000U));
}

INLINE vf load_as(const void *src, amp_dtype dtype, int64_t i)
{
    if (dtype == AMP_FLOAT32)
        return load_vector(src, AMP_FLOAT32, i);
    return dtype == AMP_BFLOAT16 ? load_vector(src, AMP_BFLOAT16, i)
                                 : load_vector(src, AMP_FLOAT16, i);
}

/* A weight that its owner has since set to 0 or inf must not become NaN by a borrow or a carry. */
INLINE vf with_correction(vf weight, vu correction)
{
    vf corrected = vf_from_bits(vf_bits(weight) + (correction << 8));
    return vf_select(vf_is_nan(corrected), weight, corrected);
}

/* A chunk's values between stages. The stages are separate loops because one loop's chain of
 * dependencies would be too long for a processor to overlap its iterations. */
typedef struct chunk {
    int64_t start, count;
    _Alignas(64) float directions[CHUNK], roots[CHUNK]; /* at first, decoded moments */
} chunk;

typedef enum weight_rounding { TO_NEAREST, AT_RANDOM, TO_24_BITS } weight_rounding;

INLINE void store_weight(char *weights, char *corrections, amp_dtype dtype,
                         weight_rounding rounding, int64_t i, vf weight, vu bits)
{
    uint16_t *halves = (uint16_t *)weights + i;
    if (rounding == TO_24_BITS) {
        /* The third byte, read as signed, is what remains after rounding half away from 0. */
        vu master = vf_bits(round_at_random(weight, bits, 8));
        vu_store_bytes(corrections + i, master >> 8);
        vu_store_halves(halves, (master + 0x8000U) >> 16);
    } else if (rounding == TO_NEAREST) {
        store_vector(weights, dtype, i, weight);
    } else if (dtype == AMP_BFLOAT16) {
        vu_store_halves(halves, vf_bits(round_at_random(weight, bits, 16)) >> 16);
    } else {
        vf_store_f16(halves, round_f16_at_random(weight, bits));
    }
}

/* `weights` are the chunk's. */
INLINE void update_weights_as(const adamw_job *job, const chunk *at, char *weights, amp_dtype dtype,
                              weight_rounding rounding)
{
    char *corrections = rounding == TO_24_BITS ? job->arrays[CORRECTION] + at->start : NULL;
    const vf decay = vf_splat(job->decay), descent = vf_splat(job->descent);
    for (int64_t done = 0; done < at->count; done += BLOCK) {
        noise source = noise_of_block(job, at->start + done);
        for (int64_t i = done; i < done + BLOCK; i += VF_LANES) {
            vf weight = load_as(weights, dtype, i);
            if (rounding == TO_24_BITS)
                weight = with_correction(weight, vu_load_bytes(corrections + i));
            weight = vf_mul_add(vf_load(at->directions + i), descent, vf_mul(weight, decay));
            store_weight(weights, corrections, dtype, rounding, i, weight, noise_next(&source));
        }
    }
}

static void update_aligned_weights(const adamw_job *job, const chunk *at, char *weights)
{
    if (job->weight_dtype == AMP_FLOAT32)
        update_weights_as(job, at, weights, AMP_FLOAT32, TO_NEAREST);
    else if (job->arrays[CORRECTION])
        update_weights_as(job, at, weights, AMP_BFLOAT16, TO_24_BITS);
    else if (!job->is_stochastic)
        update_weights_as(job, at, weights, job->weight_dtype, TO_NEAREST);
    else if (job->weight_dtype == AMP_BFLOAT16)
        update_weights_as(job, at, weights, AMP_BFLOAT16, AT_RANDOM);
    else
        update_weights_as(job, at, weights, AMP_FLOAT16, AT_RANDOM);
}

/* Weights that are mapped from a safetensors file can be at any address. */
static void update_weights(const adamw_job *job, const chunk *at)
{
    int64_t element_bytes = job->element_bytes[WEIGHT];
    char *weights = job->arrays[WEIGHT] + at->start * element_bytes;
    if (((uintptr_t)weights & (uintptr_t)(element_bytes - 1)) == 0) {
        update_aligned_weights(job, at, weights);
        return;
    }
    float aligned[CHUNK];
    size_t bytes = (size_t)(at->count * element_bytes);
    update_aligned_weights(job, at, memcpy(aligned, weights, bytes));
    memcpy(weights, aligned, bytes);
}

/* ---- 8-bit moments ---- */

typedef struct block_range {
    float largest_direction, least_root, largest_root;
} block_range;

/* The distance between neighbouring codes of a root, in a float's bits. */
INLINE uint32_t root_step(float least, float largest)
{
    return (float_bits(largest) - float_bits(least)) / ROOT_INTERVALS + 1;
}

static void decode_moments(const adamw_job *job, chunk *at)
{
    for (int64_t done = 0; done < at->count; done += BLOCK) {
        int64_t start = at->start + done;
        const char *means = job->arrays[EXP_AVG] + start, *roots = job->arrays[EXP_AVG_SQ] + start;
        const block_scales scales = job->scales[start / BLOCK];
        uint32_t step = root_step(scales.least_root, scales.largest_root);
        for (int64_t i = 0; i < BLOCK; i += VF_LANES) {
            vu codes = vu_load_bytes(roots + i) & 0xFF;
            vu bits = codes * step + (float_bits(scales.least_root) - step);
            vf root = vf_from_bits(bits & ~(vu)(codes == 0));
            vf unit =
                vf_mul_add(root, vf_splat(scales.mean_per_root), vf_splat(scales.mean_offset));
            vf_store(at->directions + done + i,
                     vf_mul(vf_from_integers(vu_load_bytes(means + i)), unit));
            vf_store(at->roots + done + i, vf_mul(root, root));
        }
    }
}

/* One of the largest is inf if any value is inf or NaN, since vf_min() drops a NaN. */
INLINE block_range measure(const float *directions, const float *roots)
{
    const vf zero = vf_splat(0), none = vf_splat(INFINITY);
    vf largest_direction = zero, largest_root = zero, least_root = none;
    for (int64_t i = 0; i < BLOCK; i += VF_LANES) {
        vf direction = vf_load(directions + i), root = vf_load(roots + i);
        largest_direction = vf_max(vf_min(vf_abs(direction), none), largest_direction);
        largest_root = vf_max(root, largest_root);
        least_root = vf_min(vf_select(vf_less(root, vf_splat(MIN_ROOT)), none, root), least_root);
    }
    return (block_range){vf_max_lanes(largest_direction), -vf_max_lanes(vf_neg(least_root)),
                         vf_max_lanes(largest_root)};
}

/* Such an element's moments are reset, so that it does not affect the block's scales. */
__attribute__((noinline)) static block_range drop_nonfinite(float *directions, float *roots)
{
    for (int64_t i = 0; i < BLOCK; i++)
        if (!isfinite(directions[i]) || !isfinite(roots[i]))
            directions[i] = roots[i] = 0;
    return measure(directions, roots);
}

/* What encoding multiplies by. */
typedef struct block_factors {
    float per_direction, per_root;
} block_factors;

INLINE block_factors choose_scales(const adamw_job *job, block_scales *scales, float *directions,
                                   float *roots)
{
    block_range range = measure(directions, roots);
    if (isinf(range.largest_direction) || isinf(range.largest_root))
        range = drop_nonfinite(directions, roots);
    if (range.largest_root < MIN_ROOT)
        range.least_root = range.largest_root = MIN_ROOT;
    /* The margin keeps a code within its limit, however float32 rounds. An idle block stops at 0,
     * since it would decay into subnormals, which are slow. */
    float step = range.largest_direction * ((1 + 0x1p-20F) / DIRECTION_CODES);
    step = step > 0x1p-60F ? step : 0;
    *scales = (block_scales){step * job->inverse_correction, step * job->eps, range.least_root,
                             range.largest_root};
    return (block_factors){step > 0 ? 1 / step : 0,
                           1 / (float)root_step(range.least_root, range.largest_root)};
}

INLINE void encode_block(const adamw_job *job, int64_t start, block_factors factors,
                         const float *directions, const float *roots)
{
    const block_scales *scales = job->scales + start / BLOCK;
    uint32_t origin =
        float_bits(scales->least_root) - root_step(scales->least_root, scales->largest_root);
    char *mean_codes = job->arrays[EXP_AVG] + start, *root_codes = job->arrays[EXP_AVG_SQ] + start;
    noise source = noise_of_block(job, start);
    for (int64_t first = 0; first < BLOCK; first += 4 * VF_LANES) {
        vf means[4], places[4];
        for (int64_t j = 0, i = first; j < 4; j++, i += VF_LANES) {
            /* Uniform, and strictly between -0.5 and 0.5. */
            vf dither = vf_mul(vf_from_integers(noise_next(&source)), vf_splat(0x1.fffcp-33F));
            means[j] = vf_mul_add(vf_load(directions + i), vf_splat(factors.per_direction), dither);
            places[j] = vf_mul_add(vf_from_integers(vf_bits(vf_load(roots + i)) - origin),
                                   vf_splat(factors.per_root), dither);
        }
        vf_store_four_as_bytes(mean_codes + first, means, true);
        vf_store_four_as_bytes(root_codes + first, places, false);
    }
}

/* All scales come first, so that the waits for them overlap. */
static void encode_moments(const adamw_job *job, chunk *at)
{
    block_factors factors[CHUNK / BLOCK];
    for (int64_t i = 0; i < at->count; i += BLOCK)
        factors[i / BLOCK] = choose_scales(job, job->scales + (at->start + i) / BLOCK,
                                           at->directions + i, at->roots + i);
    for (int64_t i = 0; i < at->count; i += BLOCK)
        encode_block(job, at->start + i, factors[i / BLOCK], at->directions + i, at->roots + i);
}

/* ---- The update ---- */

/* Float32 moments are updated in place. Either kind leaves its directions in the chunk. */
INLINE void update_moments_as(const adamw_job *shared, chunk *at, amp_dtype dtype, bool is_coded)
{
    const adamw_job job = *shared; /* which no store can alias */
    const int64_t start = at->start, count = at->count;
    const bool scales_grad = job.grad_factor != 1;
    float *means = is_coded ? at->directions : (float *)job.arrays[EXP_AVG] + start;
    float *squares = is_coded ? at->roots : (float *)job.arrays[EXP_AVG_SQ] + start;
    for (int64_t i = 0; i < count; i += VF_LANES) {
        vf grad = load_as(job.arrays[GRAD], dtype, start + i);
        if (scales_grad) {
            grad = vf_mul(grad, vf_splat(job.grad_factor));
            store_vector(job.arrays[GRAD], dtype, start + i, grad);
        }
        vf mean = vf_mul_add(grad, vf_splat(job.mean_share),
                             vf_mul(vf_load(means + i), vf_splat(job.beta1)));
        vf square = vf_mul_add(vf_mul(grad, vf_splat(job.square_share)), grad,
                               vf_mul(vf_load(squares + i), vf_splat(job.beta2)));
        vf root = vf_sqrt(square);
        if (!is_coded)
            vf_store(means + i, mean);
        vf_store(squares + i, is_coded ? root : square);
        vf denominator = vf_mul_add(root, vf_splat(job.inverse_correction), vf_splat(job.eps));
        vf_store(at->directions + i, vf_div(mean, denominator));
    }
}

INLINE void update_moments(const adamw_job *job, chunk *at, bool is_coded)
{
    if (job->grad_dtype == AMP_FLOAT32)
        update_moments_as(job, at, AMP_FLOAT32, is_coded);
    else
        update_moments_as(job, at, job->grad_dtype, is_coded);
}

static void update_chunk(const adamw_job *job, chunk *at, int64_t start, int64_t count)
{
    at->start = start;
    at->count = count;
    if (job->scales) {
        decode_moments(job, at);
        update_moments(job, at, true);
        update_weights(job, at);
        encode_moments(job, at);
    } else {
        update_moments(job, at, false);
        update_weights(job, at);
    }
}

/* The last block is padded with zeros, which do not affect the scales. */
static void update_partial_block(const adamw_job *job, chunk *at, int64_t start)
{
    float copies[ARRAYS][BLOCK] = {{0}};
    adamw_job padded = *job;
    padded.origin += start;
    padded.count = job->count - start;
    padded.scales = job->scales ? job->scales + start / BLOCK : NULL;
    for (int32_t a = 0; a < ARRAYS; a++)
        if (job->arrays[a])
            padded.arrays[a] = memcpy(copies[a], job->arrays[a] + start * job->element_bytes[a],
                                      (size_t)(padded.count * job->element_bytes[a]));
    update_chunk(&padded, at, 0, BLOCK);
    for (int32_t a = 0; a < ARRAYS; a++)
        if (job->arrays[a] && (a != GRAD || job->grad_factor != 1))
            memcpy(job->arrays[a] + start * job->element_bytes[a], copies[a],
                   (size_t)(padded.count * job->element_bytes[a]));
}

static void adamw_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const adamw_job *job = context;
    chunk at = {0};
    int64_t end = min_int((task + 1) * TASK, job->count), whole = end - end % BLOCK;
    for (int64_t start = task * TASK; start < whole; start += CHUNK)
        update_chunk(job, &at, start, min_int(CHUNK, whole - start));
    if (whole < end)
        update_partial_block(job, &at, whole);
}

static double read_number(amp_buffer buffer, double if_absent)
{
    double value = if_absent;
    if (buffer.handle)
        convert_dense(&value, AMP_FLOAT64, cpu_address(buffer), buffer.dtype, 1);
    return value;
}

static adamw_job job_of(const amp_adamw_launch *launch)
{
    double step = read_number(launch->steps, 0) + 1, lr = read_number(launch->lr, 0);
    int64_t moment_bytes = launch->scales.handle ? 1 : sizeof(float);
    amp_dtype weight = launch->weight.dtype, grad = launch->grad.dtype;
    return (adamw_job){
        .weight_dtype = weight,
        .grad_dtype = grad,
        .is_stochastic = launch->stochastic_rounding,
        .grad_factor = (float)read_number(launch->grad_factor, 1),
        .decay = (float)(1 - lr * launch->weight_decay),
        .descent = (float)(-lr / (1 - pow(launch->beta1, step))),
        .inverse_correction = (float)(1 / sqrt(1 - pow(launch->beta2, step))),
        .eps = (float)launch->eps,
        .beta1 = (float)launch->beta1,
        .mean_share = (float)(launch->maximize ? launch->beta1 - 1 : 1 - launch->beta1),
        .beta2 = (float)launch->beta2,
        .square_share = (float)(1 - launch->beta2),
        .key = mix_bits(philox(launch->seed, launch->position).word[0] + (uint32_t)(uint64_t)step),
        .count = launch->count,
        .origin = launch->first_index,
        .arrays = {cpu_address(launch->weight), cpu_address(launch->grad),
                   cpu_address(launch->exp_avg), cpu_address(launch->exp_avg_sq),
                   cpu_address(launch->correction)},
        .element_bytes = {float_bytes(weight), float_bytes(grad), moment_bytes, moment_bytes, 1},
        .scales = (block_scales *)cpu_address(launch->scales)};
}

amp_status cpu_adamw(amp_backend_device device, const amp_adamw_launch *launch)
{
    (void)device;
    if (read_number(launch->skip, 0) != 0)
        return AMP_OK;
    adamw_job job = job_of(launch);
    parallel_for(ceil_div(job.count, TASK), amp_get_num_threads(), adamw_task, &job);
    return AMP_OK;
}
