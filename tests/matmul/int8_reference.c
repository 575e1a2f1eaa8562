#include "int8_reference.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_K = 640, GROUP = 32, RUN = 64 };

typedef struct line {
    float values[MAX_K], step, excess;
    int16_t codes[MAX_K];
} line;

/* An operand's part of a block. */
typedef struct block {
    line *lines;
    int64_t count, first, k_size;
    float roots[MAX_K]; /* the fourth roots of the sums of squares */
} block;

static uint32_t hash(int64_t k)
{
    uint32_t bits = 0x9E3779B9 * (uint32_t)(k + 1);
    bits = (bits ^ bits >> 16) * 0x85EBCA6B;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35;
    return bits ^ bits >> 16;
}

float int8_sign(int64_t k)
{
    return hash(k) >> 31 ? -1 : 1;
}

static float dither(int64_t k, bool is_b)
{
    float of_a = 0.498F / 32768 * (float)((int32_t)(hash(k ^ is_b) & 0xFFFF) - 32768);
    return is_b && k % 2 ? -of_a : of_a;
}

static block read_block(const matrix *from, bool is_b, int64_t first, int64_t k_size)
{
    block self = {.count = is_b ? from->view.cols : from->view.rows,
                  .first = first,
                  .k_size = (k_size + GROUP - 1) / GROUP * GROUP};
    if (!(self.lines = calloc(self.count, sizeof(line))))
        abort();
    for (int64_t k = 0; k < MAX_K; k++) {
        float squares = 0;
        for (int64_t i = 0; i < self.count && k < k_size; i++) {
            float value = (float)*(is_b ? at(from, 0, first + k, i) : at(from, 0, i, first + k));
            self.lines[i].values[k] = value;
            squares += value * value;
        }
        self.roots[k] = sqrtf(sqrtf(fmaxf(squares, FLT_MIN)));
    }
    return self;
}

/* The group of every `stride`th place. */
static void rotate(float *values, const float *factors, int64_t stride)
{
    float group[GROUP];
    for (int i = 0; i < GROUP; i += 2) {
        float first = values[i * stride] * factors[i * stride], second = values[(i + 1) * stride];
        group[i] = fmaf(second, factors[(i + 1) * stride], first);
        group[i + 1] = fmaf(-second, factors[(i + 1) * stride], first);
    }
    for (int span = 2; span < GROUP; span *= 2) {
        for (int i = 0; i < GROUP; i++) {
            if (i & span)
                continue;
            float first = group[i], second = group[i + span];
            group[i] = first + second;
            group[i + span] = first - second;
        }
    }
    for (int i = 0; i < GROUP; i++) /* the engine stores them as 8 x 4 */
        values[(i % 8 * 4 + i / 8) * stride] = group[i];
}

static float headroom(const float *values, float largest, bool limits_pairs)
{
    float unit = 1 / largest, most = 1;
    for (int run = 0; run < MAX_K; run += RUN) {
        for (int half = 0; half < 4; half += 2) {
            float evens = 0, odds = 0;
            for (int k = run + half; k < run + RUN; k += 4) {
                float even = values[k] * unit, odd = values[k + 1] * unit;
                evens = fmaf(even, even, evens);
                odds = fmaf(odd, odd, odds);
                most = fmaxf(most, limits_pairs ? fabsf(even + odd) : 0);
            }
            most = fmaxf(most, sqrtf(evens + odds) * (127.0F / 175));
        }
    }
    return most;
}

static void round_line(line *self, const block *of, bool is_b, float scale)
{
    float excess[4] = {0};
    for (int k = 0; k < of->k_size; k++) {
        float code = fmaf(self->values[k], scale, dither(of->first + k, is_b));
        excess[k % 4] = fmaf(code, dither(of->first + k, !is_b), excess[k % 4]);
        self->codes[k] = (int16_t)rintf(code);
    }
    self->excess = (excess[0] + excess[1]) + (excess[2] + excess[3]);
}

static void quantize(block *self, const block *other, bool is_b, bool sums_in_int16)
{
    float factors[MAX_K];
    for (int k = 0; k < MAX_K; k++)
        factors[k] = int8_sign(self->first + k) * other->roots[k] /
                     (self->roots[k] * (is_b ? (float)GROUP : 1.0F));
    for (line *each = self->lines; each < self->lines + self->count; each++) {
        for (int64_t k = 0, groups = self->k_size / GROUP; k < groups; k++)
            rotate(each->values + k, factors + k, groups);
        float largest = 0x1p-119F;
        for (int k = 0; k < MAX_K; k++)
            largest = fmaxf(largest, fabsf(each->values[k]));
        float full = largest * (sums_in_int16 ? headroom(each->values, largest, is_b) : 1);
        full *= __builtin_parity((unsigned)(each - self->lines) % 16) ? -1 : 1;
        each->step = largest > 0x1p-119F ? full / 127 : 0;
        round_line(each, self, is_b, 127 / full);
    }
}

static void add_products(const matrix *out, const block *a, const block *b)
{
    for (int64_t i = 0; i < a->count; i++) {
        for (int64_t j = 0; j < b->count; j++) {
            const line *row = &a->lines[i], *col = &b->lines[j];
            int32_t sum = 0;
            for (int k = 0; k < MAX_K; k++)
                sum += row->codes[k] * col->codes[k];
            double *total = at(out, 0, i, j);
            *total = fmaf(((float)sum - row->excess - col->excess) * row->step, col->step,
                          (float)*total);
        }
    }
}

static double zero(void)
{
    return 0;
}

matrix int8_reference(const matrix *a, const matrix *b, bool sums_in_int16)
{
    matrix out = matrix_new(AMP_FLOAT32, 1, a->view.rows, b->view.cols, BY_ROWS);
    matrix_fill(&out, zero);
    int64_t k_size = a->view.cols, blocks = (k_size + MAX_K - 1) / MAX_K;
    int64_t each = (k_size + blocks * GROUP - 1) / (blocks * GROUP) * GROUP;
    for (int64_t first = 0; first < k_size; first += each) {
        int64_t length = k_size - first < each ? k_size - first : each;
        block rows = read_block(a, false, first, length), cols = read_block(b, true, first, length);
        quantize(&rows, &cols, false, sums_in_int16);
        quantize(&cols, &rows, true, sums_in_int16);
        add_products(&out, &rows, &cols);
        free(rows.lines);
        free(cols.lines);
    }
    return out;
}
