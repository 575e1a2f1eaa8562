/* A line lies in one lane, so that nothing here needs a shuffle. */
#include "cpu/matmul/engines/int8/quantize.h"

#include "cpu/matmul/engines/int8/balance.h"
#include "cpu/matmul/engines/int8/kernel.h"
#include "cpu/matmul/kernels/load.h"
#include "formats/half.h"

#define MAX_CODE 127.0F
/* For the 32 codes of a run that meet in an int16. Dither and rounding add less than sqrt(32) to
 * their norm, and by Cauchy-Schwarz two such sets then have a dot product under 181^2 < 2^15. */
#define MAX_RUN_NORM 175.0F
/* A line with no larger element counts as zeros, since its scale would not be a normal number. */
#define MIN_LARGEST 0x1p-119F
/* Adding this rounds to an integer, and leaves that plus 128 in the low byte. */
#define ROUNDER (0x1p23F + 128)

/* Lines of small elements would all round the same dither alike, and a sum over tokens would add up
 * their errors. With half of the scales negative, those cancel. */
static const float scale_signs[PANEL_LINES] = {1,  -1, -1, 1,  -1, 1,  1,  -1,
                                               -1, 1,  1,  -1, 1,  -1, -1, 1};

typedef struct quantizer {
    const k_terms *own, *other;
    int64_t k_size;
    bool is_unsigned, limits_runs, limits_pairs;
    void (*finish)(int8_panel *panel, int64_t count);
} quantizer;

/* ---- Rotating ---- */

/* The Walsh-Hadamard transform's round on values that are `span` apart. */
static ALWAYS_INLINE void butterflies(vf *values, int count, int span)
{
    UNROLLED
    for (int i = 0; i < count; i++) {
        if (i & span)
            continue;
        vf first = values[i], second = values[i + span];
        values[i] = vf_add(first, second);
        values[i + span] = vf_sub(first, second);
    }
}

/* Returns `*place`, and moves it on. It stays one register, where GCC would keep 32 on the stack.
 */
static ALWAYS_INLINE int64_t next_offset(int64_t *offset, int64_t step)
{
    int64_t now = *offset;
    *offset += step;
    __asm__("" : "+r"(*offset));
    return now;
}

/* Balances and transforms in place a group whose elements are `stride` apart, as 4 x 8 so that few
 * values are in use at once. Returns its largest magnitudes. */
static ALWAYS_INLINE vf rotate_group(float *group, const float *factors, int64_t stride)
{
    enum { WIDTH = 8, HEIGHT = GROUP_K / WIDTH };
    vf rows[HEIGHT][WIDTH], largest[HEIGHT];
    int64_t read = 0, written = 0;
    UNROLLED
    for (int64_t i = 0; i < HEIGHT; i++) {
        UNROLLED
        for (int64_t j = 0; j < WIDTH; j += 2) {
            int64_t k = next_offset(&read, stride), next = next_offset(&read, stride);
            vf first = vf_mul(vf_load(group + k * PANEL_LINES), vf_splat(factors[k]));
            vf second = vf_load(group + next * PANEL_LINES), factor = vf_splat(factors[next]);
            rows[i][j] = vf_mul_add(second, factor, first);
            rows[i][j + 1] = vf_sub_mul(first, second, factor);
        }
        butterflies(rows[i], WIDTH, 2);
        butterflies(rows[i], WIDTH, 4);
    }
    UNROLLED
    for (int64_t j = 0; j < WIDTH; j++) {
        vf col[HEIGHT] = {rows[0][j], rows[1][j], rows[2][j], rows[3][j]};
        butterflies(col, HEIGHT, 1);
        butterflies(col, HEIGHT, 2);
        UNROLLED
        for (int64_t i = 0; i < HEIGHT; i++) {
            vf_store(group + next_offset(&written, stride * PANEL_LINES), col[i]);
            largest[i] = j ? vf_max(largest[i], vf_abs(col[i])) : vf_abs(col[i]);
        }
    }
    return vf_max(vf_max(largest[0], largest[1]), vf_max(largest[2], largest[3]));
}

/* The groups are interleaved. So a group that is far larger than the rest has its codes in every
 * run and in no pair, and a kernel that sums in int16 can take them at full size. */
static vf rotate(float *lines, const float *factors, int64_t k_size)
{
    vf largest = vf_splat(MIN_LARGEST);
    for (int64_t k = 0, groups = k_size / GROUP_K; k < groups; k++)
        largest = vf_max(largest, rotate_group(lines + k * PANEL_LINES, factors + k, groups));
    return largest;
}

/* ---- Choosing scales ---- */

/* By how much the scale must grow for a kernel that sums in int16. The lines are first divided by
 * their largest magnitudes, so that no square that matters leaves fp32's range. */
static ALWAYS_INLINE vf headroom(bool limits_pairs, const float *lines, int64_t k_size, vf largest)
{
    vf unit = vf_div(vf_splat(1), largest), squares = vf_splat(0), pairs = vf_splat(1);
    for (int64_t run = 0; run < k_size; run += RUN_K) {
        vf sums[WORD_K] = {0};
        for (int64_t k = run; k < min_int(run + RUN_K, k_size); k += WORD_K) {
            vf word[WORD_K];
            UNROLLED
            for (int64_t i = 0; i < WORD_K; i++) {
                word[i] = vf_mul(vf_load(lines + (k + i) * PANEL_LINES), unit);
                sums[i] = vf_mul_add(word[i], word[i], sums[i]);
            }
            if (limits_pairs) /* or their products with a's unsigned codes could saturate */
                pairs = vf_max(pairs, vf_max(vf_abs(vf_add(word[0], word[1])),
                                             vf_abs(vf_add(word[2], word[3]))));
        }
        squares = vf_max(squares, vf_max(vf_add(sums[0], sums[1]), vf_add(sums[2], sums[3])));
    }
    return vf_max(pairs, vf_mul(vf_sqrt(squares), vf_splat(MAX_CODE / MAX_RUN_NORM)));
}

/* The magnitudes that would get the largest code. */
static vf full_scale(const quantizer *self, const float *lines, int64_t k_size, vf largest)
{
    if (self->limits_pairs)
        return vf_mul(largest, headroom(true, lines, k_size, largest));
    return self->limits_runs ? vf_mul(largest, headroom(false, lines, k_size, largest)) : largest;
}

/* ---- Rounding ---- */

/* Returns the lines' excess. */
static vf round_lines(quantizer self, float *words, const float *lines, int64_t k_size,
                      vf inverse_scale)
{
    /* The first code keeps the rounder's exponent; the others have it shifted out. */
    const uint32_t exponent = float_bits(0x1p23F), signs = self.is_unsigned ? 0 : 0x80808080;
    vf excess[WORD_K] = {0};
    for (int64_t first = 0; first < k_size; first += WORD_K, words += PANEL_LINES) {
        vu word = (vu){0} - exponent;
        UNROLLED
        for (int64_t i = 0, k = first; i < WORD_K; i++, k++) {
            vf code = vf_mul_add(vf_load(lines + k * PANEL_LINES), inverse_scale,
                                 vf_splat(self.own->dither[k]));
            excess[i] = vf_mul_add(code, vf_splat(self.other->dither[k]), excess[i]);
            word += (vu)vf_add(code, vf_splat(ROUNDER)) << (uint32_t)(8 * i);
        }
        vf_store(words, (vf)(word ^ signs));
    }
    return vf_add(vf_add(excess[0], excess[1]), vf_add(excess[2], excess[3]));
}

static void quantize_panel(char *packed, float *staged, const void *context)
{
    const quantizer *self = context;
    int8_panel *panel = (int8_panel *)packed;
    int64_t k_size = round_up(self->k_size, GROUP_K);
    memset(staged + self->k_size * PANEL_LINES, 0,
           (k_size - self->k_size) * PANEL_LINES * sizeof *staged);
    for (int64_t lane = 0; lane < PANEL_LINES; lane += VF_LANES) {
        float *lines = staged + lane;
        vf largest = rotate(lines, self->own->factors, k_size);
        vf full = vf_mul(full_scale(self, lines, k_size, largest), vf_load(scale_signs + lane));
        vf scale = vf_div(full, vf_splat(MAX_CODE)),
           inverse_scale = vf_div(vf_splat(MAX_CODE), full);
        vmask is_zero = vf_equal(largest, vf_splat(MIN_LARGEST));
        vf_store(panel->scales + lane, vf_select(is_zero, vf_splat(0), scale));
        vf_store(panel->excess + lane,
                 round_lines(*self, panel->words[0] + lane, lines, k_size, inverse_scale));
    }
    if (self->finish)
        self->finish(panel, k_size / WORD_K);
}

static void quantize(char *panels, const amp_matrix *lines, const matmul_block *block,
                     float *staging, quantizer how)
{
    how.k_size = lines->cols;
    how.limits_runs = int8_kernel_in_use()->sums_in_int16;
    if (balance_of(block)->method == BLOCK_IN_INT8)
        load_each_panel(panels, block->b_panel_bytes, lines, block->problem->autocast_dtype,
                        staging, quantize_panel, &how);
}

void int8_quantize_a(char *panels, amp_matrix lines, const matmul_block *block, float *staging)
{
    const int8_kernel *in_use = int8_kernel_in_use();
    quantize(panels, &lines, block, staging,
             (quantizer){.own = &balance_of(block)->a,
                         .other = &balance_of(block)->b,
                         .is_unsigned = in_use->is_a_unsigned,
                         .finish = in_use->finish_a});
}

void int8_quantize_b(char *panels, amp_matrix lines, const matmul_block *block, float *staging)
{
    const int8_kernel *in_use = int8_kernel_in_use();
    quantize(panels, &lines, block, staging,
             (quantizer){.own = &balance_of(block)->b,
                         .other = &balance_of(block)->a,
                         .limits_pairs = in_use->sums_in_int16,
                         .finish = in_use->finish_b});
}
